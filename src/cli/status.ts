import type { Details } from '../pipeline/component.ts';
import { EVENT_LEVELS, type EventName } from '../platform/events.ts';
import { formatSize } from '../platform/units.ts';
import { ask } from '../service/control.ts';
import { problemsOf } from '../service/problems.ts';
import type { AppenderStatus, ComponentStatus, ServiceStatus, TaskStatus } from '../service/status.ts';
import { type ConfigFlags, configOf, stateDirOf } from './configuration.ts';
import { describeRun, printable } from './wording.ts';

const MOST_ROWS_SHOWN = 10;

function firstOf(lines: string[], indent: string): string[] {
  const unshown = lines.length - MOST_ROWS_SHOWN;
  const rest = unshown > 0 ? [`and ${unshown} more, which --json lists`] : [];
  return [...lines.slice(0, MOST_ROWS_SHOWN), ...rest].map((line) => indent + line);
}

function detailLines(details: Details = {}): string[] {
  const words = (key: string): string =>
    key.replaceAll(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  const row = (cells: object): string =>
    Object.entries(cells)
      .filter(([, value]) => value !== null)
      .map(([key, value]) => `${words(key)} ${String(value)}`)
      .join(', ');
  return Object.entries(details).flatMap(([key, value]) => {
    if (typeof value === 'number' && key.endsWith('Bytes'))
      return `  ${words(key.slice(0, -'Bytes'.length))}: ${formatSize(value)}`;
    if (typeof value !== 'object') return `  ${words(key)}: ${value}`;
    return value?.length ? [`  ${words(key)}:`, ...firstOf(value.map(row), '    ')] : [];
  });
}

function componentLines(
  kind: string,
  component: ComponentStatus,
  summary: string,
  own: string[] = [],
): string[] {
  const { name, description, errors, events, details } = component;
  const warnings = Object.entries(events).filter(([event]) =>
    ['warn', 'error'].includes(EVENT_LEVELS[event as EventName]),
  );
  return [
    `${kind} ${name}${description ? ` (${description})` : ''}: ${errors.length > 0 ? 'FAILING' : 'ok'}, ${summary}`,
    ...own,
    ...detailLines(details),
    ...errors.map((error) => `  error: ${error}`),
    ...warnings.map(
      ([event, { count, lastAt, lastMessage }]) => `  ${event} (${count}), last at ${lastAt}: ${lastMessage}`,
    ),
  ];
}

function taskLines(task: TaskStatus): string[] {
  const {
    enabled,
    schedule,
    nextRunAt,
    forced,
    current,
    history: [last],
  } = task;
  const when = enabled ? `runs ${schedule}${nextRunAt ? `, next at ${nextRunAt}` : ''}` : 'switched off';
  return componentLines('task', task, when, [
    ...(current ? [`  now: ${describeRun(current)}`] : []),
    ...(last ? [`  last ${last.kind} at ${last.startedAt}: ${describeRun(last)}`] : []),
    ...(forced.length > 0 ? [`  the next run is forced: ${forced.join(', ')}`] : []),
  ]);
}

function appenderLines(appender: AppenderStatus): string[] {
  const { lagBytes, lag, lastRollAt } = appender;
  const behind = lag.filter(({ bytes }) => bytes > 0).sort((a, b) => b.bytes - a.bytes);
  return componentLines(
    'appender',
    appender,
    `${lagBytes > 0 ? `${formatSize(lagBytes)} behind` : 'up to date'}${lastRollAt ? `, last rolled at ${lastRollAt}` : ''}`,
    firstOf(
      behind.map(({ name, bytes }) => `${formatSize(bytes)} behind in ${name}`),
      '  ',
    ),
  );
}

function linesOf({ running, pid, reloadError, tasks, sources, appenders }: ServiceStatus): string[] {
  return [
    running ? `Running as process ${pid}.` : 'Not running.',
    ...(reloadError ? `The last reload was refused: ${reloadError}`.split('\n') : []),
    ...tasks.flatMap(taskLines),
    ...sources.flatMap((source) => componentLines('source', source, `${formatSize(source.bytesLost)} lost`)),
    ...appenders.flatMap(appenderLines),
  ];
}

export async function status(
  flags: ConfigFlags & { json?: boolean; check?: boolean; maxLag?: number },
): Promise<number> {
  // A running service is asked first, since a broken configuration may be the very thing to find out about.
  const found =
    (await ask(await stateDirOf(flags), 'status')) ??
    (await (await import('../service/stopped-status.ts')).stoppedStatus(await configOf(flags)));
  console.log(flags.json ? JSON.stringify(found, undefined, 2) : linesOf(found).map(printable).join('\n'));
  const problems = flags.check ? problemsOf(found, flags.maxLag) : [];
  for (const problem of problems) console.error(printable(problem));
  return problems.length > 0 ? 1 : 0;
}
