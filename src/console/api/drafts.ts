// Trying changes out before they are saved. With no changes, each of these works on the file as it is.
import * as z from 'zod';
import type { Edit } from '../../config/editing/config-file.ts';
import type { Draft } from '../../config/editing/draft.ts';
import { scrubberOf } from '../../config/editing/secrets.ts';
import { partOf } from '../../config/part-of.ts';
import type { Config } from '../../config/schema.ts';
import { describeError, UsageError } from '../../platform/errors.ts';
import { describeSchedule, nextRunMs, parseSchedule, parseTaskSchedule } from '../../platform/schedule.ts';
import { HttpError } from '../http-error.ts';
import { draftFor, edit, problems, refuseProblems, shownProblems } from './config.ts';
import { type Call, route, scrubbed } from './route.ts';

const RUNS_FORESEEN = 5;
const MOST_SAMPLED = 1000;

const appender = z.string().describe('`FORWARDER/APPENDER`.');
const deletions = z.array(z.object({ path: z.string(), reason: z.string() }));

const preview = z.object({
  records: z.array(
    z.object({
      input: z.string(),
      steps: z.array(
        z.object({ step: z.string(), outcome: z.enum(['kept', 'dropped']), unparsed: z.boolean() }),
      ),
      output: z.string().nullable(),
      setAside: z.string().nullable(),
    }),
  ),
  table: z
    .object({
      name: z.string(),
      exists: z.boolean(),
      fields: z.array(z.object({ name: z.string(), type: z.string(), columns: z.array(z.string()) })),
      columns: z.array(z.object({ name: z.string(), type: z.string(), field: z.string().nullable() })),
      rows: z.array(z.object({ values: z.array(z.unknown()), error: z.string().nullable() })),
      warnings: z.array(z.string()),
    })
    .optional(),
  notes: z.array(z.string()).describe('Why a source gave no sample.'),
});

/** What is switched off can be tried too. */
function withEnabled(config: Config, target: string): Config {
  const [forwarderName = '', name = ''] = target.split('/');
  const forwarder = config.forwarders[forwarderName];
  const options = forwarder?.appenders?.[name];
  if (!forwarder || !options) return config;
  const appenders = { ...forwarder.appenders, [name]: { ...options, enabled: true } };
  return {
    ...config,
    forwarders: { ...config.forwarders, [forwarderName]: { ...forwarder, enabled: true, appenders } },
  };
}

async function trying<T>(
  wanted: Edit & { appender?: string },
  call: Call,
  attempt: (config: Config, draft: Draft) => Promise<T>,
): Promise<T> {
  const draft = await draftFor(wanted, call);
  refuseProblems(draft);
  if (draft.revealing.length > 0)
    throw new UsageError(
      `Save this first: ${draft.revealing.join(', ')} has a new reference, and its value could be a secret.`,
    );
  const scrubDraft = scrubberOf(draft.config);
  const scrub = (text: string): string => scrubDraft(call.scrub(text));
  const config = { ...draft.config!, stateDir: call.service.config.stateDir };
  try {
    return scrubbed(await attempt(withEnabled(config, wanted.appender ?? ''), draft), scrub);
  } catch (error) {
    throw error instanceof HttpError ? error : new HttpError(400, scrub(describeError(error)));
  }
}

export const draftRoutes = [
  route({
    method: 'POST',
    path: '/api/draft/diff',
    summary: 'Validates changes, and gives the diff that they would make.',
    input: edit,
    reply: z.object({ problems, diff: z.string() }),
    async handle(wanted, call) {
      const draft = await draftFor(wanted, call);
      return { problems: shownProblems(draft.problems, call.scrub), diff: call.scrub(draft.diff) };
    },
  }),
  route({
    method: 'POST',
    path: '/api/draft/check',
    summary: 'What `check` says of each component. With `connect`, it tests connectivity too.',
    input: edit.extend({
      connect: z.boolean().default(false),
      only: z
        .array(z.string())
        .optional()
        .describe(
          'Such as `accounts.NAME`, `syncTasks.NAME` or `forwarders.NAME`. What these use is included.',
        ),
    }),
    reply: z.array(
      z.object({
        kind: z.enum(['account', 'task', 'source', 'appender']),
        name: z.string(),
        explanation: z.array(z.string()),
        warnings: z.array(z.string()),
        refusal: z.string().optional(),
        connection: z.object({ ok: z.boolean(), message: z.string() }).optional(),
      }),
    ),
    handle: (wanted, call) =>
      trying(wanted, call, (config) =>
        call.errands.run('checkConfig', wanted.only ? partOf(config, wanted.only) : config, wanted.connect),
      ),
  }),
  route({
    method: 'POST',
    path: '/api/draft/plan',
    summary: 'The appenders that would start from the beginning, delete archives or be refused.',
    input: edit,
    reply: z.array(
      z.object({
        name: z.string(),
        isNews: z.boolean(),
        sentences: z.array(z.string()),
        refusal: z.string().optional(),
      }),
    ),
    handle: (wanted, call) => trying(wanted, call, (config) => call.errands.run('newsOf', config)),
  }),
  route({
    method: 'POST',
    path: '/api/draft/rolls',
    summary: "A file appender's next archive names, and what retention will delete.",
    input: edit.extend({ appender }),
    reply: z.object({
      deletesNow: deletions,
      rolls: z.array(z.object({ path: z.string(), by: z.string().nullable(), deletes: deletions })),
    }),
    handle: (wanted, call) =>
      trying(wanted, call, (config) => call.errands.run('forecastRolls', config, wanted.appender)),
  }),
  route({
    method: 'POST',
    path: '/api/draft/preview',
    summary:
      'What the flow and layout make of sample records and, for a table, the simulated run. Nothing is written.',
    input: edit.extend({
      appender,
      count: z
        .int()
        .min(1)
        .max(MOST_SAMPLED)
        .default(10)
        .describe('How many records to take from each source.'),
      fromMs: z.number().optional().describe('Begin with what arrived at this time, if the source can.'),
      lines: z
        .array(z.string())
        .max(MOST_SAMPLED)
        .optional()
        .describe("To use in place of the sources' records."),
    }),
    reply: preview,
    handle: ({ count, fromMs, lines, ...wanted }, call) =>
      trying(wanted, call, (config, { secretFiles }) =>
        call.errands.run('previewDraft', config, wanted.appender, { count, fromMs, lines, secretFiles }),
      ),
  }),
  route({
    method: 'POST',
    path: '/api/draft/tables',
    summary: "The tables in a table appender's database.",
    input: edit.extend({ appender }),
    reply: z.array(z.string()),
    handle: (wanted, call) =>
      trying(wanted, call, (config) => call.errands.run('tablesOf', config, wanted.appender)),
  }),
  route({
    method: 'GET',
    path: '/api/schedule',
    summary: 'A schedule in words, and its next runs.',
    input: z.strictObject({ text: z.string().max(200), of: z.enum(['task', 'forwarder']).default('task') }),
    reply: z.object({ words: z.string(), next: z.array(z.string()) }),
    handle({ text, of }, { service }) {
      let schedule;
      try {
        schedule = (of === 'task' ? parseTaskSchedule : parseSchedule)(text);
      } catch (error) {
        throw new HttpError(400, describeError(error));
      }
      const next: string[] = [];
      for (let ms: number | undefined = Date.now(); next.length < RUNS_FORESEEN;) {
        ms = nextRunMs(schedule, ms, service.config.timeZone);
        if (ms === undefined) break;
        next.push(new Date(ms).toISOString());
      }
      return { words: describeSchedule(schedule), next };
    },
  }),
];
