// Rows that could not be converted, on their way into the store of failed records.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { AppenderContext } from '../../../pipeline/appender.ts';
import type { Failure } from '../../../pipeline/failures.ts';
import { parseJson } from '../../../platform/json-value.ts';
import type { Fields, Origin } from '../../../platform/record.ts';
import { counted } from '../../../platform/units.ts';
import type { FailedRow } from '../rows/rows.ts';
import type { TableState } from './table-state.ts';

/** They are staged before the commit that moves the position past them, and confirmed after it. */
export class FailedRows {
  /** Whether the rows being written have failed before. */
  isRetry = false;
  /** How many have been staged since the last commit. */
  count = 0;
  #firstReason = '';
  readonly #context: AppenderContext;
  readonly #state: TableState;

  constructor(context: AppenderContext, state: TableState) {
    this.#context = context;
    this.#state = state;
  }

  async stage(rows: readonly FailedRow[]): Promise<void> {
    if (this.count === 0) {
      await this.#state.save({ isStaging: true });
      this.#firstReason = rows[0]!.reason;
    }
    this.count += rows.length;
    const failures = rows.map(({ reason, origin, json }): Failure => ({
      reason,
      record: { origin, fields: parseJson(json, Infinity) as Fields },
    }));
    await this.#context.refused.stage(randomUUID(), failures, this.isRetry);
  }

  async confirm(): Promise<void> {
    const { refused, report } = this.#context;
    const { count } = this;
    if (count === 0) return;
    this.count = 0;
    await refused.confirm();
    report(
      'record-failed',
      `${counted(count, 'row')} went to ${refused.folder}, not to the table. ${this.#firstReason}`,
      count,
    );
  }

  /** Call it once the last commit is settled, and before what was not committed is forgotten. */
  async recover(): Promise<void> {
    const { refused, stateDir } = this.#context;
    await (this.#state.isStaging ? refused.discard() : refused.confirm());
    const { errorsFrom, retried } = this.#state;
    const retriedIds = retried?.ids && new Set(retried.ids);
    await refused.migrate(
      join(stateDir, 'errors.jsonl'),
      ({ id, origin, record }) =>
        retried && Number(id) <= retried.upTo && (retriedIds?.has(String(id)) ?? true)
          ? undefined
          : { origin: origin as Origin, fields: record as Fields },
      errorsFrom,
    );
  }
}
