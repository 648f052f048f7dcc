import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { ConfigFile, Edit, Saved } from '../../config/editing/config-file.ts';
import type { Draft } from '../../config/editing/draft.ts';
import { scrubberOf, withoutFreeText } from '../../config/editing/secrets.ts';
import { plainSchema } from '../../config/json-schema.ts';
import { describeProblem, type PlacedProblem } from '../../config/yaml-file.ts';
import { Mutex } from '../../platform/async.ts';
import { UsageError } from '../../platform/errors.ts';
import { errorListing, formatPath } from '../../platform/problems.ts';
import { HttpError } from '../http-error.ts';
import { type Call, nothing, route } from './route.ts';

const MOST_CHANGES = 1000;
const MAX_DEPTH = 32;

const path = z.array(z.union([z.string(), z.int().min(0)]));

export const edit = z.strictObject({
  revision: z.string().describe('From `GET /api/config`. If the file has changed since, the answer is 409.'),
  changes: z
    .array(
      z
        .strictObject({
          path: path.min(1).max(MAX_DEPTH).describe('Such as `["forwarders", "archive", "enabled"]`.'),
          value: z
            .unknown()
            .optional()
            .describe('The new value. A stand-in such as `(secret 1)` keeps that secret.'),
          rename: z.string().min(1).optional().describe('A new name for the last key of the path.'),
        })
        .describe('With neither `value` nor `rename`, it removes what is at the path.'),
    )
    .max(MOST_CHANGES),
});

export const problems = z.array(
  z.object({ line: z.number(), column: z.number(), path, message: z.string() }),
);

export type ShownProblem = z.output<typeof problems>[number];

const shownConfig = z.object({
  file: z.string(),
  revision: z.string(),
  data: z.record(z.string(), z.unknown()).nullable().describe('Null while the file has problems.'),
  problems,
  isRunning: z.boolean().describe('False if it was changed and not yet reloaded.'),
});

export type ShownConfig = z.output<typeof shownConfig>;

export function shownProblems(found: readonly PlacedProblem[], scrub: Call['scrub']): ShownProblem[] {
  return found.map((each) => ({ ...each, path: each.path as string[], message: scrub(each.message) }));
}

function fileOf({ file }: Call): ConfigFile {
  if (!file) throw new HttpError(404, 'This service was not configured from a file.');
  return file;
}

export async function draftFor({ revision, changes }: Edit, call: Call): Promise<Draft> {
  return call.drafts.run('draftOf', await fileOf(call).at(revision), changes);
}

export function refuseProblems({ problems }: Draft): void {
  if (problems.length > 0) throw errorListing(problems.map(describeProblem));
}

const saves = new Mutex();

/** A file that the service refuses would also stop its next start, so the old one is put back. */
async function save(wanted: Edit, call: Call): Promise<{ revision: string; diff: string }> {
  const file = fileOf(call);
  const draft = await draftFor(wanted, call);
  refuseProblems(draft);
  if (draft.text !== draft.before) {
    await file.replace(draft.before, draft.text);
    const refusal = await call.reload();
    if (refusal !== undefined) {
      await file.replace(draft.text, draft.before);
      await call.reload();
      throw new UsageError(
        `Nothing was changed, because the service refused it: ${scrubberOf(draft.config)(refusal)}`,
      );
    }
    const what = [...new Set(wanted.changes.map((change) => formatPath(change.path)))].join(', ');
    call.service.logger?.info({ event: 'edited' }, `${call.request.ip} changed ${what} in ${file.path}.`);
  }
  return { revision: (await file.read()).revision, diff: call.scrub(draft.diff) };
}

export const configRoutes = [
  route({
    method: 'GET',
    path: '/api/config',
    summary: 'The configuration file as it is written, with stand-ins for its secrets.',
    input: nothing,
    reply: shownConfig,
    async handle(_, call) {
      const running = call.service.config;
      const isRunning = ({ sound }: Saved): boolean =>
        isDeepStrictEqual({ ...sound?.config, stateDir: running.stateDir }, running);
      let saved = await fileOf(call).read();
      if (saved.sound && !isRunning(saved)) saved = await fileOf(call).read({ afresh: true });
      const { revision, sound, problems } = saved;
      const shown = sound?.shown;
      // A message can quote a secret that a mistake has put out of its place.
      const told =
        call.role === 'admin'
          ? problems
          : problems.map((each) => ({ ...each, message: 'there is a mistake here' }));
      return {
        file: fileOf(call).path,
        revision,
        data: !shown ? null : call.role === 'admin' ? shown.data : withoutFreeText(shown.data),
        problems: shownProblems(told, call.scrub),
        isRunning: isRunning(saved),
      };
    },
  }),
  route({
    method: 'POST',
    path: '/api/config',
    summary:
      'Validates changes, writes them into the file and reloads. If any of that fails, nothing is changed.',
    input: edit,
    reply: z.object({ revision: z.string(), diff: z.string() }),
    handle: (wanted, call) => saves.run(() => save(wanted, call)),
  }),
  route({
    method: 'POST',
    path: '/api/reload',
    summary: 'Reads the configuration again, as SIGHUP does.',
    input: nothing,
    reply: nothing,
    async handle(_, { reload }) {
      const refusal = await reload();
      if (refusal !== undefined) throw new UsageError(refusal);
      return {};
    },
  }),
  route({
    method: 'GET',
    path: '/api/schema',
    summary: 'The JSON Schema of the options, from which the forms are made.',
    input: nothing,
    reply: z.unknown(),
    handle: plainSchema,
  }),
];
