/** Where a record came from, by the name its log had before any rotation. Data can never replace these. */
export interface Origin {
  readonly source: string;
  readonly host: string;
  readonly path: string;
  readonly file: string;
}

/** Integers too large for a `number` are kept as `bigint`. */
export type FieldValue = string | number | bigint | boolean | null | FieldValue[] | Fields;

/** Names come from data, so a lookup must never reach the prototype. */
export interface Fields {
  [name: string]: FieldValue;
}

export interface LogRecord {
  message: string;
  /** Milliseconds since the epoch. */
  timestamp: number;
  level: string;
  logger: string;
  thread: string;
  fields: Fields;
  readonly origin: Origin;
}
