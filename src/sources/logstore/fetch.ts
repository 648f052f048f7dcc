import type { SourceContext } from '../../pipeline/source.ts';
import type { Cancel } from '../../platform/clock.ts';
import { type JsonLines, jsonLinesOf } from './json-lines.ts';
import type { Cursor } from './logstore.ts';
import { Patience } from './patience.ts';
import type { Expiry } from './retention.ts';
import type { Pulled, Shard } from './shards.ts';

/** Gets what follows one cursor, trying until it has it. */
export class Fetch {
  readonly from: Cursor;
  /** By the clock's `elapsed`. */
  readonly begunAt: number;
  state: 'calling' | 'resting' | 'ready' | 'abandoned' = 'calling';
  readonly #shard: Shard;
  readonly #context: SourceContext;
  readonly #patience: Patience;
  readonly #onChange: () => void;
  #answer: Pulled | undefined;
  #cancelRest: Cancel | undefined;

  constructor(shard: Shard, from: Cursor, wantedBytes: number, context: SourceContext, onChange: () => void) {
    this.from = from;
    this.begunAt = context.clock.elapsed();
    this.#shard = shard;
    this.#context = context;
    this.#patience = new Patience(`shard ${shard.id}`, context);
    this.#onChange = onChange;
    void this.#call(wantedBytes);
  }

  /** Call it when `ready`. It gives nothing for an answer that cannot be read, which is then asked for again. */
  take(block: Buffer): (JsonLines & { to: Cursor; end: Cursor }) | Expiry | undefined {
    const answer = this.#answer!;
    try {
      const taken =
        'begin' in answer ? answer : { ...jsonLinesOf(answer.bytes, block), to: answer.to, end: answer.end };
      this.#patience.succeed();
      return taken;
    } catch (error) {
      this.#fail(error);
      return undefined;
    }
  }

  abandon(): void {
    this.state = 'abandoned';
    this.#cancelRest?.();
  }

  /** For a fetch that is no longer needed, so that its failures no longer matter. */
  dismiss(): void {
    this.abandon();
    this.#patience.succeed();
  }

  async #call(wantedBytes: number): Promise<void> {
    this.state = 'calling';
    try {
      this.#answer = await this.#shard.pull(this.from, wantedBytes);
      if (this.state === 'calling') this.state = 'ready';
    } catch (error) {
      if (this.state === 'calling') this.#fail(error);
    }
    this.#onChange();
  }

  #fail(error: unknown): void {
    const restMs = this.#patience.fail(`Cannot read the shard ${this.#shard.partition}`, error);
    this.state = this.#patience.hasGivenUp ? 'abandoned' : 'resting';
    // The answer may have been too large, so a failure is followed by the smallest pull.
    if (this.state === 'resting')
      this.#cancelRest = this.#context.clock.after(restMs, () => void this.#call(0));
  }
}
