import type { Model } from '../../storage/journal.ts';

/** The sequence numbers above `from`, up to and including `to`. */
export interface Span {
  readonly from: number;
  readonly to: number;
}

/** A message that the stream was seen to hold. */
export interface SeenMessage {
  readonly seq: number;
  readonly timeMs: number;
}

/** One run of this source as a member of a group. */
export interface Session {
  readonly member: string;
  /** The machine, boot and folder. An earlier session with the same home is surely over, as we hold its lock. */
  readonly home: string;
}

export type SourceStateEntry =
  | { readonly epoch: number; readonly stream: string }
  | { readonly witness: SeenMessage }
  | { readonly filter: string; readonly quiet: Span }
  | { readonly track: string; readonly delivered: Span }
  | { readonly sessions: readonly Session[] };

/** Joins spans that touch, in order. */
export function joined(spans: readonly Span[]): Span[] {
  const result: Span[] = [];
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    const last = result.at(-1);
    if (last && from <= last.to) result[result.length - 1] = { from: last.from, to: Math.max(last.to, to) };
    else result.push({ from, to });
  }
  return result;
}

export class SourceState implements Model<SourceStateEntry> {
  /** Zero until the stream has been seen. */
  epoch = 0;
  stream = '';
  witness: SeenMessage = { seq: 0, timeMs: 0 };
  /** By partition, the latest span known to hold none of its messages. It tells an idle partition from a gap. */
  readonly quiet = new Map<string, Span>();
  /** By track, what this member has claimed and delivered, for `replay` and for appenders that are added later. */
  readonly delivered = new Map<string, Span[]>();
  /** Those that may have left claims. */
  sessions: readonly Session[] = [];

  apply(entry: SourceStateEntry): void {
    if ('epoch' in entry) {
      ({ epoch: this.epoch, stream: this.stream } = entry);
      this.witness = { seq: 0, timeMs: 0 };
      this.quiet.clear();
      this.delivered.clear();
    } else if ('witness' in entry) this.witness = entry.witness;
    else if ('quiet' in entry) this.quiet.set(entry.filter, entry.quiet);
    else if ('sessions' in entry) this.sessions = entry.sessions;
    else
      this.delivered.set(entry.track, joined([...(this.delivered.get(entry.track) ?? []), entry.delivered]));
  }

  snapshot(): SourceStateEntry[] {
    return [
      { epoch: this.epoch, stream: this.stream },
      { witness: this.witness },
      { sessions: this.sessions },
      ...[...this.quiet].map(([filter, quiet]) => ({ filter, quiet })),
      ...[...this.delivered].flatMap(([track, spans]) => spans.map((delivered) => ({ track, delivered }))),
    ];
  }

  /** What retention has removed cannot be sent again, so it need not be remembered. */
  forgetBefore(firstSeq: number): void {
    for (const [track, spans] of this.delivered) {
      const kept = spans.filter(({ to }) => to >= firstSeq);
      if (kept.length === 0) this.delivered.delete(track);
      else this.delivered.set(track, kept);
    }
  }
}
