// Looks at state and sources without changing either, whether a service is running or not.
import type { Config } from '../config/schema.ts';
import type { SourceContext } from '../pipeline/source.ts';
import { systemClock } from '../platform/clock.ts';
import { systemDisk } from '../storage/disk.ts';
import { UsageError } from '../platform/errors.ts';
import type { TaskContext } from '../sync/task.ts';
import { type Topology, topologyOf, type PlannedAppender } from './topology.ts';

const LOOKING = { disk: systemDisk, readOnly: true, report: (): void => {} };

export function inspectTopology(config: Config): Promise<Topology> {
  return topologyOf(config, LOOKING);
}

/** It suits every kind of component. */
export function lookingContext(
  config: Config,
  { name, stateDir }: { name: string; stateDir: string },
  { isOwnFile, taskStateDir }: Topology,
): SourceContext & TaskContext {
  return {
    ...LOOKING,
    name,
    stateDir,
    isOwnFile,
    taskStateDir,
    timeZone: config.timeZone,
    forwarded: () => forwardedOf(config, name),
    mail: () => Promise.resolve(),
    clock: systemClock,
    baseDir: config.baseDir,
    once: true,
    reportHealth: () => {},
  };
}

/** The saved positions of each appender that reads a task, even of one that is switched off for now. */
export async function forwardedOf(config: Config, task: string): ReturnType<TaskContext['forwarded']> {
  const allOn = <T extends object>(
    named: Record<string, T>,
    inside?: (each: T) => Partial<T>,
  ): Record<string, T> =>
    Object.fromEntries(
      Object.entries(named).map(([name, each]) => [name, { ...each, ...inside?.(each), enabled: true }]),
    );
  const { sources, appenders } = await inspectTopology({
    ...config,
    sources: allOn(config.sources),
    forwarders: allOn(config.forwarders, (forwarder) => ({ appenders: allOn(forwarder.appenders) })),
  });
  return sources
    .filter(({ options }) => options.type === 'sync' && options.task === task)
    .flatMap(({ id, name }) =>
      appenders
        .filter(({ forwarder }) => forwarder.sources.includes(name))
        .map(({ definition, stateDir }) => definition.savedProgress(stateDir).of(id)),
    );
}

/** The enabled appenders that `FORWARDER` or `FORWARDER/APPENDER` names; with no target, all of them. */
export function appendersNamed({ appenders }: Topology, target: string | undefined): PlannedAppender[] {
  const named = appenders.filter(
    ({ name, forwarderName }) => target === undefined || target === name || target === forwarderName,
  );
  if (named.length > 0 || target === undefined) return named;
  const known = appenders.map(({ name }) => name).join(', ');
  throw new UsageError(
    `"${target}" is not an enabled forwarder or appender. There ${known ? `are: ${known}` : 'are none'}.`,
  );
}
