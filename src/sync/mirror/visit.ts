import type { EventName } from '../../platform/events.ts';
import { FileFilter } from '../../tailing/files/filter.ts';
import { pathIn } from '../../tailing/files/paths.ts';
import type { Generation } from '../../repository/generation.ts';
import type { DirectoryRecord } from '../../repository/inventory.ts';
import type { Ending, Folder, ReadRequest, Transport } from '../../tailing/files/transport.ts';
import type { Run, Subject, TaskContext } from '../task.ts';
import type { Directory, Node } from './nodes.ts';
import type { MirrorTaskOptions } from './options.ts';
import { Patience } from './patience.ts';
import type { Repository } from './repository.ts';
import type { Throttle } from './throttle.ts';

/** What all of a task's nodes share. */
export interface Hub {
  readonly options: MirrorTaskOptions;
  readonly context: TaskContext;
  readonly repository: Repository;
}

/** One node's part in one run. */
export interface Session extends Hub {
  readonly node: Node;
  readonly transport: Transport;
  readonly throttle: Throttle;
  readonly run: Run;
  /** The run's, or one that aborts sooner. */
  readonly signal: AbortSignal;
  /** Counts bytes as fetched, with what has crossed the network since the last call. */
  readonly count: (bytes: number) => void;
  /** Reports what each scan finds anew, once. */
  readonly mention: (name: EventName, message: string) => void;
}

export type Answer = Ending & { readonly bytes: Buffer };

/** What each step of the work on one directory needs. It lasts as long as its session. */
export class Visit {
  readonly session: Session;
  readonly directory: Directory;
  readonly folder: Folder;
  readonly fileFilter: FileFilter;
  readonly patience: Patience;
  /** Files, by their paths on the node, that have failed in this scan and in the one before. */
  #failing = new Set<string>();
  #failedBefore = new Set<string>();

  constructor(session: Session, directory: Directory) {
    this.session = session;
    this.directory = directory;
    this.folder = { path: directory.syncDirectory, filter: { ...directory.filter, withRotations: true } };
    this.fileFilter = new FileFilter(directory.filter);
    this.patience = new Patience(session.context.clock);
  }

  get record(): DirectoryRecord {
    const { key, syncDirectory } = this.directory;
    const { repository, node } = this.session;
    return { ...repository.inventory.directories.get(key), key, node: node.name, path: syncDirectory };
  }

  note(change: Partial<DirectoryRecord>): void {
    this.session.repository.record({ directories: [{ ...this.record, ...change }] });
  }

  generations(): Generation[] {
    return this.session.repository.inventory.in(this.directory.key);
  }

  /** A file of the directory, as alerts and failures name it. */
  subject(path: string): Subject & { path: string } {
    return { node: this.session.node.name, path: pathIn(this.folder.path, path) };
  }

  /** The same, for a sentence. */
  describe(path: string): string {
    return `${this.subject(path).path} on ${this.session.node.name}`;
  }

  fail(side: 'read' | 'write', path: string, cause: unknown): Promise<void> {
    const message = side === 'read' ? 'Cannot read it' : 'Cannot write its copy';
    this.#failing.add(path);
    return this.session.run.failed(side, this.subject(path), new Error(message, { cause }));
  }

  /** Whether a file or a folder has failed in this scan so far. */
  get hasFailures(): boolean {
    return this.#failing.size > 0;
  }

  /** Ends a scan: what did not fail in it is well again. */
  forgive(): void {
    for (const path of this.#failedBefore)
      if (!this.#failing.has(path)) this.session.run.recovered(this.subject(path));
    [this.#failedBefore, this.#failing] = [this.#failing, new Set()];
  }

  /** Small reads, in one round trip. */
  async ask(requests: readonly ReadRequest[]): Promise<Answer[]> {
    const { transport, signal } = this.session;
    const answers: Answer[] = [];
    const parts: Buffer[] = [];
    if (requests.length === 0) return answers;
    for await (const piece of transport.read(this.folder, requests, { signal })) {
      if (piece.kind === 'bytes') parts.push(piece.bytes);
      else answers.push({ ...piece, bytes: Buffer.concat(parts.splice(0)) });
    }
    return answers;
  }
}
