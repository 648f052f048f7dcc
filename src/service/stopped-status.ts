import type { Config } from '../config/schema.ts';
import { systemClock } from '../platform/clock.ts';
import { systemDisk } from '../storage/disk.ts';
import { describeError } from '../platform/errors.ts';
import { Health } from './health.ts';
import { inspectTopology, lookingContext } from './inspect.ts';
import { appenderStatus, sourceStatus } from './status-of.ts';
import type { FileLag, ServiceStatus, SourceStatus } from './status.ts';
import { Tasks } from './tasks.ts';

/** The status of a service that is stopped: lag as it is now, and the rest as the last run left it. */
export async function stoppedStatus(config: Config): Promise<ServiceStatus> {
  const topology = await inspectTopology(config);
  const health = new Health(
    { stateDir: config.stateDir, disk: systemDisk, readOnly: true },
    systemClock,
    () => {},
  );
  const appenders = topology.appenders.map((appender) => ({
    appender,
    progress: appender.definition.savedProgress(appender.stateDir),
    lag: [] as FileLag[],
  }));
  const sources: SourceStatus[] = [];
  for (const planned of topology.sources) {
    const { id, name, definition } = planned;
    const reportHealth = (part: string, error?: unknown): void => {
      if (error === undefined) delete health.of(id).troubles[part];
      else health.of(id).troubles[part] = describeError(error);
    };
    const source = definition.create({ ...lookingContext(config, planned, topology), reportHealth });
    const reader = source.reader(() => {});
    try {
      await source.start();
      for (const each of appenders.filter(({ appender }) => appender.forwarder.sources.includes(name))) {
        reader.seek(each.progress.of(id));
        each.lag = [...each.lag, ...reader.lag().map((lag) => ({ source: name, ...lag }))];
      }
    } catch (error) {
      reportHealth('start', error);
    }
    sources.push(sourceStatus(planned, health, source.details?.()));
    await source.close();
  }
  const tasks = new Tasks({ disk: systemDisk, clock: systemClock, log: () => {}, mode: 'looking' });
  await tasks.configure(config);
  const taskStatus = tasks.status();
  await tasks.close();
  return {
    running: false,
    tasks: taskStatus,
    sources,
    appenders: appenders.map(({ appender, lag }) => appenderStatus(appender, health, lag)),
  };
}
