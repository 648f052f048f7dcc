// The actions of sync tasks, and failed records.
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { TaskRequest } from '../../service/tasks.ts';
import { type Call, count, route, scrubbed, WITHHELD } from './route.ts';
import { runRecord } from './status.ts';

const action = z.strictObject({
  task: z.string(),
  dryRun: z.boolean().default(false).describe('Only report what would be done.'),
  waitSeconds: z
    .number()
    .min(0)
    .max(3600)
    .default(30)
    .describe('How long to wait for the end. The work goes on after that.'),
  mostActions: z.int().min(0).default(1000).describe('How many actions the report lists.'),
});

const outcome = z.object({
  isDone: z.boolean(),
  report: runRecord
    .extend({
      actions: z
        .array(
          z.object({
            kind: z.string(),
            path: z.string(),
            bytes: z.number().optional(),
            note: z.string().optional(),
          }),
        )
        .describe('The plan of a dry run, or what a verification found wrong.'),
    })
    .nullable(),
});

const failedRecords = z.array(
  z.object({
    id: z.string(),
    time: z.string(),
    reason: z.string(),
    message: z.string(),
    isPermanent: z.boolean(),
  }),
);

/** Even with no wait, a request that is refused at once must say so. */
const SHORTEST_WAIT_MS = 200;

async function act(
  request: TaskRequest & z.output<typeof action>,
  { service, scrub }: Call,
): Promise<z.output<typeof outcome>> {
  const waitMs = Math.max(request.waitSeconds * 1000, SHORTEST_WAIT_MS);
  const report = await Promise.race([service.act(request), sleep(waitMs, undefined, { ref: false })]);
  const listed = report
    ? { ...report, failures: [...report.failures], actions: report.actions.slice(0, request.mostActions) }
    : null;
  return { isDone: report !== undefined, report: scrubbed(listed, scrub) };
}

export const workRoutes = [
  route({
    method: 'POST',
    path: '/api/tasks/:task/run',
    summary: 'Execute: runs a sync task now.',
    input: action,
    reply: outcome,
    handle: (input, call) => act({ ...input, action: 'run' }, call),
  }),
  route({
    method: 'POST',
    path: '/api/tasks/:task/force',
    summary:
      "Force Log Sync: makes the task's next run fetch again what was deleted (`all`), or what differs.",
    input: action.extend({ force: z.enum(['all', 'checksum-mismatch']) }),
    reply: outcome,
    handle: (input, call) => act({ ...input, action: 'force' }, call),
  }),
  route({
    method: 'POST',
    path: '/api/tasks/:task/verify',
    summary: 'Compares copies with their sources.',
    input: action,
    reply: outcome,
    handle: (input, call) => act({ ...input, action: 'verify' }, call),
  }),
  route({
    method: 'GET',
    path: '/api/failures',
    summary: 'The latest records that appenders could not deliver, or that flows set aside.',
    input: z.strictObject({
      target: z.string().optional().describe('A forwarder, or `FORWARDER/APPENDER`.'),
      limit: count(100, 1000),
      offset: count(0, 1e9),
    }),
    reply: z.array(
      z.object({
        appender: z.string(),
        stateDir: z.string(),
        failed: failedRecords,
        setAside: failedRecords,
        totals: z.object({ failed: z.number(), setAside: z.number() }),
      }),
    ),
    async handle({ target, limit, offset }, { errands, service, scrub, role }) {
      const found = await errands.run('listFailures', service.config, target, limit, offset);
      // What a flow sets aside has not been through its masks, and a step's error can quote it.
      const shown = found.map((each) => ({
        ...each,
        setAside: each.setAside.map((record) =>
          role === 'admin' ? record : { ...record, message: '', reason: WITHHELD },
        ),
      }));
      return scrubbed(shown, scrub);
    },
  }),
  route({
    method: 'POST',
    path: '/api/failures/:forwarder/:appender/retry',
    summary: 'Offers failed records to their appender again.',
    input: z.strictObject({
      forwarder: z.string(),
      appender: z.string(),
      ids: z.array(z.string()).optional().describe('Default: all.'),
    }),
    reply: z.object({ count: z.number() }),
    async handle({ forwarder, appender, ids }, { service }) {
      const name = `${forwarder}/${appender}`;
      return { count: (await service.replay({ kind: 'failed', to: [name], ids }))[name] ?? 0 };
    },
  }),
];
