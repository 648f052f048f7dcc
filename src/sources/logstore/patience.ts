import type { SourceContext } from '../../pipeline/source.ts';
import { backOffMs } from '../../platform/clock.ts';
import { SlsError } from './project.ts';

/** A quota is met in the ordinary course of a backlog, so only this many failures in a row are trouble. */
const QUIET_FAILURES = 4;
/** With the back-off, about 13 seconds. */
const MOST_FAILURES_ONCE = 7;

/** The failures in a row of one kind of call, and what to do about them. */
export class Patience {
  readonly #part: string;
  readonly #context: SourceContext;
  #failures = 0;
  /** Only a run with `once` gives up. */
  hasGivenUp = false;

  constructor(part: string, context: SourceContext) {
    this.#part = part;
    this.#context = context;
  }

  /** Returns how long to wait before the next try. */
  fail(what: string, cause: unknown): number {
    const { once, readOnly, reportHealth } = this.#context;
    const isPassing = cause instanceof SlsError && cause.isPassing;
    this.#failures += 1;
    // Somebody is waiting for the answer of a command that only looks.
    const mostFailures = readOnly ? 3 : MOST_FAILURES_ONCE;
    this.hasGivenUp = once && (this.#failures >= mostFailures || (!isPassing && this.#failures > 1));
    if (!isPassing || this.hasGivenUp || this.#failures >= QUIET_FAILURES)
      reportHealth(this.#part, new Error(what, { cause }));
    // Shards that met a quota together should not come back together.
    return backOffMs(this.#failures) * (0.75 + Math.random() / 2);
  }

  succeed(): void {
    if (this.#failures > 0) this.#context.reportHealth(this.#part);
    this.#failures = 0;
  }
}
