import { type Mark, Progress } from '../../pipeline/progress.ts';
import type { Model } from '../../storage/journal.ts';

/** A publisher's last message in one partition. */
export interface Head {
  readonly seq: number;
  readonly round: string;
}

/** One attempt to publish one message to each of some partitions. */
export interface Round {
  /** Its number, and a random part that a copy of the state folder cannot guess. */
  readonly id: string;
  readonly partitions: readonly number[];
  /** Its messages come after this sequence number. */
  readonly horizon: number;
}

export type PublisherEntry =
  | { readonly publisher: string; readonly stream: string }
  | { readonly begin: Round }
  | {
      /** The round is over, and nothing of it can arrive any more. */
      readonly end?: string | undefined;
      readonly heads: readonly (readonly [partition: number, Head])[];
      readonly marks: readonly Mark[];
    }
  | { readonly examined: true }
  | { readonly rounds: number; readonly unfinished: readonly string[] };

/** A message of a round that failed can arrive late, from a server that was frozen. But not this many failures late. */
const MAX_UNFINISHED = 1000;

export const numberOf = (round: string): number => Number.parseInt(round, 10);

export class PublisherState implements Model<PublisherEntry> {
  /** The last token of its subjects. */
  publisher: string | undefined;
  stream = '';
  readonly progress = new Progress();
  readonly heads = new Map<number, Head>();
  rounds = 0;
  /** The rounds whose outcome is unknown. Only their messages can be ours without being heads. */
  unfinished: readonly string[] = [];
  /** The last of them, until a recovery has looked for it. */
  interrupted: Round | undefined;

  apply(entry: PublisherEntry): void {
    if ('publisher' in entry) {
      ({ publisher: this.publisher, stream: this.stream } = entry);
      this.heads.clear();
      this.unfinished = [];
      this.interrupted = undefined;
    } else if ('begin' in entry) {
      this.interrupted = entry.begin;
      this.rounds = numberOf(entry.begin.id);
      this.unfinished = [...this.unfinished.slice(-MAX_UNFINISHED), entry.begin.id];
    } else if ('heads' in entry) {
      for (const [partition, head] of entry.heads) this.heads.set(partition, head);
      this.progress.advance(entry.marks);
      if (entry.end === undefined) return;
      this.unfinished = this.unfinished.filter((id) => id !== entry.end);
      this.interrupted = undefined;
    } else if ('examined' in entry) this.interrupted = undefined;
    else ({ rounds: this.rounds, unfinished: this.unfinished } = entry);
  }

  snapshot(): PublisherEntry[] {
    const { publisher, stream, rounds, unfinished, interrupted } = this;
    return [
      ...(publisher === undefined ? [] : [{ publisher, stream }]),
      ...(interrupted ? [{ begin: interrupted }] : []),
      { rounds, unfinished },
      { heads: [...this.heads], marks: this.progress.marks() },
    ];
  }
}
