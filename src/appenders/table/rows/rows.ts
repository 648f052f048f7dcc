// Blocks of fields become the cells of a table's columns.
import { ByteSink } from '../../../framing/kernel/byte-sink.ts';
import {
  type BlockColumn,
  type ColumnBlock,
  columnsOf,
  type ColumnValue,
  jsonOfValue,
  KIND,
  rowsAsJson,
} from '../../../layout/columns.ts';
import type { Origin } from '../../../platform/record.ts';
import { timeZoneNamed, type TimeZone } from '../../../platform/time-zone.ts';
import { type DataType, formatDataType, UNLIMITED } from '../paimon/data-types.ts';
import { folderOf } from '../paimon/partitions.ts';
import { type CellWriter, cellWriterOf, type PlainColumn } from '../parquet/cells.ts';
import { columnNamer, renamedBlock } from './column-names.ts';
import {
  type Cell,
  type Conversion,
  conversionTo,
  conversionToDay,
  holdsText,
  unlessPadded,
} from './conversion.ts';
import { type Binding, OTHER_FIELDS, type RowPlan } from './mapping.ts';

export interface FailedRow {
  readonly reason: string;
  readonly origin: Origin;
  /** All of its output fields. */
  readonly json: string;
}

export interface PartitionRows {
  readonly folder: string;
  readonly values: readonly (Cell | null)[];
  readonly rows: number[];
}

const MAX_QUOTE = 60;
const MAX_PARTITIONS = 10_000;
const MAX_FILE_NAME = 255;

/** One column of the table, for every row, whether that row fails or not. */
class Column implements PlainColumn {
  readonly id: number;
  readonly name: string;
  readonly type: DataType;
  readonly data = new ByteSink(Buffer.alloc(0));
  readonly offsets: Uint32Array;
  /** Only if it keeps them. */
  readonly cells: (Cell | null)[] | undefined;
  readonly #convert: Conversion;
  readonly #write: CellWriter;
  readonly #holdsText: boolean;
  #rows = 0;

  constructor(
    { id, column }: Binding,
    type: DataType,
    convert: Conversion,
    rows: number,
    keepsCells: boolean,
  ) {
    this.id = id;
    this.name = column;
    this.type = type;
    this.offsets = new Uint32Array(rows + 1);
    this.cells = keepsCells ? [] : undefined;
    this.#convert = convert;
    this.#write = cellWriterOf(type);
    this.#holdsText = holdsText(type);
  }

