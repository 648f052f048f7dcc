import { availableParallelism } from 'node:os';
import type { TableAppenderOptions } from './options.ts';

export interface Sizing {
  readonly workers: number;
  /** How many row groups each worker has under way, from its blocks until they are in a file. */
  readonly concurrency: number;
}

/** A flow takes about twice the work of a worker, and has the other cores. A remote write is worth working ahead of. */
export function sizingOf({
  autoSize,
  workers = 1,
  workerConcurrency = 1,
  account,
}: TableAppenderOptions): Sizing {
  if (!autoSize) return { workers, concurrency: workerConcurrency };
  return {
    workers: Math.min(Math.ceil(availableParallelism() / 3), 3),
    concurrency: account === undefined ? 2 : 3,
  };
}
