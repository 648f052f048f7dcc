import * as z from 'zod';
import type { Config } from '../../config/schema.ts';
import type { ServiceStatus } from '../../service/status.ts';
import { METRICS_TYPE, metricsOf } from '../metrics.ts';
import { healthOf } from '../probes.ts';
import { count, nothing, route, scrubbed, WITHHELD } from './route.ts';

const component = {
  name: z.string(),
  type: z.string(),
  description: z.string().optional(),
  errors: z.array(z.string()).describe('What is failing now.'),
  events: z.record(z.string(), z.object({ count: z.number(), lastAt: z.string(), lastMessage: z.string() })),
  details: z.record(z.string(), z.unknown()).optional().describe('Facts and tables particular to its type.'),
};

export const runRecord = z.object({
  id: z.string(),
  kind: z.enum(['run', 'follow', 'verify']),
  dryRun: z.boolean(),
  startedAt: z.string(),
  durationMs: z.number(),
  outcome: z.enum(['running', 'ok', 'failed', 'stopped']),
  expectedFiles: z.number(),
  expectedBytes: z.number(),
  bytes: z.number(),
  wireBytes: z.number(),
  counts: z.record(z.string(), z.number()).describe('How many actions of each kind.'),
  failureCount: z.number(),
  failures: z.array(
    z.object({ node: z.string().optional(), path: z.string().optional(), message: z.string() }),
  ),
});

const rates = z.object({ bytesRead: z.number(), bytesWritten: z.number(), records: z.number() });

const status = z.object({
  reloadError: z.string().optional().describe('Why the last reload was refused, if it was.'),
  tasks: z.array(
    z.object({
      ...component,
      enabled: z.boolean(),
      schedule: z.string(),
      nextRunAt: z.string().nullable(),
      forced: z.array(z.string()).describe('What is asked of the next run.'),
      current: runRecord.nullable(),
      history: z.array(runRecord).describe('Newest first.'),
    }),
  ),
  sources: z.array(z.object({ ...component, bytesLost: z.number() })),
  appenders: z.array(
    z.object({
      ...component,
      lastRollAt: z.string().nullable(),
      lagBytes: z.number(),
      lag: z.array(z.object({ source: z.string(), name: z.string(), bytes: z.number() })),
      totals: rates.partial().optional(),
    }),
  ),
});

const pipeline = z.object({
  appenders: z.record(z.string(), z.object({ sources: z.array(z.string()), flow: z.string().optional() })),
  flows: z.record(z.string(), z.array(z.string())).describe('The kinds of their steps.'),
  tasks: z.record(z.string(), z.string()).describe('The task of each `sync` source.'),
});

export type Pipeline = z.output<typeof pipeline>;

function pipelineOf({ forwarders, flows, sources }: Config): Pipeline {
  const appenders = Object.entries(forwarders).flatMap(([forwarder, { sources, appenders }]) =>
    Object.entries(appenders).map(([name, { flow }]) => [`${forwarder}/${name}`, { sources, flow }] as const),
  );
  return {
    appenders: Object.fromEntries(appenders),
    flows: Object.fromEntries(
      Object.entries(flows).map(([name, steps]) => [name, steps.flatMap(Object.keys)]),
    ),
    tasks: Object.fromEntries(
      Object.entries(sources).flatMap(([name, source]) =>
        source.type === 'sync' ? [[name, source.task]] : [],
      ),
    ),
  };
}

/** A refusal can quote a secret that a mistake has put out of its place. */
function forViewer(found: ServiceStatus): ServiceStatus {
  return { ...found, ...(found.reloadError !== undefined && { reloadError: WITHHELD }) };
}

export const statusRoutes = [
  route({
    method: 'GET',
    path: '/api/status',
    summary: 'Health, lag and progress of every component, as `status --json` gives them.',
    input: nothing,
    reply: status,
    async handle(_, { pulse, scrub, role }) {
      const found = scrubbed(await pulse.status(), scrub);
      return role === 'admin' ? found : forViewer(found);
    },
  }),
  route({
    method: 'GET',
    path: '/api/throughput',
    summary: 'Rates per second, and lag, over the last 15 minutes.',
    input: z.strictObject({ afterMs: count(0, Number.MAX_SAFE_INTEGER) }),
    reply: z.object({
      points: z.array(rates.extend({ timeMs: z.number(), lagBytes: z.number() })),
      appenders: z.record(z.string(), rates).describe('The latest rates of each.'),
    }),
    handle: ({ afterMs }, { pulse }) => ({
      points: pulse.points.filter(({ timeMs }) => timeMs > afterMs),
      appenders: pulse.rates,
    }),
  }),
  route({
    method: 'GET',
    path: '/api/pipeline',
    summary: 'What feeds what in the running configuration.',
    input: nothing,
    reply: pipeline,
    handle: (_, { service }) => pipelineOf(service.config),
  }),
  route({
    method: 'GET',
    path: '/metrics',
    summary: 'Metrics for Prometheus.',
    input: z.object({}),
    reply: z.string(),
    mediaType: METRICS_TYPE,
    handle: async (_, { pulse }) => metricsOf(await pulse.status()),
  }),
  route({
    method: 'GET',
    path: '/healthz',
    summary:
      '200, or 503 while any component is failing. With `?live`, 503 only if the service does not answer.',
    needsNoToken: true,
    input: z.object({ live: z.string().optional() }),
    reply: z.object({ status: z.enum(['ok', 'failing', 'unresponsive']) }),
    async handle({ live }, { service, reply }) {
      const { code, status } = await healthOf(service, live !== undefined);
      reply.status(code);
      return { status };
    },
  }),
];
