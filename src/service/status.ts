// The shape of `status --json`, which is a contract with its readers.
import type { Lag } from '../pipeline/source.ts';
import type { PlannedAppender, PlannedSource } from './blueprint.ts';
import type { ComponentHealth, Health } from './health.ts';

interface ComponentStatus {
  readonly name: string;
  readonly type: string;
  readonly description?: string | undefined;
  /** What is failing now or, if the service is stopped, what was. */
  readonly errors: readonly string[];
  readonly events: ComponentHealth['events'];
}

export interface SourceStatus extends ComponentStatus {
  /** Bytes that are known to have gone before they were forwarded. */
  readonly bytesLost: number;
}

export interface FileLag extends Lag {
  readonly source: string;
}

export interface AppenderStatus extends ComponentStatus {
  readonly lastRollAt: string | null;
  readonly lagBytes: number;
  readonly lag: readonly FileLag[];
}

export interface Status {
  readonly sources: readonly SourceStatus[];
  readonly appenders: readonly AppenderStatus[];
}

export interface ServiceStatus extends Status {
  readonly running: boolean;
  readonly pid?: number;
  /** Why the last reload was refused, if it was. */
  readonly reloadError?: string | undefined;
}

function componentStatus(
  { id, name, options }: PlannedSource | PlannedAppender,
  health: Health,
): ComponentStatus {
  const { events, troubles } = health.of(id);
  return {
    name,
    type: options.type,
    description: options.description,
    errors: Object.values(troubles),
    events,
  };
}

export function sourceStatus(source: PlannedSource, health: Health): SourceStatus {
  const status = componentStatus(source, health);
  return { ...status, bytesLost: status.events['bytes-lost']?.count ?? 0 };
}

export function appenderStatus(
  appender: PlannedAppender,
  health: Health,
  lag: readonly FileLag[],
): AppenderStatus {
  const status = componentStatus(appender, health);
  const lagBytes = lag.reduce((sum, { bytes }) => sum + bytes, 0);
  return { ...status, lastRollAt: status.events.rolled?.lastAt ?? null, lagBytes, lag };
}
