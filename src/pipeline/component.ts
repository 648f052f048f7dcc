import type { Accounts } from '../remote/accounts/accounts.ts';
import type { Clock } from '../platform/clock.ts';
import type { StatePlace } from '../storage/journal.ts';

export type { Details } from './figures.ts';

/** What a component's definition may know of the configuration around it. */
export interface ConfigContext {
  /** Where relative paths start. */
  readonly baseDir: string;
  readonly timeZone?: string | undefined;
  readonly accounts: Accounts;
}

/** What the service gives every source, appender and sync task. */
export interface ComponentContext extends StatePlace {
  readonly name: string;
  readonly clock: Clock;
  /** Where relative paths start. */
  readonly baseDir: string;
  /** Says what is wrong with a part of the component that it keeps retrying, or, with no error, that it works again. */
  readonly reportHealth: (part: string, error?: unknown) => void;
}

/** What `check` hears from a component. */
export interface CheckReport {
  /** A sentence on what it will do. */
  readonly explain: (sentence: string) => void;
  /** What is wrong now, but could come right while the service runs. */
  readonly warn: (sentence: string) => void;
}

/** A source, appender or sync task as configured. Making one reads and writes nothing. */
export interface Definition<Context extends ComponentContext = ComponentContext> {
  /** What it reads or writes. A component with a new name and the same target is the same component. */
  readonly target: string;
  /** Whether, having kept its name, it carries on from another target. By default it does. */
  readonly continues?: (earlierTarget: string) => boolean;
  /** Explains it, and throws what would stop it from starting. It changes nothing and uses no network. */
  readonly check: (checkReport: CheckReport, context: Context) => void | Promise<void>;
  /** Reaches what it reads or writes, changing nothing, and says in a sentence what it found there. */
  readonly connect?: (context: Context) => Promise<string>;
}
