import type { AppenderContext } from '../../../pipeline/appender.ts';
import type { ColumnBlock } from '../../../layout/columns.ts';
import { retry } from '../../../platform/retry.ts';
import type { Catalog, Table } from '../catalog.ts';
import { findUsableTable, tableNameOf } from '../location.ts';
import type { TableAppenderOptions } from '../options.ts';
import type { Schema } from '../paimon/metadata.ts';
import { refuseUnsupported } from '../paimon/support.ts';
import { canGrow, compareWithTable, definitionFor, missingColumns } from '../rows/mapping.ts';
import { changedColumns } from '../rows/widening.ts';
import { Unreachable } from '../../../remote/unreachable.ts';

/** A longer outage ends this appender. Its successors wait for the service, and the sources are the buffer. */
const MAX_ATTEMPTS = 5;
const MAX_SCHEMA_RACES = 10;

const identityOf = ({ id, fields, timeMillis }: Schema): string => JSON.stringify([id, fields, timeMillis]);

/** The table that an appender writes, which it creates and widens as rows come. */
export class Destination {
  readonly options: TableAppenderOptions;
  readonly context: AppenderContext;
  /** As it was last looked up. Absent until the first rows create it. */
  table: Table | undefined;
  readonly #catalog: Catalog;
  readonly #close = (): void => void this.close();
  #closing: Promise<void> | undefined;

  constructor(catalog: Catalog, options: TableAppenderOptions, context: AppenderContext) {
    this.#catalog = catalog;
    this.options = options;
    this.context = context;
    context.overdue.addEventListener('abort', this.#close);
  }

  /** Repeats work that the service did not answer, so it must be safe to repeat. */
  withRetries<T>(work: () => Promise<T>): Promise<T> {
    return retry(work, {
      clock: this.context.clock,
      signal: this.context.overdue,
      firstDelayMs: 125,
      maxAttempts: MAX_ATTEMPTS,
      isRetryable: (error) => error instanceof Unreachable && !this.#closing,
    });
  }

  async open(): Promise<void> {
    const table = (this.table = await this.#lookUp());
    for (const note of table ? compareWithTable(table, this.options) : [])
      this.context.report('option-unused', note);
  }

  /** Takes in what others have changed. Files that were written for a table which is gone must not be committed. */
  async refresh(): Promise<Table> {
    const [before, table] = [this.table!.schema, await this.#lookUp()];
    const isSame = table && identityOf(table.schema) === identityOf(before);
    if (!table || !(isSame || table.schema.id > before.id))
      throw new Error(`${tableNameOf(this.options)} was deleted or replaced while it was being written`);
    return (this.table = table);
  }

  async tableFor(blocks: readonly ColumnBlock[]): Promise<Table> {
    const { options, context } = this;
    let table = this.table ?? (this.table = await this.#create(blocks));
    for (let tries = 0; ; tries++) {
      const stale = table;
      const added = canGrow(stale.schema, options)
        ? missingColumns(stale.schema.fields, blocks, options)
        : [];
      const isNew = added.length > 0;
      const columns = isNew ? added : changedColumns(stale.schema, blocks, options);
      if (columns.length === 0) return table;
      const names = columns.map(({ name, type }) => `${name} ${type}`).join(', ');
      if (tries === MAX_SCHEMA_RACES)
        throw new Error(`${tableNameOf(options)} did not take the columns ${names}`);
      // A REST catalog applies a change to whatever schema it has by now, so decide again if that is newer.
      if (!isNew && (table = await this.refresh()).schema.id !== stale.schema.id) continue;
      await this.withRetries(() => (isNew ? stale.addColumns(columns) : stale.changeColumns(columns)));
      table = await this.refresh();
      const { fields } = table.schema;
      if (
        columns.every(({ name, type }) => fields.some((field) => field.name === name && field.type === type))
      ) {
        const news = isNew ? 'has the new columns' : 'has settled on the types';
        context.report('schema-changed', `${tableNameOf(options)} ${news} ${names}.`);
      }
    }
  }

  close(): Promise<void> {
    this.context.overdue.removeEventListener('abort', this.#close);
    return (this.#closing ??= this.#catalog.close().catch(() => {}));
  }

  #lookUp(): Promise<Table | undefined> {
    return this.withRetries(() => findUsableTable(this.#catalog, this.options));
  }

  async #create(blocks: readonly ColumnBlock[]): Promise<Table> {
    const { options } = this;
    const definition = definitionFor(blocks, options);
    refuseUnsupported(definition, tableNameOf(options));
    await this.withRetries(() => this.#catalog.createTable(options.database, options.table, definition));
    const table = await this.#lookUp();
    if (!table) throw new Error(`${tableNameOf(options)} was created, but cannot be found`);
    this.context.report(
      'schema-changed',
      `Created ${tableNameOf(options)} with ${table.schema.fields.length} columns.`,
    );
    return table;
  }
}
