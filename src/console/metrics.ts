// The status in Prometheus form. Nothing is counted for it: each scrape reads what `status` shows.
import { Counter, Gauge, Registry } from 'prom-client';
import type { EventName } from '../platform/events.ts';
import type { AppenderStatus, ComponentStatus, ServiceStatus, TaskStatus } from '../service/status.ts';

export const METRICS_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

type Sample = readonly [labels: Record<string, string>, value: number | undefined];
type Metric = readonly [name: string, help: string, samples: readonly Sample[]];

const countOf = ({ events }: ComponentStatus, ...names: EventName[]): number =>
  names.reduce((sum, name) => sum + (events[name]?.count ?? 0), 0);

function endOfLastSuccess({ history }: TaskStatus): number | undefined {
  const run = history.find(({ kind, outcome }) => kind !== 'verify' && outcome === 'ok');
  return run && (Date.parse(run.startedAt) + run.durationMs) / 1000;
}

const secondsOf = (time: unknown): number | undefined =>
  typeof time === 'string' ? Date.parse(time) / 1000 : undefined;

function metricsIn({ tasks, sources, appenders, reloadError }: ServiceStatus): Metric[] {
  const components = Object.entries({ task: tasks, source: sources, appender: appenders }).flatMap(
    ([kind, all]) => all.map((each: ComponentStatus) => ({ labels: { kind, name: each.name }, each })),
  );
  const byComponent = (value: (each: ComponentStatus) => number): Sample[] =>
    components.map(({ labels, each }) => [labels, value(each)]);
  const byAppender = (value: (each: AppenderStatus) => number | undefined): Sample[] =>
    appenders.map((each) => [{ appender: each.name }, value(each)]);
  const byTask = (value: (each: TaskStatus) => number | undefined, labels = {}): Sample[] =>
    tasks.map((each) => [{ task: each.name, ...labels }, value(each)]);
  const detail = (key: string, read: (value: unknown) => number | undefined = Number): Sample[] =>
    byAppender(({ details }) =>
      typeof details?.[key] === 'object' || details?.[key] === undefined ? undefined : read(details[key]),
    );
  const byNode = (value: (node: Readonly<Record<string, unknown>>) => number | undefined): Sample[] =>
    tasks.flatMap(({ name, details }) =>
      (Array.isArray(details?.['nodes']) ? (details['nodes'] as Record<string, unknown>[]) : []).map(
        (node): Sample => [{ task: name, node: String(node['node']) }, value(node)],
      ),
    );
  const cpu = process.cpuUsage();
  return [
    ['records_total', 'Records written.', byAppender(({ totals }) => totals?.records ?? 0)],
    ['read_bytes_total', 'Bytes read from sources.', byAppender(({ totals }) => totals?.bytesRead)],
    [
      'written_bytes_total',
      'Bytes written, before compression.',
      byAppender(({ totals }) => totals?.bytesWritten),
    ],
    ['lag_bytes', 'Bytes in sources that are not yet forwarded.', byAppender(({ lagBytes }) => lagBytes)],
    ['rolls_total', 'Files rolled.', byAppender((each) => countOf(each, 'rolled'))],
    [
      'failed_records_total',
      'Records that could not be delivered, or were set aside.',
      byAppender((each) => countOf(each, 'record-failed', 'set-aside')),
    ],
    [
      'lost_bytes_total',
      'Bytes that went before they were forwarded.',
      sources.map(({ name, bytesLost }) => [{ source: name }, bytesLost]),
    ],
    ['healthy', '0 while a component is failing.', byComponent(({ errors }) => Number(errors.length === 0))],
    ['errors_total', 'Times that a component began to fail.', byComponent((each) => countOf(each, 'failed'))],
    [
      'events_total',
      'Everything that the log tells of, by event name.',
      components.flatMap(({ labels, each }) =>
        Object.entries(each.events).map(([event, { count }]): Sample => [{ ...labels, event }, count]),
      ),
    ],
    [
      'sync_runs_total',
      'Runs of sync tasks.',
      [
        ...byTask(({ totals }) => totals.runs - totals.failedRuns, { outcome: 'ok' }),
        ...byTask(({ totals }) => totals.failedRuns, { outcome: 'failed' }),
      ],
    ],
    ['sync_bytes_total', 'Bytes that sync tasks copied.', byTask(({ totals }) => totals.bytes)],
    ['sync_running', '1 while a task runs.', byTask(({ current }) => Number(current !== null))],
    ['sync_last_success_timestamp_seconds', 'When its last good run ended.', byTask(endOfLastSuccess)],
    [
      'mirror_node_up',
      '0 while a node cannot be mirrored.',
      byNode(({ problem }) => Number(problem === null)),
    ],
    [
      'mirror_node_last_success_timestamp_seconds',
      'When it was last in step.',
      byNode(({ syncedAt }) => secondsOf(syncedAt)),
    ],
    [
      'mirror_node_lag_bytes',
      'Bytes that were seen there and are not yet copied.',
      byNode(({ behindBytes }) => Number(behindBytes)),
    ],
    [
      'uploads_total',
      'Archives uploaded.',
      byAppender((each) =>
        each.details?.['uploadsWaiting'] === undefined ? undefined : countOf(each, 'uploaded'),
      ),
    ],
    ['uploads_waiting', 'Archives that are not yet uploaded.', detail('uploadsWaiting')],
    ['upload_lag_bytes', 'Their size.', detail('uploadLagBytes')],
    [
      'upload_oldest_waiting_timestamp_seconds',
      'When the oldest of them was last written.',
      detail('oldestUploadWaiting', secondsOf),
    ],
    [
      'upload_last_success_timestamp_seconds',
      'When an archive was last uploaded.',
      detail('lastUpload', secondsOf),
    ],
    ['disk_free_bytes', "Free space on a file appender's disk.", detail('freeBytes')],
    ['disk_min_free_bytes', 'The free space at which it pauses.', detail('minFreeBytes')],
    ['reload_refused', '1 if the last reload was refused.', [[{}, Number(reloadError !== undefined)]]],
    ['cpu_seconds_total', 'Processor time of the process.', [[{}, (cpu.user + cpu.system) / 1e6]]],
    ['resident_memory_bytes', 'Memory of the process.', [[{}, process.memoryUsage.rss()]]],
  ];
}

export function metricsOf(status: ServiceStatus): Promise<string> {
  const registry = new Registry();
  for (const [name, help, samples] of metricsIn(status)) {
    const labelNames = Object.keys(samples[0]?.[0] ?? {});
    const metric = new (name.endsWith('_total') ? Counter : Gauge)({
      name: `skidway_${name}`,
      help,
      labelNames,
      registers: [registry],
    });
    if (samples.length === 0) metric.remove();
    for (const [labels, value] of samples) if (value !== undefined) metric.inc(labels, value);
  }
  return registry.metrics();
}
