// Runs the service in the foreground: signals, progress and the exit code.
import { watchFile } from 'node:fs';
import type { Config } from '../config/schema.ts';
import { Serial } from '../platform/async.ts';
import type { Remote } from '../platform/rpc.ts';
import { formatSize } from '../platform/units.ts';
import type { DataApi } from '../service/data-thread.ts';
import type { ReplayRequest, Summary } from '../service/engine.ts';
import { Service } from '../service/service.ts';

export interface RunFlags {
  readonly once?: boolean | undefined;
  readonly quiet?: boolean | undefined;
  /** A file whose changes call for a reload. */
  readonly watch?: string | undefined;
  readonly replay?: ReplayRequest;
}

const WATCH_INTERVAL_MS = 500;
const PROGRESS_INTERVAL_MS = 200;

/** Signals stay caught: a terminal and the program that started us often each send one, and a stop has its own limit. */
function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => resolve());
  });
}

async function showProgress(service: Service): Promise<() => void> {
  const { SingleBar } = (await import('cli-progress')).default;
  const bar = new SingleBar({
    format: '{bar} {percentage}% | {read} read',
    clearOnComplete: true,
    linewrap: true,
  });
  const update = ({ bytesRead, bytesWaiting }: Summary): void => {
    bar.setTotal(Math.max(bytesRead + bytesWaiting, 1));
    bar.update(bytesRead, { read: formatSize(bytesRead) });
  };
  bar.start(1, 0, { read: formatSize(0) });
  const timer = setInterval(() => void service.summary().then(update, () => {}), PROGRESS_INTERVAL_MS);
  return () => {
    clearInterval(timer);
    bar.stop();
  };
}

function describe({ bytesRead, bytesWritten, bytesWaiting, rolls, isHealthy }: Summary): string {
  const done = `Read ${formatSize(bytesRead)} and wrote ${formatSize(bytesWritten)} in ${process.uptime().toFixed(1)} s, with ${rolls} ${rolls === 1 ? 'roll' : 'rolls'}.`;
  const left = bytesWaiting > 0 ? ` ${formatSize(bytesWaiting)} is left for the next run.` : '';
  return done + left + (isHealthy ? '' : ' Some parts failed: see above.');
}

export async function runService(
  dataThread: Remote<DataApi>,
  load: () => Promise<Config>,
  flags: RunFlags,
): Promise<number> {
  const { once = false, quiet = false, watch, replay } = flags;
  const stopAsked = stopSignal();
  // A signal during the start waits for it.
  const reloads = new Serial(() =>
    started.then(
      () => service.reload(load),
      () => {},
    ),
  );
  if (!once) process.on('SIGHUP', () => void reloads.run());
  if (watch !== undefined) watchFile(watch, { interval: WATCH_INTERVAL_MS }, () => void reloads.run());

  const service = new Service(dataThread);
  const started = load().then((config) =>
    service.start(config, { once, replay, logLevel: once || quiet ? 'warn' : 'info' }),
  );
  try {
    await started;
    const hideProgress = once && !quiet && process.stderr.isTTY ? await showProgress(service) : undefined;
    const hasFinished = await Promise.race([
      service.finished.then(() => true),
      stopAsked.then(() => false),
    ]).finally(hideProgress);
    const summary = await service.stop();
    if (once && !(quiet && summary.isHealthy)) console.error(describe(summary));
    return summary.isHealthy || !(hasFinished || once) ? 0 : 1;
  } finally {
    await service.close();
  }
}
