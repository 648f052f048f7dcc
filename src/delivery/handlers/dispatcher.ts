import { describeError } from '../../platform/errors.ts';
import type { AppenderContext } from '../../pipeline/appender.ts';
import { Semaphore } from '../../platform/semaphore.ts';
import type { ErrorFolders } from './error-folders.ts';
import { failureKindOf } from './errors.ts';
import { type PendingRecord, unmodified } from './pending-records.ts';
import type { HandlerRecord } from './record.ts';
import { reportSuperseded, Versions } from './versions.ts';

/** Somebody else's code, which takes records. */
export interface RecordHandler {
  /** How many records a call may be given. */
  readonly maxRecordsPerCall: number;
  /** A `TemporaryError` or `PermanentError` is about the records. Any other error says that the handler is broken. */
  handle(records: HandlerRecord[]): Promise<void>;
  flush?(): Promise<void>;
  close?(): Promise<void>;
}

/** One bad record among good ones is a warning. So many in a row are a failing appender. */
const FAILING_IN_A_ROW = 3;
const MAX_REASON_LENGTH = 4000;

/** Makes the calls to a handler: a few at once, one item's in the order asked, and each failure filed. */
export class Dispatcher {
  readonly #handler: RecordHandler;
  readonly #folders: ErrorFolders;
  readonly #context: AppenderContext;
  readonly #semaphore: Semaphore;
  /** The last call asked for about each item, while it is not over. */
  readonly #latest = new Map<string, Promise<unknown>>();
  #fault: { readonly error: unknown } | undefined;
  #failuresInARow = 0;
  #hasSucceeded = false;

  constructor(handler: RecordHandler, executors: number, folders: ErrorFolders, context: AppenderContext) {
    this.#handler = handler;
    this.#folders = folders;
    this.#context = context;
    this.#semaphore = new Semaphore(executors);
  }

  /** Resolves when each record is with the handler, or in a folder. `onTurn` comes just before the call. */
  deliver(group: readonly PendingRecord[], isRepeat: boolean, onTurn: () => void): Promise<void> {
    const job = (): Promise<void> => {
      onTurn();
      return this.#deliver(group, isRepeat);
    };
    return this.#inTurn(group, () => this.#semaphore.run(() => this.#guarded(job)));
  }

  /** Offers a failed record again, unless it has been superseded by the time its turn comes. */
  retry(pending: PendingRecord): Promise<void> {
    return this.#inTurn([pending], async () => {
      const file = this.#folders.fileOf(pending.id);
      if (!file || !(await this.#semaphore.run(() => this.#guarded(() => this.#offer([pending]))))) return;
      await this.#flushHandler();
      await this.#guarded(async () => {
        this.#folders.remove(file);
        // A power failure must not bring the file back once a newer version has gone.
        if (pending.item !== undefined) await this.#folders.sync();
      });
    });
  }

  async flush(): Promise<void> {
    await this.#flushHandler();
    await this.#folders.sync();
  }

  close(): Promise<void> {
    return this.#semaphore.runAlone(async () => {
      this.#fault ??= { error: new Error('The handler is closed') };
      await this.#handler.close?.();
    });
  }

  async #flushHandler(): Promise<void> {
    const handler = this.#handler;
    if (handler.flush) await this.#semaphore.runAlone(() => this.#guarded(() => handler.flush!()));
  }

  async #inTurn(group: readonly PendingRecord[], job: () => Promise<void>): Promise<void> {
    const latest = this.#latest;
    const items: string[] = [];
    for (const { item } of group) if (item !== undefined) items.push(item);
    const turn = Promise.allSettled(new Set(items.flatMap((item) => latest.get(item) ?? []))).then(job);
    for (const item of items) latest.set(item, turn);
    try {
      await turn;
    } finally {
      for (const item of items) if (latest.get(item) === turn) latest.delete(item);
    }
  }

  /** After a fault nothing more is begun, so that no record overtakes the one that met it. */
  async #guarded<T>(job: () => Promise<T>): Promise<T> {
    if (this.#fault) throw this.#fault.error;
    try {
      this.#context.overdue.throwIfAborted();
      return await job();
    } catch (error) {
      this.#fault ??= { error };
      throw error;
    }
  }

  async #deliver(group: readonly PendingRecord[], isRepeat = false): Promise<void> {
    // If a crash follows, these records come again, so the versions that they replace are safe to delete first.
    const obsolete = new Set(group.flatMap((pending) => this.#folders.supersededBy(pending)));
    if (obsolete.size > 0) {
      for (const file of obsolete) this.#folders.remove(file);
      await this.#folders.sync();
      reportSuperseded(this.#context, 'Failed records were dropped', obsolete.size);
    }
    const fresh = isRepeat ? group.filter(({ id }) => !this.#folders.fileOf(id)) : group;
    if (fresh.length > 0) await this.#offer(fresh);
  }

  /** Says whether the handler took them at the first call. */
  async #offer(group: readonly PendingRecord[]): Promise<boolean> {
    try {
      await this.#handler.handle(group.map(({ record }) => record));
      [this.#failuresInARow, this.#hasSucceeded] = [0, true];
      if (!this.#context.once) this.#context.reportHealth('records');
      return true;
    } catch (error) {
      // Once it is overdue, the folders may be a successor's.
      if (!failureKindOf(error) || this.#context.overdue.aborted) throw error;
      if (group.length === 1) await this.#file(group[0]!, error);
      else await this.#offerSingly(group.map(unmodified));
      return false;
    }
  }

  /** Only calls of their own can tell which records a failure meant. The handler may have acted on any of them already. */
  async #offerSingly(group: readonly PendingRecord[]): Promise<void> {
    const versions = new Versions();
    for (const pending of group) versions.add(pending);
    const { superseded } = versions;
    if (superseded.size > 0) reportSuperseded(this.#context, 'Failed records were dropped', superseded.size);
    for (const pending of group) if (!superseded.has(pending.id)) await this.#deliver([pending]);
  }

  async #file(pending: PendingRecord, error: unknown): Promise<void> {
    const { report, reportHealth, once, name } = this.#context;
    const kind = failureKindOf(error)!;
    const reason = describeError(error).slice(0, MAX_REASON_LENGTH);
    const path = await this.#folders.keep(pending, kind, reason);
    if (kind === 'temporary')
      report('record-deferred', `A record will be tried again from ${path}: ${reason}`);
    else
      report(
        'record-failed',
        `A record failed, and waits in ${path} for \`skidway replay ${name}\`: ${reason}`,
      );
    // Nobody watches such a run, so its exit code must tell.
    if (once) reportHealth('records', new Error('Some records failed, and are in the error folders'));
    else if (++this.#failuresInARow >= FAILING_IN_A_ROW || !this.#hasSucceeded)
      reportHealth('records', new Error('Its records are failing, and go to the error folders'));
  }
}
