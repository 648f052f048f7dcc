import { EVENT_LEVELS, type EventName } from '../platform/events.ts';
import { formatSize } from '../platform/units.ts';
import { askStatus } from '../service/control.ts';
import type { AppenderStatus, ServiceStatus, SourceStatus } from '../service/status.ts';
import { type ConfigFlags, configOf, stateDirOf } from './configuration.ts';

const MOST_FILES_SHOWN = 10;

function healthLines({ errors, events }: SourceStatus | AppenderStatus): string[] {
  const warnings = Object.entries(events).filter(([name]) =>
    ['warn', 'error'].includes(EVENT_LEVELS[name as EventName]),
  );
  return [
    ...errors.map((error) => `  error: ${error}`),
    ...warnings.map(
      ([name, { count, lastAt, lastMessage }]) => `  ${name} (${count}), last at ${lastAt}: ${lastMessage}`,
    ),
  ];
}

function heading(kind: string, { name, description, errors }: SourceStatus | AppenderStatus): string {
  return `${kind} ${name}${description ? ` (${description})` : ''}: ${errors.length > 0 ? 'FAILING' : 'ok'}`;
}

function appenderLines(appender: AppenderStatus): string[] {
  const { lagBytes, lag, lastRollAt } = appender;
  const behind = lag.filter(({ bytes }) => bytes > 0).sort((a, b) => b.bytes - a.bytes);
  const unshown = behind.length - MOST_FILES_SHOWN;
  return [
    `${heading('appender', appender)}, ${lagBytes > 0 ? `${formatSize(lagBytes)} behind` : 'up to date'}${lastRollAt ? `, last rolled at ${lastRollAt}` : ''}`,
    ...behind.slice(0, MOST_FILES_SHOWN).map(({ name, bytes }) => `  ${formatSize(bytes)} behind in ${name}`),
    ...(unshown > 0 ? [`  and behind in ${unshown} more files, which --json lists`] : []),
    ...healthLines(appender),
  ];
}

function linesOf({ running, pid, reloadError, sources, appenders }: ServiceStatus): string[] {
  return [
    running ? `Running as process ${pid}.` : 'Not running.',
    ...(reloadError ? [`The last reload was refused: ${reloadError}`] : []),
    ...sources.flatMap((source) => [
      `${heading('source', source)}, ${formatSize(source.bytesLost)} lost`,
      ...healthLines(source),
    ]),
    ...appenders.flatMap(appenderLines),
  ];
}

export async function status(flags: ConfigFlags & { json?: boolean }): Promise<number> {
  // A running service is asked first, since a broken configuration may be the very thing to find out about.
  const found = (await askStatus(await stateDirOf(flags))) ?? {
    running: false,
    ...(await (await import('../service/inspect.ts')).inspectStatus(await configOf(flags))),
  };
  console.log(flags.json ? JSON.stringify(found, undefined, 2) : linesOf(found).join('\n'));
  return 0;
}
