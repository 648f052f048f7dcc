import type { Batch, Positions, Range, Records } from './batch.ts';
import type { ComponentContext, Definition, Details } from './component.ts';
import type { Lag } from './figures.ts';

export type { Lag };

export interface SourceContext extends ComponentContext {
  /** Whether this run only forwards what is there, and ends. */
  readonly once: boolean;
  /** Whether the service itself writes this path, which has no links in it. Reading it would be a feedback loop. */
  readonly isOwnFile: (realPath: string) => boolean;
  /** Whether an appender that is switched off reads this source too. What cannot be read twice is then kept for it. */
  readonly hasAbsentReaders?: boolean;
  /** The state folder of a sync task, even of one that is switched off. */
  readonly taskStateDir: (task: string) => string;
}

/** One appender's view of a source. The source is the buffer: a reader holds positions, never records. */
export interface Reader {
  /** Goes to these positions, and to the start of every partition that they do not name. */
  seek(positions: Positions): void;
  /** The next batch, which may be a view of `block`; or undefined, after which `wake` is called when there may be more. */
  read(block: Buffer): Promise<Batch | undefined>;
  /** Whether a read that found nothing means that nothing more will come in this run. */
  hasEnded(): boolean;
  /** Whether records that a read did not wait for are on their way. A scheduled run stays open for them. */
  isFetching?(): boolean;
  /** This reader will not ask for anything before these positions again. */
  release(positions: Positions): void;
  lag(): Lag[];
  /** Goes back to the start of one file, or of everything, by way of empty batches. Returns how many partitions that is. */
  rewind?(path: string | undefined): number;
}

export interface Source {
  /** Readers are all made before `start`, so that nothing is discarded while one of their appenders is down. */
  reader(wake: () => void, appender?: string): Reader;
  /** Loads its state and finds its partitions. After a failure it is called again. */
  start(): Promise<void>;
  /** The records of a range that was read before, or undefined if the source no longer has them. */
  reread(range: Range): Promise<Records | undefined>;
  /** False once a partition is forgotten for good, so that positions in it can be dropped. */
  knows(partition: string): boolean;
  /** Present if its partitions can be told by their content. */
  identityOf?(partition: string): PartitionIdentity | undefined;
  /** The partition that this describes, if it has it. The description may come from a source with other state. */
  recognise?(identity: PartitionIdentity): Promise<string | undefined>;
  /** Makes everything read so far, and what its positions mean, survive a power failure. */
  checkpoint(): Promise<void>;
  /** Takes in whatever has already arrived, ahead of a stop. */
  catchUp(deadline: AbortSignal): Promise<void>;
  close(): Promise<void>;
  /** For `status`. It must be quick. */
  details?(): Details;
  /** Takes over what a member of its group claimed and never delivered. Returns how many claims that is. */
  adoptStranded?(): Promise<number>;
}

export interface SampleRequest {
  readonly count: number;
  /** Begin with what arrived at this time. A source that cannot throws a `UsageError`. */
  readonly fromMs?: number | undefined;
}

/** A source as configured. With `readOnly` it only looks, which `status` does when no service is running. */
export interface SourceDefinition extends Definition<SourceContext> {
  readonly create: (context: SourceContext) => Source;
  /** Its first records. The context is `readOnly` and `once`, with no state. Nothing changes, here or anywhere else. */
  readonly sample: (request: SampleRequest, context: SourceContext) => Promise<Records[]>;
}

/** JSON that only the kind of source that made it understands. */
export type PartitionIdentity = object;

export async function recogniseIn(
  sources: readonly { readonly id: string; readonly source: Source }[],
  identity: PartitionIdentity,
): Promise<[source: string, partition: string][]> {
  const found: [string, string][] = [];
  for (const { id, source } of sources) {
    const partition = await source.recognise?.(identity);
    if (partition !== undefined) found.push([id, partition]);
  }
  return found;
}