  /** Text for a column that takes any is copied as it lies. Says whether this was such a case. */
  copy({ allKinds, kinds, texts }: BlockColumn): boolean {
    const { offsets, data, type } = this;
    const takesAnyText = this.#holdsText && type.size === UNLIMITED && !type.isRequired && !this.cells;
    if (!takesAnyText || allKinds % KIND.text !== 0) return false;
    for (let row = 0, at = 0; row < kinds.length; row++) {
      if (kinds[row] !== KIND.null) at += 4 + texts.readUInt32LE(at);
      offsets[++this.#rows] = data.length + at;
    }
    data.append(texts);
    return true;
  }

  /** Gives the reason, if the value does not fit. Empty text is NULL where text is not wanted. */
  add(value: ColumnValue): string | undefined {
    const isNull = value === null || (value === '' && !this.#holdsText);
    const cell = isNull ? undefined : this.#convert(value);
    if (cell !== undefined) this.#write(cell, this.data);
    this.offsets[++this.#rows] = this.data.length;
    this.cells?.push(cell ?? null);
    if (cell !== undefined || (isNull && !this.type.isRequired)) return undefined;
    if (isNull) return `${this.name} is NOT NULL, and has no value`;
    return `${this.name}: ${quoted(value)} cannot be converted to ${formatDataType(this.type)}`;
  }
}

function conversionFor({ isDay, isInferred }: Binding, type: DataType, zone: TimeZone): Conversion {
  if (isDay) return conversionToDay(zone);
  const isGuessedNumber = isInferred && (type.root === 'BIGINT' || type.root === 'DOUBLE');
  return isGuessedNumber ? unlessPadded(conversionTo(type, zone)) : conversionTo(type, zone);
}

function quoted(value: ColumnValue): string {
  const json = jsonOfValue(value);
  return json.length > MAX_QUOTE ? `${json.slice(0, MAX_QUOTE)}...` : json;
}

export class Rows {
  readonly count: number;
  readonly columns: Column[] = [];
  /** The columns that partition the table. */
  readonly keys: Column[];
  /** The first reason of each row that fails. */
  readonly reasons = new Map<number, string>();
  readonly partitions: PartitionRows[];
  readonly #blocks: readonly ColumnBlock[];

  /** Cells are made only of partition keys, unless `keepsCells`. */
  constructor(blocks: readonly ColumnBlock[], plan: RowPlan, keepsCells = false) {
    this.#blocks = blocks;
    this.count = blocks.reduce((sum, { rows }) => sum + rows, 0);
    const zone = timeZoneNamed(plan.timeZone);
    const nameOf = columnNamer(
      plan.bindings.map(({ column }) => column),
      plan.isMapped,
    );
    const renamed = blocks.map((block) => renamedBlock(block, nameOf));
    const fields = renamed.map(columnsOf);
    for (const binding of plan.bindings) {
      const { type, column: name } = binding;
      if (type === undefined) {
        this.#refuse(binding, fields);
        continue;
      }
      const keeps = keepsCells || plan.partitionKeys.includes(name);
      const column = new Column(binding, type, conversionFor(binding, type, zone), this.count, keeps);
      if (plan.keepsOthers && name === OTHER_FIELDS) this.#fillWithOthers(column, plan, renamed);
      else this.#fill(column, binding.field, fields);
      this.columns.push(column);
    }
    this.keys = plan.partitionKeys.map((key) => this.columns.find(({ name }) => name === key)!);
    this.partitions = this.#partition(plan);
  }

  failures(): FailedRow[] {
    const failures: FailedRow[] = [];
    let first = 0;
    for (const block of this.reasons.size > 0 ? this.#blocks : []) {
      let records: (string | undefined)[] | undefined;
      for (let row = 0; row < block.rows; row++) {
        const reason = this.reasons.get(first + row);
        if (reason === undefined) continue;
        records ??= rowsAsJson(block, () => true);
        failures.push({ reason, origin: block.origin, json: records[row] ?? '{}' });
      }
      first += block.rows;
    }
    return failures;
  }

  #fail(row: number, reason: string | undefined): void {
    if (reason !== undefined && !this.reasons.has(row)) this.reasons.set(row, reason);
  }

  #fill(column: Column, field: string | undefined, fields: readonly Map<string, BlockColumn>[]): void {
    const sources = fields.map((named) => (field === undefined ? undefined : named.get(field)));
    // Room made at once leaves no outgrown buffers for the garbage collector.
    column.data.reserve(sources.reduce((sum, source) => sum + (source?.texts.length ?? 0), 0));
    let first = 0;
    for (const [index, { rows }] of this.#blocks.entries()) {
      const source = sources[index];
      if (!source || !column.copy(source)) {
        const values = source?.values();
        for (let row = 0; row < rows; row++)
          this.#fail(first + row, column.add(values ? values[row]! : null));
      }
      first += rows;
    }
  }

  #fillWithOthers(column: Column, { bindings }: RowPlan, renamed: readonly ColumnBlock[]): void {
    const fed = new Set(bindings.map(({ field }) => field));
    fed.delete(OTHER_FIELDS);
    let row = 0;
    for (const [index, block] of this.#blocks.entries()) {
      const others = block.columns
        .filter((_, at) => !fed.has(renamed[index]!.columns[at]![0]))
        .map(([name]) => name);
      for (const json of rowsAsJson(block, (name) => others.includes(name)))
        this.#fail(row++, column.add(json ?? null));
    }
  }

  /** A column of a type that cannot be written is left out of the file, which makes it NULL. */
  #refuse({ column, field }: Binding, fields: readonly Map<string, BlockColumn>[]): void {
    const reason = `${column} has a type that Skidway cannot write: remove its field`;
    let first = 0;
    for (const [index, { rows }] of this.#blocks.entries()) {
      const kinds = field === undefined ? undefined : fields[index]!.get(field)?.kinds;
      kinds?.forEach((kind, row) => kind !== KIND.null && this.#fail(first + row, reason));
      first += rows;
    }
  }

  #partition({ tableOptions }: RowPlan): PartitionRows[] {
    const { keys } = this;
    const partitions = new Map<string, PartitionRows>();
    let last: PartitionRows | undefined;
    for (let row = 0; row < this.count; row++) {
      if (this.reasons.size > 0 && this.reasons.has(row)) continue;
      if (!last?.values.every((value, index) => value === keys[index]!.cells![row])) {
        const values = keys.map(({ cells }) => cells![row]!);
        const id = values.map((value) => (value === null ? '' : `${String(value).length}:${value}`)).join();
        last = partitions.get(id) ?? { folder: folderOf(keys, values, tableOptions), values, rows: [] };
        if (last.rows.length === 0 && !this.#admit(row, last, partitions.size)) {
          last = undefined;
          continue;
        }
        partitions.set(id, last);
      }
      last.rows.push(row);
    }
    return [...partitions.values()];
  }

  #admit(row: number, { folder }: PartitionRows, others: number): boolean {
    if (others === MAX_PARTITIONS)
      throw new Error(
        `These rows fall into over ${others} partitions: partition by a column with fewer values`,
      );
    if (folder.split('/').every((name) => Buffer.byteLength(name) <= MAX_FILE_NAME)) return true;
    this.#fail(row, `its partition's value is too long for the name of a folder`);
    return false;
  }
}
