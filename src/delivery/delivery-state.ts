import type { Model } from '../storage/journal.ts';
import type { Provenance } from '../pipeline/appender.ts';
import { type Mark, Progress } from '../pipeline/progress.ts';

/** The first records of a batch. They are the same ones only if it renders to the same bytes. */
export interface BatchPrefix {
  readonly count: number;
  readonly checksum: number;
}

export type DeliveryEvent =
  | { readonly sending: Provenance }
  | { readonly offered: BatchPrefix }
  | { readonly bootId: string | null }
  | { readonly marks: Mark[]; readonly settled: number; readonly part?: BatchPrefix | undefined };

const NOTHING: BatchPrefix = { count: 0, checksum: 0 };

/** What an at-least-once appender has delivered, and what it may have. */
export class DeliveryState implements Model<DeliveryEvent> {
  readonly progress = new Progress();
  /** The batches handed to the sink since the last commit, if it wants exact repeats. */
  readonly unsettled: Provenance[] = [];
  /** What is delivered of the first of them. */
  part: BatchPrefix | undefined;
  /** How far into the last of them the sink has begun. This changes too often to be synced. */
  offered = NOTHING;
  /** Only during this boot is `offered` sure to be up to date. Null after a clean stop, when it always is. */
  bootId: string | null = null;

  apply(entry: DeliveryEvent): void {
    if ('offered' in entry) this.offered = entry.offered;
    else if ('bootId' in entry) this.bootId = entry.bootId;
    else if ('sending' in entry) {
      this.unsettled.push(entry.sending);
      this.offered = NOTHING;
    } else {
      this.progress.advance(entry.marks);
      this.unsettled.splice(0, entry.settled);
      this.part = entry.part;
    }
  }

  snapshot(): DeliveryEvent[] {
    return [
      { marks: this.progress.marks(), settled: 0, part: this.part },
      ...this.unsettled.map((sending) => ({ sending })),
      { offered: this.offered },
      { bootId: this.bootId },
    ];
  }
}
