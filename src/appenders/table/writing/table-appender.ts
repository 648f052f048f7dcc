import { blocksIn } from '../../../layout/columns.ts';
import type { Appender, AppenderContext, Delivery, Ending } from '../../../pipeline/appender.ts';
import { REPLAY_SOURCE } from '../../../pipeline/failures.ts';
import { Progress } from '../../../pipeline/progress.ts';
import { Mutex } from '../../../platform/async.ts';
import { Alarm, type Cancel, sleep } from '../../../platform/clock.ts';
import type { Catalog } from '../catalog.ts';
import { tableNameOf } from '../location.ts';
import type { TableAppenderOptions } from '../options.ts';
import { expireSnapshots } from '../paimon/expiry.ts';
import { sizingOf } from '../sizing.ts';
import { Committer } from './committer.ts';
import { Compactor, type Joined } from './compactor.ts';
import { Destination } from './destination.ts';
import { FailedRows } from './failed-rows.ts';
import { RowWriter } from './row-writer.ts';
import { TableState } from './table-state.ts';
import { Workers } from './workers.ts';

/** A backlog is committed sooner than the interval: sources keep what is not, and standard input keeps only so much. */
const MAX_UNCOMMITTED_BYTES = 224 * 1024 * 1024;
const MAX_UNCOMMITTED_FILES = 1000;
/** By this time, a writer that raced with our last commit has nearly always made its own. */
const RACE_MS = 1000;

export class TableAppender implements Appender {
  readonly #options: TableAppenderOptions;
  readonly #context: AppenderContext;
  readonly #destination: Destination;
  readonly #state: TableState;
  readonly #failures: FailedRows;
  readonly #workers: Workers;
  readonly #writer: RowWriter;
  readonly #committer: Committer;
  readonly #compactor: Compactor;
  readonly #mutex = new Mutex();
  readonly #upkeepAlarm: Alarm;
  #unsaved = new Progress();
  #unsavedBytes = 0;
  /** Present while there is something to commit. */
  #cancelFlush: Cancel | undefined;
  /** A round of compaction. Once it has its files, they wait for a moment when no rows are uncommitted. */
  #compaction: { readonly done: Promise<void>; joined?: Joined[] } | undefined;
  /** Nothing may follow a step that failed, since a commit would then save positions past rows that are lost. */
  #fault: { readonly error: unknown } | undefined;

  constructor(catalog: Catalog, options: TableAppenderOptions, context: AppenderContext) {
    this.#options = options;
    this.#context = context;
    this.#state = new TableState(context);
    this.#destination = new Destination(catalog, options, context);
    this.#failures = new FailedRows(context, this.#state);
    this.#workers = new Workers(sizingOf(options), context.clock);
    this.#writer = new RowWriter(this.#destination, this.#state, this.#failures, this.#workers);
    this.#committer = new Committer(this.#destination, this.#state);
    this.#compactor = new Compactor(this.#destination, this.#state, this.#workers);
    this.#upkeepAlarm = new Alarm(context.clock, () => this.#inBackground(() => this.#keepUp()));
  }

