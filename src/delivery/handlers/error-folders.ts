import { basename, join, resolve } from 'node:path';
import { jsonOf } from '../../layout/flow-record.ts';
import type { ComponentContext } from '../../pipeline/component.ts';
import type { StoredRecord } from '../../pipeline/failures.ts';
import { parseJson } from '../../platform/json-value.ts';
import type { Fields } from '../../platform/record.ts';
import { digestOf, encodeFailure, type FailureFile, nameOf, readLines } from '../failures/files.ts';
import { FailureFolder } from '../failures/folder.ts';
import type { FailureKind } from './errors.ts';
import type { HandlerOptions } from './options.ts';
import { lineOf, type PendingRecord, recordOf } from './pending-records.ts';
import { supersedes } from './versions.ts';

export const KINDS = ['temporary', 'permanent'] as const;

/** Inside a folder that it is given, each appender has a subfolder, whose name a rename leaves alone. */
export function errorFolderPaths(
  options: HandlerOptions,
  baseDir: string,
  stateDir: string,
): Record<FailureKind, string> {
  const pathOf = (kind: FailureKind): string => {
    const given = options[`${kind}ErrorsFolder`];
    return given === undefined
      ? join(stateDir, `.${kind}-errors`)
      : resolve(baseDir, given, basename(stateDir));
  };
  return { temporary: pathOf('temporary'), permanent: pathOf('permanent') };
}

/**
 * A handler's two folders of failed records, with one file for each record, which a newer version of its item can
 * replace. A record in both folders, as a crash can leave it, counts as a temporary failure.
 */
export class ErrorFolders {
  readonly temporary: FailureFolder;
  readonly permanent: FailureFolder;
  readonly #context: ComponentContext;
  /** The keys of each item's files. */
  readonly #keysByItem = new Map<string, Set<string>>();
  #stampMs = 0;

  constructor(options: HandlerOptions, context: ComponentContext) {
    const paths = errorFolderPaths(options, context.baseDir, context.stateDir);
    this.temporary = new FailureFolder(paths.temporary, context.disk);
    this.permanent = new FailureFolder(paths.permanent, context.disk);
    this.#context = context;
  }

  scan(): void {
    for (const kind of KINDS) this[kind].scan();
    this.#keysByItem.clear();
    for (const file of this.files()) this.#noteItem(file);
  }

  /** Oldest first. */
  files(): FailureFile[] {
    const permanent = this.permanent.files().filter(({ key }) => !this.temporary.get(key));
    return [...this.temporary.files(), ...permanent].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  fileOf(id: string): FailureFile | undefined {
    return this.temporary.count + this.permanent.count === 0 ? undefined : this.#fileWith(digestOf(id));
  }

  /** Undefined if somebody has deleted the file. */
  read(file: FailureFile): PendingRecord | undefined {
    const path = this[this.temporary.get(file.key) ? 'temporary' : 'permanent'].pathOf(file);
    const [line] = readLines(path);
    if (!line) return undefined;
    if (line.failure?.record.message === undefined)
      throw new Error(`${path} is damaged, or from a later Skidway: repair it, or move it away`);
    const { id, item, record } = line.failure;
    const json = jsonOf(record as unknown as Fields);
    const bytes = Buffer.from(json);
    return { id, item, record: recordOf(id, json), bytes, start: 0, end: bytes.length };
  }

  /** The failures that this record makes obsolete. */
  supersededBy({ id, item, record }: PendingRecord): FailureFile[] {
    if (item === undefined || this.#keysByItem.size === 0) return [];
    const files = [...(this.#keysByItem.get(digestOf(item)) ?? [])].flatMap(
      (key) => this.#fileWith(key) ?? [],
    );
    return files.filter((file) => {
      const kept = this.read(file)?.record;
      return !kept || (kept.id !== id && supersedes(record, kept));
    });
  }

  /** Returns the path of the record's file, which is durable after `sync`. */
  async keep(pending: PendingRecord, kind: FailureKind, reason: string): Promise<string> {
    const { id, item } = pending;
    const nowMs = Math.floor(this.#context.clock.now());
    this.#stampMs = Math.max(this.#stampMs + 1, nowMs);
    const record = parseJson(lineOf(pending), Infinity) as unknown as StoredRecord;
    const ending = `${item === undefined ? 'none' : digestOf(item)}.json`;
    const name = this.fileOf(id)?.name ?? nameOf(this.#stampMs, record.origin.file, digestOf(id), ending);
    const file = await this[kind].save(name, [
      encodeFailure({ time: new Date(nowMs).toISOString(), reason, id, item, record }),
    ]);
    this.#noteItem(file);
    const other = this[kind === 'temporary' ? 'permanent' : 'temporary'];
    if (other.get(file.key)) {
      await this.sync();
      other.remove(file);
    }
    return this[kind].pathOf(file);
  }

  remove(file: FailureFile): void {
    for (const kind of KINDS) this[kind].remove(file);
    const keys = this.#keysByItem.get(file.item ?? '');
    if (keys?.delete(file.key) && keys.size === 0) this.#keysByItem.delete(file.item!);
  }

  async sync(): Promise<void> {
    for (const kind of KINDS) await this[kind].sync();
  }

  #fileWith(key: string): FailureFile | undefined {
    return this.temporary.get(key) ?? this.permanent.get(key);
  }

  #noteItem({ item, key }: FailureFile): void {
    if (item !== undefined) this.#keysByItem.getOrInsertComputed(item, () => new Set()).add(key);
  }
}
