import { join } from 'node:path';
import type { AppenderDefinition } from '../../pipeline/appender.ts';
import type { ComponentContext } from '../../pipeline/component.ts';
import type { Failure, LegacyConverter, RefusedRecords } from '../../pipeline/failures.ts';
import type { RetryOutcome } from '../../pipeline/figures.ts';
import { Mutex } from '../../platform/async.ts';
import type { Origin } from '../../platform/record.ts';
import { FailureCollection } from './collection.ts';
import { failureFoldersOf } from './listing.ts';
import { type ReplayKind, ReplaySource } from './replay-source.ts';

export interface FailureLimits {
  readonly maxFailedRecords: number;
  readonly maxFailedSize: number;
}

/** The failed records of one appender. `exec` and `module` keep those that they fail themselves, in `ErrorFolders`. */
export class FailureStore implements RefusedRecords {
  readonly setAside: FailureCollection;
  readonly replays: ReplaySource;
  readonly #refused: FailureCollection;
  readonly #collections = new Map<ReplayKind, FailureCollection>();
  readonly #limits: FailureLimits;
  readonly #stateDir: string;
  readonly #turns = new Mutex();
  #retry: { offered: number; withHandler: number; failedAgain: number } | undefined;

  constructor(definition: AppenderDefinition, limits: FailureLimits, context: ComponentContext) {
    const folders = failureFoldersOf({}, context.stateDir);
    this.setAside = new FailureCollection(folders.setAside, context);
    this.#refused = new FailureCollection(folders.permanent, context);
    this.#collections.set('set-aside', this.setAside);
    if (definition.renderRefused) this.#collections.set('refused', this.#refused);
    this.replays = new ReplaySource(join(context.stateDir, 'replaying'), this.#collections, context);
    this.#limits = limits;
    this.#stateDir = context.stateDir;
  }

  get folder(): string {
    return this.#refused.confirmed.path;
  }

  open(): Promise<void> {
    return this.#turns.run(async () => {
      this.scan();
      await this.setAside.migrate(join(this.#stateDir, 'set-aside.jsonl'), ({ message, time, origin }) => ({
        message: String(message),
        timestamp: Date.parse(String(time)),
        origin: origin as Origin,
      }));
      await this.replays.start();
    });
  }

  scan(): void {
    for (const collection of this.#collections.values()) collection.scan();
  }

  /** A folder that has reached a limit, and the option that sets that limit. */
  fullFolder(): { path: string; option: keyof FailureLimits } | undefined {
    for (const { confirmed, staged } of this.#collections.values()) {
      const option = limitReached([confirmed, staged], this.#limits);
      if (option) return { path: confirmed.path, option };
    }
    return undefined;
  }

  async stage(key: string, failures: readonly Failure[], isRetry: boolean): Promise<void> {
    await this.#refused.stage(key, failures);
    if (isRetry) this.noteFailedAgain(failures.length);
  }

  async confirm(): Promise<void> {
    const { staged, confirmed } = this.#refused;
    this.#refused.confirm(staged.files());
    await confirmed.sync();
    await staged.sync();
  }

  async discard(): Promise<void> {
    const { staged } = this.#refused;
    for (const file of staged.files()) staged.remove(file);
    await staged.sync();
  }

  migrate(path: string, convert: LegacyConverter, length?: number): Promise<void> {
    return this.#refused.migrate(path, convert, length);
  }

  /** `askHandler` offers the records that `exec` or `module` keeps, and gives their count. Returns the whole count. */
  retry(ids: readonly string[] | undefined, askHandler: () => Promise<number> | undefined): Promise<number> {
    return this.#turns.run(async () => {
      const retry = (this.#retry = { offered: this.replays.folder.count, withHandler: 0, failedAgain: 0 });
      const handled = (await askHandler()) ?? 0;
      retry.withHandler += handled;
      this.scan();
      const count = handled + (await this.replays.enqueue(ids));
      retry.offered += count;
      return count;
    });
  }

  noteRetried(outcome: 'delivered' | 'failed'): void {
    if (this.#retry) this.#retry.withHandler -= 1;
    if (outcome === 'failed') this.noteFailedAgain(1);
  }

  noteFailedAgain(count: number): void {
    if (this.#retry) this.#retry.failedAgain += count;
  }

  /** A handler that is closed forgets the request, and its records stay in their folders. */
  noteClosed(): void {
    while ((this.#retry?.withHandler ?? 0) > 0) this.noteRetried('failed');
  }

  lastRetry(): RetryOutcome | undefined {
    if (!this.#retry) return undefined;
    const { offered, withHandler, failedAgain } = this.#retry;
    const waiting = Math.min(this.replays.folder.count + Math.max(withHandler, 0), offered);
    return { offered, waiting, failedAgain: Math.min(failedAgain, offered - waiting) };
  }
}

export function limitReached(
  folders: readonly { count: number; bytes: number }[],
  { maxFailedRecords, maxFailedSize }: FailureLimits,
): keyof FailureLimits | undefined {
  if (folders.reduce((sum, { count }) => sum + count, 0) >= maxFailedRecords) return 'maxFailedRecords';
  return folders.reduce((sum, { bytes }) => sum + bytes, 0) >= maxFailedSize ? 'maxFailedSize' : undefined;
}
