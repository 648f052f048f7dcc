import { createContext, Script, type Context } from 'node:vm';

export class DeadlineExceeded extends Error {
  override readonly name = 'DeadlineExceeded';
}

let runner: { script: Script; context: Context } | undefined;
let pending: (() => void) | undefined;

/**
 * Runs synchronous work, and stops it after `ms` of wall time, even inside a regex. No `catch` or `finally` of the
 * work runs then. A paused or starved process also runs out of time, so one miss proves nothing about the work.
 * Each call starts a watchdog thread: guard a batch, not a record.
 */
export function withDeadline<T>(ms: number, work: () => T): T {
  runner ??= { script: new Script('run()'), context: createContext({ run: () => pending?.() }) };
  let finished: { result: T } | undefined;
  pending = () => void (finished = { result: work() });
  try {
    runner.script.runInContext(runner.context, { timeout: Math.max(1, Math.ceil(ms)), displayErrors: false });
  } catch (error) {
    if (!isTimeout(error)) throw error;
  } finally {
    pending = undefined;
  }
  if (finished === undefined) throw new DeadlineExceeded(`still running after ${ms} ms`);
  return finished.result;
}

/** The timeout error is made in the script's own context, so it is no instance of our `Error`. */
function isTimeout(error: unknown): boolean {
  return Reflect.get(Object(error), 'code') === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
}
