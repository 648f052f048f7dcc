import type { Delivery } from '../../pipeline/appender.ts';
import type { Position, Records } from '../../pipeline/batch.ts';
import type { ComponentContext } from '../../pipeline/component.ts';
import type { StoredRecord } from '../../pipeline/failures.ts';
import { Progress } from '../../pipeline/progress.ts';
import { counted } from '../../platform/units.ts';
import type { FailureCollection } from './collection.ts';
import { digestOf, type FailureFile, readFailures } from './files.ts';

/** Saved with a staged record. An appender that opens at one of these positions will read its batch again. */
interface BatchPlace {
  readonly source: string;
  readonly partition: string;
  /** Null is the start of the partition. The list goes back only to the last batch that staged records too. */
  readonly after: readonly (Position | null)[];
}

interface UncommittedBatch {
  readonly to: Position;
  readonly files: readonly FailureFile[];
}

type IsKnown = (source: string, partition: string) => boolean;

/** One record of a batch, as its source gave it. */
export function storedRecordAt(
  records: Records,
  index: number,
  message: string,
  arrivalMs: number,
): StoredRecord {
  const { origin, details, objectTimes, itemField, header } = records;
  const timestamp = objectTimes?.[index] ?? details?.[index]?.timestamp ?? arrivalMs;
  return {
    message,
    ...details?.[index],
    timestamp,
    origin,
    isObject: objectTimes && true,
    itemField,
    header,
  };
}

/**
 * Saves the records that a flow sets aside, each once. They are staged before their batch goes to the appender, and
 * confirmed when the appender has committed that batch. One is made for each opening of the appender.
 */
export class SetAsideRecords {
  readonly #collection: FailureCollection;
  readonly #context: ComponentContext;
  readonly #isKnown: IsKnown;
  /** By source and partition, oldest first. */
  readonly #uncommitted = new Map<string, UncommittedBatch[]>();
  #committed = new Progress();

  constructor(collection: FailureCollection, context: ComponentContext, isKnown: IsKnown) {
    this.#collection = collection;
    this.#context = context;
    this.#isKnown = isKnown;
  }

  /** Recovery sends a batch without `add`. Its records are usually staged already, unless the flow has changed. */
  async addRebuilt(delivery: Delivery): Promise<void> {
    const { staged, confirmed } = this.#collection;
    const key = digestOf(`${keyOf(delivery)} 0`);
    if (!staged.get(key) && !confirmed.get(key)) await this.#stage(delivery, [delivery.provenance.from]);
  }

  /** Decides on what an earlier opening left staged, by the positions at which the appender has opened. */
  async recover(progress: Progress): Promise<void> {
    const { staged } = this.#collection;
    this.#committed = new Progress(progress.marks());
    const rereadPartitions = new Set<string>();
    for (const file of staged.files()) {
      const { batch } = (readFailures(staged.pathOf(file))[0] ?? {}) as { batch?: BatchPlace };
      const name = `${batch?.source} ${batch?.partition}`;
      const isReread =
        batch?.after.includes(progress.of(batch.source).get(batch.partition) ?? null) &&
        this.#isKnown(batch.source, batch.partition);
      if (isReread) rereadPartitions.add(name);
      if (rereadPartitions.has(name)) staged.remove(file);
      else this.#confirm([file]);
    }
    await staged.sync();
  }

  async add(delivery: Delivery): Promise<void> {
    const { source, partition, to } = delivery.provenance;
    const batches = this.#uncommitted.getOrInsertComputed(`${source} ${partition}`, () => []);
    let files: FailureFile[] = [];
    if (delivery.rendered.setAside) {
      const previous = batches.findLastIndex((batch) => batch.files.length > 0);
      const after: (Position | null)[] = batches.slice(Math.max(previous, 0)).map((batch) => batch.to);
      if (previous < 0) after.push(this.#committed.of(source).get(partition) ?? null);
      files = await this.#stage(delivery, after);
    }
    batches.push({ to, files });
  }

  commit(reached: Progress): void {
    const marks = reached.marks();
    for (const [source, partition, position] of marks) {
      const batches = this.#uncommitted.get(`${source} ${partition}`) ?? [];
      const done = batches.splice(0, batches.findIndex(({ to }) => to === position) + 1);
      this.#confirm(done.flatMap(({ files }) => files));
    }
    this.#committed.advance(marks);
    this.#committed.sweep((source, partition) => {
      const isKnown = this.#isKnown(source, partition);
      if (!isKnown && this.#uncommitted.get(`${source} ${partition}`)?.length === 0)
        this.#uncommitted.delete(`${source} ${partition}`);
      return isKnown;
    });
  }

  #stage(delivery: Delivery, after: BatchPlace['after']): Promise<FailureFile[]> {
    const { source, partition, arrivalMs } = delivery.provenance;
    const failures = (delivery.rendered.setAside ?? []).map(({ index, message, reason }, nth) => ({
      reason,
      record: storedRecordAt(delivery.records, index, message, arrivalMs),
      // Only the batch's first file needs this to be found, but each file must say which partition it belongs to.
      batch: { source, partition, after: nth === 0 ? after : [] } satisfies BatchPlace,
    }));
    return this.#collection.stage(keyOf(delivery), failures);
  }

  /** A step's error can quote a record that is not yet masked, so the report gives no reason. */
  #confirm(files: readonly FailureFile[]): void {
    if (files.length === 0) return;
    const { report, name } = this.#context;
    this.#collection.confirm(files);
    const count = files.reduce((sum, file) => sum + file.count, 0);
    report(
      'set-aside',
      `A step failed or ran too long on ${counted(count, 'record')}, now set aside with the reasons in ${this.#collection.confirmed.pathOf(files[0]!)}. Correct the flow, and run \`skidway replay ${name}\`.`,
      count,
    );
  }
}

function keyOf({ provenance: { source, partition, from, to, arrivalMs } }: Delivery): string {
  return JSON.stringify([source, partition, from, to, arrivalMs]);
}
