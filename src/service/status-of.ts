import type { Details, Throughput } from '../pipeline/figures.ts';
import type { PlannedAppender, PlannedSource, PlannedTask } from './topology.ts';
import type { Health } from './health.ts';
import type { AppenderStatus, ComponentStatus, FileLag, SourceStatus } from './status.ts';

export function componentStatus(
  { id, name, options }: PlannedTask | PlannedSource | PlannedAppender,
  health: Health,
  details: Details | undefined,
): ComponentStatus {
  const { events, troubles } = health.of(id);
  return {
    name,
    type: options.type,
    description: options.description,
    errors: Object.values(troubles),
    events,
    details,
  };
}

export function sourceStatus(
  source: PlannedSource,
  health: Health,
  details: Details | undefined,
): SourceStatus {
  const status = componentStatus(source, health, details);
  return { ...status, bytesLost: status.events['bytes-lost']?.count ?? 0 };
}

export function appenderStatus(
  appender: PlannedAppender,
  health: Health,
  lag: readonly FileLag[],
  totals?: Throughput,
): AppenderStatus {
  const status = componentStatus(appender, health, appender.definition.details?.(appender.stateDir));
  const lagBytes = lag.reduce((sum, { bytes }) => sum + bytes, 0);
  return { ...status, lastRollAt: status.events.rolled?.lastAt ?? null, lagBytes, lag, totals };
}
