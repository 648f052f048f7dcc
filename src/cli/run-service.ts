// Runs the service in the foreground: signals, progress and the exit code.
import { watchFile } from 'node:fs';
import type { Config } from '../config/schema.ts';
import { type RunningConsole, startConsole } from '../console/index.ts';
import { Serial } from '../platform/async.ts';
import type { Remote } from '../platform/rpc.ts';
import { counted, formatSize } from '../platform/units.ts';
import type { DataApi } from '../service/data-thread.ts';
import type { ReplayRequest } from '../service/replay.ts';
import { Service } from '../service/service.ts';
import type { Summary } from '../service/status.ts';
import { showProgress } from './progress.ts';

export interface RunFlags {
  readonly once?: boolean | undefined;
  readonly quiet?: boolean | undefined;
  /** The file that the configuration is read from, if it is. */
  readonly file?: string;
  readonly watchConfig?: boolean | undefined;
  readonly replay?: ReplayRequest;
}

const WATCH_INTERVAL_MS = 500;

/** Signals stay caught: a terminal and the program that started us often each send one, and a stop has its own limit. */
function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => resolve());
  });
}

function describe({ bytesRead, bytesWritten, bytesWaiting, rolls, isHealthy }: Summary): string {
  const done = `Read ${formatSize(bytesRead)} and wrote ${formatSize(bytesWritten)} in ${process.uptime().toFixed(1)} s, with ${counted(rolls, 'roll')}.`;
  const left = bytesWaiting > 0 ? ` ${formatSize(bytesWaiting)} is left for the next run.` : '';
  return done + left + (isHealthy ? '' : ' Some parts failed: see above.');
}

/** A token goes only to a terminal, since anything else may keep it; and one that the user chose, not even there. */
function offerSignIn({ signInUrl }: RunningConsole, { console: options }: Config): void {
  if (signInUrl && options?.token === undefined && process.stderr.isTTY)
    console.error(`\nThis link signs in to the console:\n\n  ${signInUrl}\n`);
}

export async function runService(
  dataThread: Remote<DataApi>,
  load: () => Promise<Config>,
  flags: RunFlags,
): Promise<number> {
  const { once = false, quiet = false, file, watchConfig, replay } = flags;
  const stopAsked = stopSignal();
  const service = new Service(dataThread);
  let served: RunningConsole | undefined;

  async function start(): Promise<void> {
    await service.start(await load(), { once, replay, logLevel: once || quiet ? 'warn' : 'info' });
    if (once) return;
    served = await startConsole(service, { load, file }).catch(async (error: unknown) => {
      await service.stop();
      throw error;
    });
    offerSignIn(served, service.config);
  }

  // A signal during the start waits for it.
  const reloads = new Serial(async () => {
    await started.then(
      () => served?.reload() ?? service.reload(load),
      () => {},
    );
  });
  if (!once) process.on('SIGHUP', () => void reloads.run());
  if (watchConfig && file !== undefined)
    watchFile(file, { interval: WATCH_INTERVAL_MS }, () => void reloads.run());

  const started = start();
  try {
    await started;
    const progress = async (): Promise<{ done: number; total: number }> => {
      const { bytesRead, bytesWaiting } = await service.summary();
      return { done: bytesRead, total: bytesRead + bytesWaiting };
    };
    const hideProgress = once && !quiet ? await showProgress(progress) : undefined;
    const hasFinished = await Promise.race([
      service.finished.then(() => true),
      stopAsked.then(() => false),
    ]).finally(hideProgress);
    served?.close();
    const summary = await service.stop();
    if (once && !(quiet && summary.isHealthy)) console.error(describe(summary));
    return summary.isHealthy || !(hasFinished || once) ? 0 : 1;
  } finally {
    served?.close();
    await service.close();
  }
}
