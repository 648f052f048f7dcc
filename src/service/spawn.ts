import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { builtFile } from '../platform/built.ts';
import { Remote } from '../platform/rpc.ts';
import type { DataApi } from './data-thread.ts';
import type { SyncApi } from './sync-thread.ts';

/** Call this first: the thread then loads on another core while this one reads the configuration. */
export function spawnDataThread(): Remote<DataApi> {
  // Node reads this when its thread pool is first used. Compression, reading ahead and syncs all share that pool.
  process.env.UV_THREADPOOL_SIZE ??= String(Math.min(2 * availableParallelism() + 4, 32));
  // Batches are buffers, so little is allocated, and a small nursery keeps the process small.
  return new Remote(
    new Worker(builtFile('data-thread.cjs'), { resourceLimits: { maxYoungGenerationSizeMb: 8 } }),
  );
}

export function spawnSyncThread(): Remote<SyncApi> {
  return new Remote(new Worker(builtFile('sync-thread.cjs')));
}
