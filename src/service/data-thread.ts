// The data thread. It owns the sources, appenders and journals, whose reads and writes block.
import { parentPort } from 'node:worker_threads';
import type { Config } from '../config/schema.ts';
import { Mutex } from '../platform/async.ts';
import { systemClock } from '../platform/clock.ts';
import { systemDisk } from '../storage/disk.ts';
import type { Event } from '../platform/events.ts';
import type { Unlock } from '../storage/lock.ts';
import { serve } from '../platform/rpc.ts';
import type { Environment } from './pipeline-builder.ts';
import { Engine } from './engine.ts';
import type { ReplayRequest } from './replay.ts';
import { claimStateFolder } from './state-folder.ts';
import type { Status, Summary } from './status.ts';

/** What this thread says unasked. */
export type Notice = { readonly events: readonly Event[] } | { readonly finished: true };

const port = parentPort!;
const changes = new Mutex();
let events: Event[] = [];
let current: { engine: Engine; config: Config; environment: Environment };
/** The engine whose end would be the end of the service. One that is being stopped or replaced is not. */
let awaited: Engine | undefined;
let unclaim: Unlock | undefined;

function flush(): void {
  if (events.length > 0) port.postMessage({ events } satisfies Notice);
  events = [];
}

function log(event: Event): void {
  if (events.push(event) === 1) setImmediate(flush);
}

async function runUntilEnd(): Promise<void> {
  const { engine, environment } = current;
  awaited = engine;
  await engine.run();
  // A service with nothing to forward stays, since a reload may give it work.
  if (awaited === engine && (environment.once || !engine.isIdle))
    port.postMessage({ finished: true } satisfies Notice);
}

/** Says which appenders will do anything but continue. */
async function logPlan(config: Config): Promise<void> {
  const { newsOf } = await import('./plan.ts');
  for (const { name, isNews, sentences } of await newsOf(config))
    if (isNews) log({ component: name, name: 'planned', message: sentences.join(' '), count: 1 });
}

const api = {
  claim: (stateDir: string): void => void (unclaim = claimStateFolder(stateDir)),
  unclaim: (): void => unclaim?.(),

  /** Recovers, and starts forwarding. */
  open: (config: Config, once: boolean, replay: ReplayRequest | undefined): Promise<void> =>
    changes.run(async () => {
      const environment = { disk: systemDisk, clock: systemClock, log, once };
      // A replay adds to the output, so it is no start that `append: false` should empty it for.
      const engine = await Engine.open(config, environment, replay ? 'reopen' : 'start').finally(flush);
      current = { config, environment, engine };
      try {
        if (replay) await current.engine.replay(replay);
      } catch (error) {
        await current.engine.stop('reload');
        throw error;
      }
      void runUntilEnd();
    }),

  /** If the new configuration cannot be opened, the old one is opened again and the error is thrown. */
  reload: (config: Config): Promise<void> =>
    changes.run(async () => {
      const { environment, engine: earlier } = current;
      awaited = undefined;
      await current.engine.stop('reload');
      try {
        await logPlan(config);
        current = { config, environment, engine: await Engine.open(config, environment, 'reopen') };
      } catch (error) {
        current.engine = await Engine.open(current.config, environment, 'reopen').catch((cause: unknown) => {
          process.nextTick(() => {
            throw new Error('The last good configuration could not be opened again', { cause });
          });
          throw error;
        });
        throw error;
      } finally {
        current.engine.succeed(earlier);
        void runUntilEnd();
      }
    }),

  stop: (): Promise<Summary> =>
    changes.run(async () => {
      awaited = undefined;
      await current.engine.stop('stop');
      flush();
      return current.engine.summary();
    }),

  replay: (request: ReplayRequest): Promise<Record<string, number>> =>
    changes.run(() => current.engine.replay(request)),
  status: (): Status => current.engine.status(),
  summary: (): Summary => current.engine.summary(),
};

export type DataApi = typeof api;

serve(port, api);
