import { randomUUID } from 'node:crypto';
import type { Notifier } from '../notifications/notifier.ts';
import type { Clock } from '../platform/clock.ts';
import { describeError } from '../platform/errors.ts';
import type { Failure, RunRecord } from './report.ts';
import type { Action, Force, Run, Subject } from './task.ts';

export type RunPlan = Pick<RunRecord, 'kind' | 'cause' | 'dryRun' | 'forced'>;

/** Who hears of a run. A dry run and a verification have only their caller. */
export interface Audience {
  readonly notifier: Notifier;
  /** Whether a failure of this subject counts towards an alert now. */
  readonly isNews: (key: string) => boolean;
  readonly recovered: (key: string) => void;
  readonly metric: (event: 'start' | 'end', fields: Record<string, string | number>) => void;
  readonly failuresChanged: () => void;
}

const MOST_FAILURES_KEPT = 20;
const MOST_ACTIONS_KEPT = 100_000;

const keyOf = ({ node, path }: Subject): string => JSON.stringify([node, path]);

/** Keeps count of one run for the task that does it. */
export class Tally implements Run {
  readonly id = randomUUID();
  readonly dryRun: boolean;
  readonly signal: AbortSignal;
  /** The plan of a dry run, or what a verification found wrong. */
  readonly actions: Action[] = [];
  force: Force | undefined;
  readonly #plan: RunPlan;
  readonly #clock: Clock;
  readonly #audience: Audience | undefined;
  readonly #began: { readonly now: number; readonly elapsed: number };
  readonly #sums = { expectedFiles: 0, expectedBytes: 0, bytes: 0, wireBytes: 0 };
  readonly #counts: RunRecord['counts'] = {};
  readonly #failures = new Map<string, Failure>();

  constructor(plan: RunPlan, signal: AbortSignal, clock: Clock, audience: Audience | undefined) {
    this.dryRun = plan.dryRun;
    this.signal = signal;
    this.#plan = plan;
    this.#clock = clock;
    this.#audience = audience;
    this.#began = { now: clock.now(), elapsed: clock.elapsed() };
  }

  expect(files: number, bytes: number): void {
    this.#sums.expectedFiles += files;
    this.#sums.expectedBytes += bytes;
  }

  moved(bytes: number, wireBytes = 0): void {
    this.#sums.bytes += bytes;
    this.#sums.wireBytes += wireBytes;
  }

  did(action: Action): void {
    this.#counts[action.kind] = (this.#counts[action.kind] ?? 0) + 1;
    if (!this.#audience && action.kind !== 'verified' && this.actions.length < MOST_ACTIONS_KEPT)
      this.actions.push(action);
  }

  async notify(type: 'FILE_COMPLETED' | 'FILE_DELETE', { node, path }: Subject): Promise<void> {
    await this.#audience?.notifier.notify({ type, node, path });
  }

  /** With no side, it is the run as a whole that failed, which `TASK_FAILED` tells. */
  async failed(side: 'read' | 'write' | undefined, { node, path }: Subject, error: unknown): Promise<void> {
    if (this.signal.aborted) return;
    const key = keyOf({ node, path });
    const failure = { node, path, message: describeError(error) };
    this.#failures.set(key, failure);
    if (this.#plan.kind === 'follow') this.#audience?.failuresChanged();
    if (side && this.#audience?.isNews(key))
      await this.#audience.notifier.failed(key, {
        ...failure,
        type: side === 'read' ? 'FILE_READ_FAILURE' : 'FILE_WRITE_FAILURE',
      });
  }

  recovered(subject: Subject): void {
    if (!this.#failures.delete(keyOf(subject))) return;
    this.#audience?.recovered(keyOf(subject));
    this.#audience?.failuresChanged();
  }

  async measuring(node: { id: string; name: string }, work: () => Promise<void>): Promise<void> {
    const fields = { 'job.id': this.id, 'nodes.source.id': node.id, 'nodes.source.name': node.name };
    const began = this.#clock.elapsed();
    this.#audience?.metric('start', fields);
    try {
      await work();
    } finally {
      this.#audience?.metric('end', { ...fields, 'process.time': Math.round(this.#clock.elapsed() - began) });
    }
  }

  isFailing(key: string): boolean {
    return this.#failures.has(key);
  }

  /** What is failing, in a line. */
  problem(): string | undefined {
    const [first] = this.#failures.values();
    const more = this.#failures.size - 1;
    return first && describeFailure(first) + (more > 0 ? ` (and ${more} more)` : '');
  }

  record(hasEnded: boolean): RunRecord {
    const { mismatch, missing } = this.#counts;
    const hasFailed =
      this.#failures.size > 0 || (this.#plan.kind === 'verify' && (mismatch ?? missing) !== undefined);
    const isCutShort = this.signal.aborted && this.#plan.kind !== 'follow';
    const failures: Failure[] = [];
    for (const failure of this.#failures.values()) if (failures.push(failure) === MOST_FAILURES_KEPT) break;
    return {
      id: this.id,
      ...this.#plan,
      startedAt: new Date(this.#began.now).toISOString(),
      durationMs: Math.round(this.#clock.elapsed() - this.#began.elapsed),
      outcome: hasEnded ? (isCutShort ? 'stopped' : hasFailed ? 'failed' : 'ok') : 'running',
      ...this.#sums,
      counts: { ...this.#counts },
      failureCount: this.#failures.size,
      failures,
    };
  }
}

export function describeFailure({ node, path, message }: Failure): string {
  return [...[node, path].filter((part) => part && !message.includes(part)), message].join(': ');
}
