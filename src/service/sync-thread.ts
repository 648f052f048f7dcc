// The sync thread. It runs the sync tasks, so that their hashing, TLS and blocking writes never hold up a forwarder.
import { parentPort } from 'node:worker_threads';
import type { Config } from '../config/schema.ts';
import { Mutex } from '../platform/async.ts';
import { systemClock } from '../platform/clock.ts';
import { systemDisk } from '../storage/disk.ts';
import type { Event } from '../platform/events.ts';
import { serve } from '../platform/rpc.ts';
import type { RunReport } from '../sync/report.ts';
import type { Notice } from './data-thread.ts';
import type { TaskStatus } from './status.ts';
import { type TaskRequest, Tasks } from './tasks.ts';

const port = parentPort!;
const changes = new Mutex();
const log = (event: Event): void => port.postMessage({ events: [event] } satisfies Notice);
let tasks: Tasks | undefined;

const api = {
  configure: (config: Config, once: boolean): Promise<void> =>
    changes.run(() => {
      tasks ??= new Tasks({ disk: systemDisk, clock: systemClock, log, mode: once ? 'asked' : 'scheduled' });
      return tasks.configure(config);
    }),
  runAll: (): Promise<boolean> => tasks!.runAll(),
  async act(request: TaskRequest): Promise<RunReport | null> {
    await changes.run(() => Promise.resolve());
    return tasks!.act(request);
  },
  status: (): TaskStatus[] => tasks?.status() ?? [],
  stop: (): Promise<void> => changes.run(async () => tasks?.close()),
};

export type SyncApi = typeof api;

serve(port, api);
