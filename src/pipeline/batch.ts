import type { LogRecord, Origin } from '../platform/record.ts';

/** A place in one partition of a source. Only that source can interpret it. */
export type Position = number | string;

/** Positions by partition: a file, a shard, or whatever else a source keeps in order. */
export type Positions = Map<string, Position>;

/** What a source of structured records knows about one of them besides its message. */
export type RecordDetails = Partial<Omit<LogRecord, 'message' | 'origin'>>;

/** Whole records as bytes. They become strings and objects only as far as a flow or layout needs. */
export interface Records {
  readonly origin: Origin;
  /** The messages, each followed by one LF. They are meant to be UTF-8, but any byte may occur. */
  readonly bytes: Buffer;
  /** The offset just past each record's final LF. When absent, every LF ends a record. */
  readonly ends?: Uint32Array;
  /** One entry per record, from sources whose records are more than text. */
  readonly details?: readonly RecordDetails[];
  /**
   * One timestamp per record, from sources whose every message is a JSON object of the record's fields. Unlike
   * `details`, fields then cost nothing until they are read, and are made on a helper thread.
   */
  readonly objectTimes?: Float64Array;
  /** Present if each message begins with a header of this format, which is parsed before the flow's first step. */
  readonly header?: 'syslog' | undefined;
  /** The field that names the item of which each record is a version, if they are versions of items. */
  readonly itemField?: string | undefined;
}

/** A stretch of one partition. Reading it again gives the same records. */
export interface Range {
  readonly partition: string;
  readonly from: Position;
  readonly to: Position;
}

/** The records of a range. It holds none when the source only passed over something. */
export interface Batch extends Records, Range {
  /** When it first arrived, if that was somewhere else. Otherwise it arrives as it is read. */
  readonly arrivalMs?: number | undefined;
  /** The block that it lies in, if the source took one itself in place of the one offered. The lane returns it. */
  readonly block?: Block | undefined;
}

/** The size of the reusable buffers that batches are read into. */
export const BLOCK_BYTES = 256 * 1024;
/** For a backlog that is never split into lines, where the cost of each batch is what counts. */
export const LARGE_BLOCK_BYTES = 4 * 1024 * 1024;

/** Room for one batch and for what it renders to, in memory that helper threads can reach. */
export interface Block {
  readonly input: Buffer;
  readonly scratch: Buffer;
}
