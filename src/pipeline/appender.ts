import type { Range, Records } from './batch.ts';
import type { ComponentContext, Definition, Details } from './component.ts';
import type { RefusedRecords, StoredRecord } from './failures.ts';
import type { Mark, Progress } from './progress.ts';
import type { Encoding, Rendered } from './rendering.ts';
import type { PartitionIdentity } from './source.ts';

/** All that it takes to render a batch again. */
export interface Provenance extends Range {
  /** The source's lasting id, which a rename leaves alone. */
  readonly source: string;
  readonly arrivalMs: number;
}

export interface Delivery {
  readonly provenance: Provenance;
  /** As the source gave them, before any flow. These bytes and the rendered ones are reused once `append` has settled. */
  readonly records: Records;
  readonly rendered: Rendered;
  /** How many records were rendered, if they have been counted. */
  readonly count?: number;
}

/** The forwarder's `ARCHIVE_FINISHED` notifications. */
export interface Announcements {
  /** How long notices are gathered into one alert. */
  readonly gatherMs: number;
  /** Fails unless every alert was sent. */
  readonly deliver: (notices: readonly { path: string; message: string }[]) => Promise<void>;
}

export interface AppenderContext extends ComponentContext {
  readonly announcements?: Announcements | undefined;
  readonly timeZone: string | undefined;
  /** Whether this run only forwards what is there, and ends. */
  readonly once: boolean;
  /** `start` for the first opening in this process; `reopen` after a reload or a failure. */
  readonly occasion: 'start' | 'reopen';
  readonly refused: RefusedRecords;
  /** Reads and renders a batch again, or gives undefined if its source no longer has it. */
  readonly rebuild: (provenance: Provenance) => Promise<Delivery | undefined>;
  /** Must have finished, having begun after a batch was appended, before that batch's position is saved. */
  readonly checkpointSources: () => Promise<void>;
  /** Tells the sources which positions have just become durable. */
  readonly committed: (progress: Progress) => void;
  /** Whether a position is still worth keeping. */
  readonly isKnown: (source: string, partition: string) => boolean;
  readonly identityOf: (source: string, partition: string) => PartitionIdentity | undefined;
  readonly recognise: (identity: PartitionIdentity) => Promise<[source: string, partition: string][]>;
  /** Aborts when a stop or reload reads no more. An appender that is slow over a batch leaves the rest for next time. */
  readonly stopping: AbortSignal;
  /** Aborts when a stop has run out of time. A wait on somebody else's code or pipe must end then. */
  readonly overdue: AbortSignal;
  /** Reports a failure outside any call. The appender is then abandoned and opened anew. */
  readonly fail: (error: unknown) => void;
}

/** `finished`: everything was forwarded and the process ends. `stop`: it ends on request. `reload`: it goes on. */
export type Ending = 'finished' | 'stop' | 'reload';

/**
 * A destination. It owns its commit: it chooses when, saves positions with the data, and hands them back on opening.
 * A failure is treated as a crash, so an instance is opened once and recovery is the only way back.
 */
export interface Appender {
  /** Recovers, and returns the positions up to which everything is delivered. */
  open(): Promise<Progress>;
  /** Whether `append` may be given more than one delivery. A backlog of short files then costs far fewer writes. */
  readonly takesSeveral?: true;
  /** Calls never overlap. */
  append(...deliveries: Delivery[]): Promise<void>;
  /** Commits everything. Work that a later start can finish is dropped once it is overdue. */
  close(ending: Ending): Promise<void>;
  /** Lets go of all that it holds, committing nothing. It follows `close` too, and never fails. */
  abandon(): Promise<void>;
  /** Offers failed records again: those with these ids, or all. It may overlap `append`. Returns how many that is. */
  retryFailures?(ids: readonly string[] | undefined): Promise<number>;
}

/** An appender as configured. */
export interface AppenderDefinition extends Definition {
  readonly encoding: Encoding;
  /** Having caught up, wait this long before reading again, so that writes are fewer and larger. */
  readonly gatherMs?: number;
  /** The largest batch that suits it. */
  readonly batchBytes?: number;
  /** Whether it writes this path, which has no links in it. */
  readonly owns?: (realPath: string) => boolean;
  readonly create: (context: AppenderContext) => Appender;
  /** Its positions as saved, read without changing anything. */
  readonly savedProgress: (stateDir: string) => Progress;
  /** Positions that opening it would take over from its destination. Throws the refusal that opening would. */
  readonly writtenByOthers?: (stateDir: string, recognise: AppenderContext['recognise']) => Promise<Mark[]>;
  /** The paths that its retention would delete as soon as it is opened. */
  readonly deletesAtStart?: (stateDir: string) => string[];
  /** How many files it keeps open at the least. By default one, its journal. */
  readonly openFiles?: number;
  /** For `status`, whether it is running or not. It must be quick. */
  readonly details?: (stateDir: string) => Details;
  /** Present if it uses `context.refused`. Makes of records that it stored there what its flow and layout once did. */
  readonly renderRefused?: (stored: readonly StoredRecord[], records: Records) => Rendered;
  /** Present if it keeps its failed records itself, and offers them again in `retryFailures`. */
  readonly errorFolders?: (stateDir: string) => { readonly temporary: string; readonly permanent: string };
}
