// Looks at state and sources without changing either, whether a service is running or not.
import type { Config } from '../config/schema.ts';
import type { SourceContext } from '../pipeline/source.ts';
import { systemClock } from '../platform/clock.ts';
import { systemDisk } from '../platform/disk.ts';
import { describeError, UsageError } from '../platform/errors.ts';
import { type Blueprint, blueprintOf, type PlannedAppender } from './blueprint.ts';
import { Health } from './health.ts';
import { appenderStatus, type FileLag, sourceStatus, type Status } from './status.ts';

const LOOKING = { disk: systemDisk, readOnly: true, report: (): void => {} };

export function inspectBlueprint(config: Config): Promise<Blueprint> {
  return blueprintOf(config, LOOKING);
}

export function lookingContext(
  config: Config,
  name: string,
  stateDir: string,
  { isOwnFile }: Blueprint,
): SourceContext {
  return {
    ...LOOKING,
    name,
    stateDir,
    isOwnFile,
    clock: systemClock,
    baseDir: config.baseDir,
    once: true,
    trouble: () => {},
  };
}

/** The enabled appenders that `FORWARDER` or `FORWARDER/APPENDER` names; with no target, all of them. */
export function appendersNamed({ appenders }: Blueprint, target: string | undefined): PlannedAppender[] {
  const named = appenders.filter(
    ({ name, forwarderName }) => target === undefined || target === name || target === forwarderName,
  );
  if (named.length > 0 || target === undefined) return named;
  const known = appenders.map(({ name }) => name).join(', ');
  throw new UsageError(
    `"${target}" is not an enabled forwarder or appender. There ${known ? `are: ${known}` : 'are none'}.`,
  );
}

/** The status of a service that is stopped: lag as it is now, and the rest as the last run left it. */
export async function inspectStatus(config: Config): Promise<Status> {
  const blueprint = await inspectBlueprint(config);
  const health = new Health(config.stateDir, systemDisk, systemClock, () => {});
  const appenders = blueprint.appenders.map((appender) => ({
    appender,
    progress: appender.definition.savedProgress(appender.stateDir),
    lag: [] as FileLag[],
  }));
  for (const { id, name, stateDir, definition } of blueprint.sources) {
    const trouble = (part: string, error?: unknown): void => {
      if (error === undefined) delete health.of(id).troubles[part];
      else health.of(id).troubles[part] = describeError(error);
    };
    const source = definition.create({ ...lookingContext(config, name, stateDir, blueprint), trouble });
    const reader = source.reader(() => {});
    await source.start();
    for (const each of appenders.filter(({ appender }) => appender.forwarder.sources.includes(name))) {
      reader.seek(each.progress.of(id));
      each.lag = [...each.lag, ...reader.lag().map((lag) => ({ source: name, ...lag }))];
    }
    await source.close();
  }
  return {
    sources: blueprint.sources.map((source) => sourceStatus(source, health)),
    appenders: appenders.map(({ appender, lag }) => appenderStatus(appender, health, lag)),
  };
}
