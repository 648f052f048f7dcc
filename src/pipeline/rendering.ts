import type { Records } from './batch.ts';

/** A Log4j pattern, or JSON Lines. */
export type LayoutOptions = string | { readonly format: 'json' };

/** Which of a record's values become columns. */
export interface ColumnChoice {
  /** Read as `%X{name}` reads them. */
  readonly named: readonly string[];
  /** Present if its slots and fields do too, but for these. */
  readonly allBut?: readonly string[] | undefined;
}

/** The form in which an appender wants its records. */
export interface Encoding {
  readonly layout: LayoutOptions;
  /** Asks for the blocks of `columns.ts`, with an end for each. Only previews then use the layout. */
  readonly columns?: ColumnChoice;
  /** Names whose values, read as `%X{name}` reads them, choose a record's destination. */
  readonly routeBy?: readonly string[];
  /** Whether the appender needs each record's own timestamp. */
  readonly timestamps?: boolean;
  /** Whether records that hold nothing but their messages may be rendered as `%m%n`, which costs far less. */
  readonly takesMessages?: boolean;
}

/** Consecutive rendered records that share a route. */
export interface Run {
  /** One value per name in `routeBy`; empty text where the record has none. */
  readonly route: readonly string[];
  /** How many records it holds. */
  readonly count: number;
}

/** A record that a step failed on. Its message and reason are not masked, so neither may be logged. */
export interface SetAside {
  /** Its place in the batch that was rendered, from 0. */
  readonly index: number;
  readonly message: string;
  readonly reason: string;
}

/** What a flow did to records other than pass or filter them. */
export interface Tally {
  /** Records that a `parse` or `timestamp` step could not read. */
  readonly unparsed?: number;
  /** Records left out because a step failed or ran too long on them. The pipeline saves and reports them. */
  readonly setAside?: readonly SetAside[];
}

/** A batch after its flow and layout. */
export interface Rendered extends Tally {
  readonly bytes: Buffer;
  /** The offset just past each record. It may be absent only if each record ends at its one LF, and there are no runs or timestamps. */
  readonly ends?: Uint32Array;
  /** With `columns`: how many records its blocks hold. */
  readonly rows?: number;
  /** With `routeBy`: the records are grouped into runs, and keep their order within each route. */
  readonly runs?: readonly Run[];
  /** With `timestamps`: one per record. */
  readonly timestamps?: Float64Array;
  /** With `takesMessages`: present if they were rendered so. */
  readonly isMessages?: true;
}

/** A flow and a layout, compiled together. */
export interface Renderer {
  /**
   * `trivial` work is not worth a thread. `heavy` work is shared with helper threads under a backlog. `guarded` work
   * runs users' regexes or code, which can take long, so it always goes to a helper thread.
   */
  readonly cost: 'trivial' | 'heavy' | 'guarded';
  /** The size of batch that suits it: large for work on whole blocks, smaller for work that makes strings. */
  readonly batchBytes: number;
  /**
   * The same arguments always give the same bytes: recovery depends on it. The result may be a view of the input or
   * of `scratch`, and gets a buffer of its own only when `scratch` is too small.
   */
  render(records: Records, arrivalMs: number, scratch: Buffer): Rendered;
}

/** A renderer, on whichever thread suits each batch. */
export interface AsyncRenderer {
  readonly batchBytes: number;
  /** Whether another batch could be started now. With none under way, `room` says when. */
  hasRoom(): boolean;
  room(): Promise<void>;
  /** Whether starting a batch before the last is written gains anything. */
  readonly isParallel: boolean;
  render(records: Records, arrivalMs: number, scratch: Buffer): Promise<Rendered>;
}
