import type { Clock } from '../platform/clock.ts';
import type { StatePlace } from '../platform/journal.ts';

/** What the service gives every source and appender. */
export interface ComponentContext extends StatePlace {
  readonly name: string;
  readonly clock: Clock;
  /** Where relative paths start. */
  readonly baseDir: string;
  /** Says what is wrong with a part of the component that it keeps retrying, or, with no error, that it works again. */
  readonly trouble: (part: string, error?: unknown) => void;
}
