import type { Config } from '../config/schema.ts';
import type { FailedRecord } from '../pipeline/appender.ts';
import { readSetAside } from '../delivery/set-aside.ts';
import { appendersNamed, inspectTopology } from './inspect.ts';

export interface Failures {
  readonly appender: string;
  readonly stateDir: string;
  /** Those that the appender could not deliver. `replay` offers them again. */
  readonly failed: readonly FailedRecord[];
  /** Those that a step of its flow failed on. They are kept as text, and are not masked. */
  readonly setAside: readonly FailedRecord[];
}

/** The latest failed records of the appenders that a target names, whether the service is running or not. */
export async function failuresOf(
  config: Config,
  target: string | undefined,
  most: number,
): Promise<Failures[]> {
  return appendersNamed(await inspectTopology(config), target).map(({ name, stateDir, definition }) => ({
    appender: name,
    stateDir,
    failed: definition.failures?.(stateDir, most) ?? [],
    setAside: readSetAside(stateDir, most),
  }));
}
