// The contract of a sync task. Schedules, history, progress, metric events and notifications are kept by its runner.
import type { ComponentContext, Definition, Details } from '../pipeline/component.ts';
import type { Position } from '../pipeline/batch.ts';
import type { Action, Force, Subject } from './report.ts';

export type { Action, Force, Subject };

/** One run, as the task sees it. */
export interface Run {
  /** A dry run reports its actions, and changes neither files nor state. */
  readonly dryRun: boolean;
  /** What `sync force` asked of this run. Only a stop or a crash leaves it for the next. */
  readonly force: Force | undefined;
  /** Aborts when the run must end soon, leaving what it has done in a state from which the next goes on. */
  readonly signal: AbortSignal;
  /** Adds to the work that the progress is measured against. */
  expect(files: number, bytes: number): void;
  /** Counts bytes as they are dealt with, and what they took on the network. */
  moved(bytes: number, wireBytes?: number): void;
  did(action: Action): void;
  /** Tells the task's notifications. It resolves once alerts that are not sent later have gone, and never fails. */
  notify(type: 'FILE_COMPLETED' | 'FILE_DELETE', subject: Subject): Promise<void>;
  /** The run counts as failed, and carries on. It resolves as `notify` does. */
  failed(side: 'read' | 'write', subject: Subject, error: unknown): Promise<void>;
  /** Takes back the failures of a subject. Only `follow` needs it: any other run starts with a clean sheet. */
  recovered(subject: Subject): void;
  /** Writes the start and end of one node's part of the run to the metric log. */
  measuring(node: { readonly id: string; readonly name: string }, work: () => Promise<void>): Promise<void>;
}

export interface TaskContext extends ComponentContext {
  readonly timeZone: string | undefined;
  /**
   * For each appender that is configured to read this task through a `sync` source, even one that is switched off:
   * the positions that it has saved. With no such appender the list is empty.
   */
  readonly forwarded: () => Promise<ReadonlyMap<string, Position>[]>;
  /** Sends a mail through the first `smtp` account. A failure is reported, not thrown. */
  readonly mail: (to: readonly string[], subject: string, text: string) => Promise<void>;
}

/** It runs on the sync thread, which it shares with other tasks. Calls never overlap. What one throws fails its run. */
export interface Task {
  run(run: Run): Promise<void>;
  /** Runs, and goes on keeping up with changes until the signal aborts. A task without it cannot be `continuous`. */
  follow?(run: Run): Promise<void>;
  /** Compares copies with their sources, reporting each as `verified`, `mismatch` or `missing`. It repairs nothing. */
  verify(run: Run): Promise<void>;
  /** It may be called at any time, and with `readOnly` on a task that never runs. */
  details?(): Details;
  close(): Promise<void>;
}

export interface TaskDefinition extends Definition<TaskContext> {
  readonly create: (context: TaskContext) => Task;
}