  open(): Promise<Progress> {
    return this.#exclusively(async () => {
      await this.#destination.open();
      const isSettled = await this.#committer.recover();
      await this.#failures.recover();
      if (!isSettled) await this.#committer.discard();
      await this.#keepUp();
      return this.#state.progress;
    });
  }

  append({ provenance: { source, partition, to }, records, rendered }: Delivery): Promise<void> {
    return this.#exclusively(async () => {
      // Somebody is waiting to hear how these fare, so they get a commit of their own.
      const isRetry = source === REPLAY_SOURCE;
      if (isRetry) await this.#commit();
      this.#failures.isRetry = isRetry;
      await this.#writer.add(blocksIn(rendered.bytes));
      this.#unsaved.advance([[source, partition, to]]);
      this.#unsavedBytes += records.bytes.length;
      this.#cancelFlush ??= this.#context.clock.after(this.#options.flushInterval, () =>
        this.#inBackground(() => this.#commit()),
      );
      if (
        isRetry ||
        this.#unsavedBytes >= MAX_UNCOMMITTED_BYTES ||
        this.#writer.fileCount >= MAX_UNCOMMITTED_FILES
      )
        await this.#commit();
    });
  }

  async close(ending: Ending): Promise<void> {
    const { clock, overdue } = this.#context;
    await this.#exclusively(() => this.#commit());
    // A stop leaves compaction to the next start. Under cron there is no other time for it.
    while (ending === 'finished' && this.#compaction && !overdue.aborted) {
      await this.#compaction.done;
      await this.#exclusively(() => this.#keepUp());
    }
    if (this.#committer.hasMetOthers && ending !== 'reload') await sleep(clock, RACE_MS, overdue);
    await this.#exclusively(async () => {
      await this.#committer.restoreOverwritten();
      this.#state.journal.compact();
      this.#fault = { error: new Error(`${this.#context.name} has stopped`) };
    });
  }

  async abandon(): Promise<void> {
    this.#fault ??= { error: new Error(`${this.#context.name} has stopped`) };
    await this.#destination.close();
    await this.#mutex.run(() => this.#writer.abandon());
    await this.#compaction?.done;
    this.#workers.end();
    this.#cancelFlush?.();
    this.#upkeepAlarm.cancel();
    this.#state.journal.close();
  }

  #inBackground(step: () => Promise<void>): void {
    this.#mutex.run(async () => (this.#fault ? undefined : this.#guarded(step))).catch(this.#context.fail);
  }

  #exclusively<T>(step: () => Promise<T>): Promise<T> {
    return this.#mutex.run(() => this.#guarded(step));
  }

  async #guarded<T>(step: () => Promise<T>): Promise<T> {
    try {
      if (this.#fault) throw this.#fault.error;
      return await step();
    } catch (error) {
      this.#fault ??= { error };
      throw error;
    }
  }

  async #commit(): Promise<void> {
    if (!this.#cancelFlush) return;
    const context = this.#context;
    const reached = this.#unsaved;
    this.#cancelFlush();
    [this.#unsaved, this.#unsavedBytes, this.#cancelFlush] = [new Progress(), 0, undefined];

    const files = await this.#writer.flush();
    await context.checkpointSources();
    const id = await this.#committer.commit(files, {
      marks: reached.marks(),
      failedRows: this.#failures.count,
    });
    await this.#failures.confirm();
    this.#compactor.noteAdded(files.length);
    await this.#keepUp();
    this.#state.progress.sweep(context.isKnown);
    context.committed(reached);
    if (id === undefined) return;
    const rows = files.reduce((sum, file) => sum + file.rows, 0);
    context.report('committed', `Committed ${rows} rows to ${tableNameOf(this.#options)} as snapshot ${id}.`);
    if (!this.#destination.table!.isManaged) this.#upkeepAlarm.ringWithin(RACE_MS);
    await this.#expire(id);
  }

  /** The commits that carry no new rows. Any commit settles all files that were written, so these wait for the rows'. */
  async #keepUp(): Promise<void> {
    if (this.#cancelFlush) return;
    await this.#committer.restoreOverwritten();
    const joined = this.#compaction?.joined;
    if (joined) {
      this.#compaction = undefined;
      const id = await this.#committer.commitCompaction(joined);
      if (id !== undefined) await this.#expire(id);
    }
    if (!this.#compaction && this.#compactor.isDue) this.#compaction = { done: this.#compact() };
  }

  async #compact(): Promise<void> {
    const { reportHealth } = this.#context;
    let joined: Joined[] = [];
    try {
      joined = await this.#compactor.join();
      reportHealth('compaction');
    } catch (cause) {
      if (!this.#fault) reportHealth('compaction', new Error('Cannot compact the table', { cause }));
    }
    this.#compaction!.joined = joined;
    this.#inBackground(() => this.#keepUp());
  }

  #expire(latestId: number): Promise<void> {
    const { clock, reportHealth } = this.#context;
    return expireSnapshots(this.#destination.table!, latestId, clock.now()).then(
      () => reportHealth('expiry'),
      (cause: unknown) => reportHealth('expiry', new Error('Cannot expire old snapshots', { cause })),
    );
  }
}
