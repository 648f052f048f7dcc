// The one judgement of health, which `status --check`, `/healthz` and the console all show.
import { formatSize } from '../platform/units.ts';
import type { ComponentStatus, ServiceStatus } from './status.ts';

/** A sentence for each thing that is failing, and for each appender that is further behind than `maxLagBytes`. */
export function problemsOf(
  { tasks, sources, appenders, reloadError }: ServiceStatus,
  maxLagBytes = Infinity,
): string[] {
  const failing = Object.entries({
    Task: tasks.filter(({ enabled }) => enabled),
    Source: sources,
    Appender: appenders,
  }).flatMap(([kind, all]) =>
    all.flatMap(({ name, errors }: ComponentStatus) => errors.map((error) => `${kind} ${name}: ${error}`)),
  );
  const behind = appenders.flatMap(({ name, lagBytes, details }) =>
    Object.entries({ Appender: lagBytes, 'The upload of': Number(details?.['uploadLagBytes'] ?? 0) })
      .filter(([, bytes]) => bytes > maxLagBytes)
      .map(([what, bytes]) => `${what} ${name} is ${formatSize(bytes)} behind`),
  );
  return [
    ...(reloadError === undefined ? [] : [`The last reload was refused: ${reloadError}`]),
    ...failing,
    ...behind,
  ];
}
