import { ByteSink } from '../../../framing/kernel/byte-sink.ts';
import type { Appender, AppenderContext, Delivery } from '../../../pipeline/appender.ts';
import { blocksIn, BlockWriter } from '../../../layout/columns.ts';
import { Progress } from '../../../pipeline/progress.ts';
import { Mutex } from '../../../platform/async.ts';
import type { Cancel } from '../../../platform/clock.ts';
import type { Catalog } from '../catalog.ts';
import { tableNameOf } from '../location.ts';
import type { TableAppenderOptions } from '../options.ts';
import { expireSnapshots } from '../paimon/expiry.ts';
import { Committer } from './committer.ts';
import { Destination } from './destination.ts';
import { ErrorFile, type ErrorRow } from './error-file.ts';
import { TableState, type Retried } from './table-state.ts';
import { RowWriter } from './row-writer.ts';

/** A backlog is committed sooner than the interval: sources keep what is not, and standard input keeps only so much. */
const MAX_UNCOMMITTED_BYTES = 224 * 1024 * 1024;
const MAX_UNCOMMITTED_FILES = 1000;
const RETRIED_AT_ONCE = 1000;

export class TableAppender implements Appender {
  readonly #options: TableAppenderOptions;
  readonly #context: AppenderContext;
  readonly #destination: Destination;
  readonly #state: TableState;
  readonly #errors: ErrorFile;
  readonly #writer: RowWriter;
  readonly #committer: Committer;
  readonly #mutex = new Mutex();
  #unsaved = new Progress();
  #unsavedBytes = 0;
  /** Present while there is something to commit. */
  #cancelFlush: Cancel | undefined;
  /** Nothing may follow a step that failed, since a commit would then save positions past rows that are lost. */
  #fault: { readonly error: unknown } | undefined;

  constructor(catalog: Catalog, options: TableAppenderOptions, context: AppenderContext) {
    this.#options = options;
    this.#context = context;
    this.#state = new TableState(context);
    this.#destination = new Destination(catalog, options, context);
    this.#errors = new ErrorFile(context, this.#state);
    this.#writer = new RowWriter(this.#destination, this.#state, this.#errors);
    this.#committer = new Committer(this.#destination, this.#state);
  }

  open(): Promise<Progress> {
    return this.#exclusively(async () => {
      await this.#destination.open();
      if (!(await this.#committer.recover())) {
        this.#errors.dropUncommitted();
        await this.#committer.discard();
      }
      await this.#errors.purge();
      return this.#state.progress;
    });
  }

  append({ provenance: { source, partition, to }, records, rendered }: Delivery): Promise<void> {
    return this.#exclusively(async () => {
      await this.#writer.add(blocksIn(rendered.bytes));
      this.#unsaved.advance([[source, partition, to]]);
      this.#unsavedBytes += records.bytes.length;
      this.#cancelFlush ??= this.#context.clock.after(this.#options.flushInterval, () => {
        this.#exclusively(() => this.#commit()).catch(this.#context.fail);
      });
      if (this.#unsavedBytes >= MAX_UNCOMMITTED_BYTES || this.#writer.fileCount >= MAX_UNCOMMITTED_FILES)
        await this.#commit();
    });
  }

  close(): Promise<void> {
    return this.#exclusively(async () => {
      await this.#commit();
      this.#state.journal.compact();
    });
  }

  async abandon(): Promise<void> {
    this.#fault ??= { error: new Error(`${this.#context.name} has stopped`) };
    await this.#destination.close();
    await this.#mutex.run(() => this.#writer.abandon());
    this.#cancelFlush?.();
    this.#state.journal.close();
  }

  /** The rows leave the error file in the commit that adds them to the table, or to the file's end if they fail again. */
  async retryFailures(ids: readonly string[] | undefined): Promise<number> {
    try {
      return await this.#exclusively(async () => {
        await this.#commit();
        const retried = { upTo: this.#state.totals.failedRows, ids };
        const rows: ErrorRow[] = [];
        let count = 0;
        for await (const row of this.#errors.rowsOf(retried)) {
          const isFull = rows.length === RETRIED_AT_ONCE || jsonOrigin(rows[0] ?? row) !== jsonOrigin(row);
          if (isFull) await this.#offerAgain(rows.splice(0));
          rows.push(row);
          count++;
        }
        if (count === 0) return 0;
        await this.#offerAgain(rows);
        await this.#commit(retried);
        await this.#errors.purge();
        return count;
      });
    } catch (error) {
      this.#context.fail(error);
      throw error;
    }
  }

  /** They have one origin. */
  #offerAgain(rows: readonly ErrorRow[]): Promise<void> {
    const sink = new ByteSink(Buffer.alloc(0));
    const writer = new BlockWriter(sink, { origin: rows[0]!.origin, isTyped: true });
    for (const { record } of rows) {
      for (const name in record)
        if (!this.#options.removeFields.includes(name)) writer.set(name, record[name]);
      writer.endRow();
    }
    writer.endBlock();
    return this.#writer.add(blocksIn(sink.bytes()));
  }

  #exclusively<T>(step: () => Promise<T>): Promise<T> {
    return this.#mutex.run(async () => {
      try {
        if (this.#fault) throw this.#fault.error;
        return await step();
      } catch (error) {
        this.#fault ??= { error };
        throw error;
      }
    });
  }

  async #commit(retried?: Retried): Promise<void> {
    if (!this.#cancelFlush && !retried) return;
    const context = this.#context;
    const reached = this.#unsaved;
    this.#cancelFlush?.();
    [this.#unsaved, this.#unsavedBytes, this.#cancelFlush] = [new Progress(), 0, undefined];

    const files = await this.#writer.flush();
    const failedRows = await this.#errors.secure();
    await context.checkpointSources();
    const id = await this.#committer.commit(files, { marks: reached.marks(), failedRows, retried });
    this.#state.progress.sweep(context.isKnown);
    context.committed(reached);
    if (id === undefined) return;
    const rows = files.reduce((sum, file) => sum + file.rows, 0);
    context.report('committed', `Committed ${rows} rows to ${tableNameOf(this.#options)} as snapshot ${id}.`);
    await expireSnapshots(this.#destination.table!, id, context.clock.now()).then(
      () => context.reportHealth('expiry'),
      (cause: unknown) => context.reportHealth('expiry', new Error('Cannot expire old snapshots', { cause })),
    );
  }
}

function jsonOrigin({ origin }: ErrorRow): string {
  return JSON.stringify(origin);
}
