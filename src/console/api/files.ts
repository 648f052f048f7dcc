import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { finished, Readable } from 'node:stream';
import { tailFilter } from '../../appenders/file/reading/live-lines.ts';
import { OutputReader } from '../../appenders/file/reading/log-files.ts';
import { describeError } from '../../platform/errors.ts';
import { readRange } from '../../platform/read-at.ts';
import { outputsNamed } from '../../service/outputs.ts';
import { HttpError } from '../http-error.ts';
import type { TailWanted } from '../tails.ts';
import { type Call, count, route } from './route.ts';
import * as z from 'zod';

const MOST_TAILS = 16;
const DOWNLOAD_BYTES = 1024 ** 2;
/** Proxies close a response that stays silent. */
const HEARTBEAT_MS = 15_000;

const named = z.strictObject({ forwarder: z.string(), appender: z.string() });
const nameOf = ({ forwarder, appender }: z.output<typeof named>): string => `${forwarder}/${appender}`;

const tails = new Set<string>();

async function download(name: string, key: string, { errands, service, reply }: Call): Promise<Readable> {
  const listed = await errands.run('findFile', service.config, name, key);
  const [output] = await outputsNamed(service.config, name);
  const reader = new OutputReader(output!.settings, output!.stateDir);
  const opened = listed && (await reader.open(listed));
  finished(
    reply.raw,
    () => void Promise.allSettled([opened?.close()]).then(() => reader[Symbol.asyncDispose]()),
  );
  if (!opened) throw new HttpError(404, `${name} has no such file. Retention may have taken it.`);
  const fileName = encodeURIComponent(basename(opened.file.path).toWellFormed()).replaceAll(/['()*]/g, '_');
  // A bucket that refuses must do so before the headers are sent.
  await opened.read(0, 1);
  reply.headers({
    'content-length': opened.size,
    'content-disposition': `attachment; filename*=UTF-8''${fileName}`,
  });
  return Readable.from(readRange(opened.read, 0, opened.size, DOWNLOAD_BYTES), { objectMode: false });
}

async function follow(name: string, { lines, route, filter }: TailWanted, call: Call): Promise<Readable> {
  const { service, errands, gate, request, reply, scrub } = call;
  const [id, config] = [randomUUID(), service.config];
  if (tails.size >= MOST_TAILS) throw new HttpError(429, `${MOST_TAILS} tails are open already.`);
  const close = (): void => {
    tails.delete(id);
    // If the thread has gone, so has the tail.
    errands.run('closeTail', id).catch(() => {});
  };
  tails.add(id);
  const opening = errands.run('openTail', id, config, name, { lines, route, filter });
  finished(reply.raw, () => void opening.then(close, () => tails.delete(id)));
  await opening;

  // After a reload the appender may write elsewhere, and the token may be gone. Clients connect again.
  const isCurrent = (): boolean => tails.has(id) && service.config === config && gate.stillAdmits(request);
  const event = (data: object): string => `data: ${JSON.stringify(data)}\n\n`;
  // Filtering again keeps a secret that was scrubbed from being guessed a letter at a time.
  const shown = (found: string[]): string[] =>
    found.map(scrub).filter((line, at) => !filter || line === found[at] || tailFilter(filter).test(line));
  async function* events(): AsyncGenerator<string> {
    yield 'retry: 500\n\n';
    try {
      for (let sentMs = performance.now(); ;) {
        const found = await errands.run('readTail', id);
        if (!isCurrent()) return;
        if (found && 'lines' in found && shown(found.lines).length === 0) continue;
        if (!found && performance.now() - sentMs < HEARTBEAT_MS) continue;
        sentMs = performance.now();
        yield found ? event('lines' in found ? { lines: shown(found.lines) } : found) : ':\n\n';
      }
    } catch (error) {
      yield event({ error: scrub(describeError(error)) });
    }
  }
  reply.header('x-accel-buffering', 'no');
  return Readable.from(events(), { objectMode: false });
}

export const fileRoutes = [
  route({
    method: 'GET',
    path: '/api/files/:forwarder/:appender',
    summary: "A file appender's files, newest first.",
    input: named.extend({ offset: count(0, 1e9), limit: count(100, 10_000) }),
    reply: z.object({
      files: z.array(
        z.object({
          key: z.string().describe('Stays the same when the file is rolled, renumbered or compressed.'),
          path: z.string(),
          route: z.string(),
          state: z
            .enum(['writing', 'archiving', 'archived', 'uploaded'])
            .describe('An `uploaded` archive has no local file.'),
          bytes: z.number(),
          textBytes: z.number().nullable().describe('Its size before compression, where that is known.'),
          records: z.number().nullable(),
          modifiedAt: z.string(),
          uploadedTo: z.string().nullable(),
        }),
      ),
      routes: z.array(z.string()),
      count: z.number(),
      bytes: z.number(),
      missing: z.array(z.string()).describe('Archives that are gone, though retention did not take them.'),
    }),
    handle: (input, { errands, service }) => errands.run('listFiles', service.config, nameOf(input), input),
  }),
  route({
    method: 'GET',
    path: '/api/files/:forwarder/:appender/download',
    summary: 'One file, as it is on disk.',
    input: named.extend({ key: z.string() }),
    reply: z.unknown(),
    mediaType: 'application/octet-stream',
    handle: (input, call) => download(nameOf(input), input.key, call),
  }),
  route({
    method: 'GET',
    path: '/api/files/:forwarder/:appender/tail',
    summary: 'The last lines and then each new one, across rolls. It ends at a reload.',
    input: named.extend({
      lines: count(100, 1000),
      route: z.string().optional(),
      filter: z.string().max(1000).optional().describe('Only lines with this text, in any case.'),
    }),
    reply: z
      .unknown()
      .describe(
        'Server-sent events: `{ lines }`, `{ error }`, or `{ skipped: true }` above 2,000 lines a second.',
      ),
    mediaType: 'text/event-stream',
    handle: (input, call) => follow(nameOf(input), input, call),
  }),
];
