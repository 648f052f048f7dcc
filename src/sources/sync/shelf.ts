// The source's view of a repository: the task's record, as far as a power failure cannot take it back.
import { basename, join } from 'node:path';
import { BroadcastChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { SourceContext } from '../../pipeline/source.ts';
import { syncPathNow, unlessMissing } from '../../storage/disk.ts';
import { JOURNAL_NAME } from '../../storage/journal-format.ts';
import { peek } from '../../storage/journal.ts';
import type { Origin } from '../../platform/record.ts';
import {
  familyOf,
  type Generation,
  hasWholeCopy,
  isBehind,
  isGone,
  longestOf,
  textOf,
} from '../../repository/generation.ts';
import { channelName, type Entry, Inventory } from '../../repository/inventory.ts';
import { pathIn } from '../../tailing/files/paths.ts';

/** The text of one generation, whichever files hold it. It is a partition, and a position is an offset in it. */
export interface Log {
  readonly id: string;
  /** The copy that has the most of it. */
  readonly copy: Generation;
  readonly start: number;
  readonly length: number;
  /** As far as the mirror knows, the source has no more. */
  readonly isCaughtUp: boolean;
  /** Nor will it have. */
  readonly isFinished: boolean;
}

export class Shelf {
  inventory = new Inventory();
  readonly #context: SourceContext;
  readonly #stateDir: string;
  readonly #channel: BroadcastChannel;
  /** Hears which families have changed. */
  readonly #tell: (families: Iterable<string>) => void;

  constructor(task: string, context: SourceContext, tell: (families: Iterable<string>) => void) {
    this.#context = context;
    this.#stateDir = context.taskStateDir(task);
    this.#tell = tell;
    // It listens first, so that nothing falls between the record and the news.
    this.#channel = new BroadcastChannel(channelName(this.#stateDir));
    this.#channel.unref();
    // oxlint-disable-next-line unicorn/prefer-add-event-listener -- Node's types offer only this
    this.#channel.onmessage = (event) => {
      try {
        this.#hear((event as { data: Entry[] }).data);
        context.reportHealth('record');
      } catch (cause) {
        context.reportHealth('record', new Error(`Cannot read the record of the task ${task}`, { cause }));
      }
    };
  }

  load(): void {
    const inventory = peek(this.#stateDir, new Inventory());
    // The task may not have synced all that was just read.
    for (const path of this.#context.readOnly ? [] : [join(this.#stateDir, JOURNAL_NAME), this.#stateDir])
      unlessMissing(() => syncPathNow(this.#context.disk, path));
    this.inventory = inventory;
    this.#tell(this.families());
  }

  /** Takes in the news that has been posted and not yet delivered. */
  refresh(): void {
    const next = (): Entry[] | undefined =>
      receiveMessageOnPort(this.#channel as unknown as MessagePort)?.message as Entry[] | undefined;
    for (let entries = next(); entries; entries = next()) this.#hear(entries);
  }

  families(): Set<string> {
    return new Set([...this.inventory.generations.values()].map(familyOf));
  }

  /** Undefined while it has no copy to read. */
  log(id: string): Log | undefined {
    const members = this.inventory.holding(id);
    const copy = longestOf(members.filter(hasWholeCopy));
    if (!copy) return undefined;
    const length = textOf(copy).offset;
    const isCaughtUp = !members.some(isBehind);
    const isOver = (each: Generation): boolean =>
      each.isFinished === true ||
      textOf(each).offset < length ||
      (each.isCompressed ?? (isGone(each) && !each.endsMidLine));
    const start = members.find((each) => each.id === id)?.start ?? 0;
    return { id, copy, start, length, isCaughtUp, isFinished: isCaughtUp && members.every(isOver) };
  }

  logs(): Log[] {
    const ids = new Set([...this.inventory.generations.values()].flatMap(({ log }) => log ?? []));
    return [...ids].flatMap((id) => this.log(id) ?? []);
  }

  pathOf({ copy }: Log): string {
    return join(this.inventory.root, copy.stored!);
  }

  originOf({ copy }: Log): Origin {
    const { node, path } = this.inventory.directories.get(copy.directory)!;
    return {
      source: this.#context.name,
      host: node,
      path: pathIn(path, copy.name),
      file: basename(copy.name),
    };
  }

  close(): void {
    this.#channel.close();
  }

  #hear(entries: readonly Entry[]): void {
    for (const entry of entries) {
      if (entry.serial > this.inventory.serial + 1) this.load();
      if (entry.serial !== this.inventory.serial + 1) continue;
      const ids = [...(entry.forgotten ?? []), ...(entry.generations ?? []).map(({ id }) => id)];
      const before = ids.flatMap((id) => this.inventory.generations.get(id) ?? []);
      this.inventory.apply(entry);
      this.#tell(entry.root ? this.families() : [...before, ...(entry.generations ?? [])].map(familyOf));
    }
  }
}
