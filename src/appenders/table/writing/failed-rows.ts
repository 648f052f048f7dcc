// Rows that could not be converted, one JSON object a line.
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ByteSink } from '../../../framing/kernel/byte-sink.ts';
import type { AppenderContext } from '../../../pipeline/appender.ts';
import {
  holdingFile,
  O_CREAT,
  O_TRUNC,
  O_WRONLY,
  statOf,
  syncPath,
  usingFile,
  writeFully,
} from '../../../storage/disk.ts';
import { MAX_DEPTH, parseJson } from '../../../platform/json-value.ts';
import type { Fields, Origin } from '../../../platform/record.ts';
import { asBuffer } from '../../../platform/rpc.ts';
import type { FailedRows } from '../rows/rows.ts';
import type { TableState, Retried } from './table-state.ts';

export interface ErrorRow {
  readonly id: number;
  readonly time: string;
  readonly reason: string;
  readonly origin: Origin;
  readonly record: Fields;
}

const PIECE_BYTES = 256 * 1024;

export const errorFilePath = (stateDir: string): string => join(stateDir, 'errors.jsonl');

/** Gives nothing for a line that somebody has damaged. */
function parseRow(line: string): ErrorRow | undefined {
  const row = parseJson(line.replace(/^\ufeff/, ''), MAX_DEPTH + 2) as Partial<ErrorRow> | null | undefined;
  return typeof row?.id === 'number' && typeof row.record === 'object' ? (row as ErrorRow) : undefined;
}

function matcherOf({ upTo, ids }: Retried): (row: ErrorRow | undefined) => row is ErrorRow {
  const named = ids && new Set(ids);
  return (row): row is ErrorRow =>
    row !== undefined && row.id <= upTo && (named?.has(String(row.id)) ?? true);
}

/** What is appended after the last commit is cut off by recovery, as those rows are then read again. */
export class ErrorFile {
  readonly path: string;
  /** How many rows have been appended since the last commit. */
  #count = 0;
  #firstReason = '';
  readonly #context: AppenderContext;
  readonly #state: TableState;

  constructor(context: AppenderContext, state: TableState) {
    this.path = errorFilePath(context.stateDir);
    this.#context = context;
    this.#state = state;
  }

  async append({ firstReason, lines }: FailedRows): Promise<void> {
    const { disk, clock } = this.#context;
    if (this.#state.errorsFrom === undefined) {
      await this.#state.save({ errorsFrom: this.#size() });
      this.#firstReason = firstReason;
    }
    const [time, bytes] = [new Date(clock.now()).toISOString(), asBuffer(lines)];
    const piece = new ByteSink(Buffer.allocUnsafe(Math.min(bytes.length, PIECE_BYTES) * 2));
    await holdingFile(disk, disk.open(this.path, O_WRONLY | O_CREAT, 0o600), async (fd) => {
      for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
        end = bytes.indexOf(10, start);
        piece.write(`{"id":${this.#state.totals.failedRows + ++this.#count},"time":"${time}",`);
        piece.append(bytes, start, end);
        piece.write('}\n');
        if (piece.length < PIECE_BYTES && end + 1 < bytes.length) continue;
        writeFully(disk, fd, piece.bytes(), this.#size());
        piece.length = 0;
        await nextTurn();
      }
    });
  }

  /** Makes the rows durable and reports them. Gives how many there are since the last call. */
  async secure(): Promise<number> {
    const { disk, stateDir, report } = this.#context;
    const count = this.#count;
    if (count === 0) return 0;
    this.#count = 0;
    if (this.#size() > 0) await syncPath(disk, this.path);
    await syncPath(disk, stateDir);
    const rows = count === 1 ? '1 row' : `${count} rows`;
    report('record-failed', `${rows} went to ${this.path}, not to the table. ${this.#firstReason}`, count);
    return count;
  }

  dropUncommitted(): void {
    const { disk } = this.#context;
    const { errorsFrom } = this.#state;
    if (errorsFrom === undefined || this.#size() <= errorsFrom) return;
    usingFile(disk, disk.open(this.path, O_WRONLY), (fd) => {
      disk.truncate(fd, errorsFrom);
      disk.syncNow(fd);
    });
  }

  async *rowsOf(retried: Retried): AsyncGenerator<ErrorRow> {
    const isWanted = matcherOf(retried);
    for await (const line of this.#lines()) {
      const row = parseRow(line);
      if (isWanted(row)) yield row;
    }
  }

  /** Takes out the rows that have been offered again. Doing it twice does no harm. */
  async purge(): Promise<void> {
    const { disk, stateDir } = this.#context;
    const { retried, totals } = this.#state;
    if (!retried) return;
    const isRetried = matcherOf(retried);
    const temporary = `${this.path}.tmp`;
    await holdingFile(disk, disk.open(temporary, O_WRONLY | O_CREAT | O_TRUNC, 0o600), async (fd) => {
      let length = 0;
      for await (const line of this.#lines()) {
        if (isRetried(parseRow(line))) continue;
        const bytes = Buffer.from(`${line}\n`);
        writeFully(disk, fd, bytes, length);
        length += bytes.length;
      }
      await disk.sync(fd);
    });
    disk.rename(temporary, this.path);
    await syncPath(disk, stateDir);
    await this.#state.save({ marks: [], totals });
  }

  #size(): number {
    return statOf(this.path)?.size ?? 0;
  }

  /** Those that are there now. */
  #lines(): AsyncIterable<string> | string[] {
    const end = this.#size() - 1;
    return end < 0
      ? []
      : createInterface({ input: createReadStream(this.path, { end }), crlfDelay: Infinity });
  }
}
