import type { FlowRecord, Names } from '../layout/flow-record.ts';
import type { TimeZone } from '../platform/time-zone.ts';
import type { Cutter } from './spans/cutter.ts';

/** A compiled step. */
export interface Stage {
  /** Changes the record in place. False leaves the record out. It keeps nothing from one call to the next. */
  readonly apply: (record: FlowRecord) => boolean;
  readonly reads: Names;
  /** The names that it may set or remove. When absent, it may change anything. */
  readonly changes?: readonly string[];
  /** Whether it runs a user's regex or code, or anything else that a record could make slow. */
  readonly guarded?: boolean;
  /** Whether it is guarded, but proven to take linear time, so that it can do without a deadline. */
  readonly linear?: boolean;
  /** Present on stages that change nothing, and whose verdict can be had, or narrowed, from the bytes alone. */
  readonly prefilter?: Prefilter;
  /** Present on stages that parse the message in a way that the kernel can follow. */
  readonly cutter?: Cutter | undefined;
}

export interface Prefilter {
  readonly texts: readonly string[];
  /** Whether the records to keep hold one of the texts, or none. */
  readonly holding: boolean;
  /** Whether the stage would keep every record that gets through. */
  readonly exact: boolean;
}

export interface StageContext {
  /** What later stages and the layout read. A stage need not set anything else. */
  readonly wanted: Names;
  readonly zone: TimeZone;
  readonly baseDir: string;
}
