import { finished, Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { Search } from '../../archives/search/search.ts';
import { describeError } from '../../platform/errors.ts';
import { parsedBy } from '../../platform/options.ts';
import { parseMoment } from '../../platform/units.ts';
import { hitsIn, searchScopeOf } from '../../service/search.ts';
import { HttpError } from '../http-error.ts';
import { type Call, count, route } from './route.ts';
const MOST_SEARCHES = 2;
const LONGEST_TEXT = 16 * 1024;
const PROGRESS_MS = 500;

const flag = z.stringbool().default(false);
const texts = z.preprocess((value) => [value ?? []].flat(), z.array(z.string()));
const time = parsedBy(parseMoment)
  .optional()
  .describe('A time such as `2026-03-02T08:00Z`, or how long ago, such as `15m`.');

const request = z.strictObject({
  pattern: texts
    .refine(({ length }) => length > 0, 'give a pattern')
    .describe('Text to look for. It may be repeated.'),
  target: texts.describe('A forwarder, or `FORWARDER/APPENDER`. It may be repeated. Default: all.'),
  route: texts.describe('A route or a glob. It may be repeated.'),
  regex: flag,
  ignoreCase: flag,
  word: flag,
  invert: flag,
  records: flag,
  reverse: flag,
  since: time,
  until: time,
  context: count(0, 100),
  limit: count(1000, 1e9),
});

let running = 0;

async function stream(input: z.output<typeof request>, { service, reply, scrub }: Call): Promise<Readable> {
  if (running >= MOST_SEARCHES) throw new HttpError(429, `${MOST_SEARCHES} searches are running already.`);
  const {
    pattern,
    target,
    route: routes,
    regex,
    ignoreCase,
    word,
    invert,
    records,
    reverse,
    since,
    until,
    context,
    limit,
  } = input;
  const ending = new AbortController();
  running += 1;
  finished(reply.raw, () => {
    running -= 1;
    ending.abort();
  });
  const scope = await searchScopeOf(service.config, target, routes);
  const query = {
    patterns: pattern,
    isRegex: regex,
    ignoresCase: ignoreCase,
    isWord: word,
    isInverted: invert,
    sinceMs: since,
    untilMs: until,
  };
  const options = {
    before: context,
    after: context,
    showsRecords: records,
    isReverse: reverse,
    mostMatches: limit,
  };
  const search = new Search(scope.outputs, { query, ...options, isBackground: true, signal: ending.signal });
  const line = (event: object): string => `${JSON.stringify(event)}\n`;

  async function* events(): AsyncGenerator<string> {
    await using _ = scope;
    const findings = search[Symbol.asyncIterator]();
    try {
      for (let next = findings.next(); ;) {
        const result = await Promise.race([next, sleep(PROGRESS_MS)]);
        if (result?.done) break;
        if (!result) yield line({ progress: search.progress });
        else if ('error' in result.value)
          yield line({
            error: scrub(`Cannot search ${result.value.file.path}: ${describeError(result.value.error)}`),
          });
        else
          yield line({
            hits: hitsIn(result.value).map((hit) => ({
              ...hit,
              text: scrub(hit.text).slice(0, LONGEST_TEXT),
            })),
          });
        if (result) next = findings.next();
      }
      yield line({ matches: search.matches });
    } catch (error) {
      yield line({ error: scrub(describeError(error)) });
    } finally {
      await findings.return().catch(() => {});
    }
  }
  reply.header('x-accel-buffering', 'no');
  return Readable.from(events(), { objectMode: false });
}

export const searchRoutes = [
  route({
    method: 'GET',
    path: '/api/search',
    summary: 'Searches the files and archives, as `skidway search` does. Closing the connection cancels it.',
    input: request,
    reply: z
      .unknown()
      .describe('JSON Lines: `{ hits }`, `{ progress }` and `{ error }`, and at the end `{ matches }`.'),
    mediaType: 'application/x-ndjson',
    handle: stream,
  }),
];
