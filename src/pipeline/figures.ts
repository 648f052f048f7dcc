// What components tell `status`. The package's public types include these, so this file imports nothing.

type Fact = string | number | boolean | null;

/** What `status` and the console show of one kind of component: single facts, and tables as lists of rows. */
export type Details = Readonly<Record<string, Fact | readonly Readonly<Record<string, Fact>>[]>>;

/** How far one appender is behind in one partition. */
export interface Lag {
  readonly name: string;
  readonly bytes: number;
}

/** What one appender has been sent since the start or the last reload. */
export interface Throughput {
  bytesRead: number;
  bytesWritten: number;
  records: number;
}

/** How the latest request to retry failed records is going. Those that neither wait nor failed again are settled. */
export interface RetryOutcome {
  readonly offered: number;
  readonly waiting: number;
  readonly failedAgain: number;
}
