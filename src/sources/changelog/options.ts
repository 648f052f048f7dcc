import * as z from 'zod';
import { httpUrl, secret, trustedCertificates } from '../../remote/accounts/options/parts.ts';
import { durationIn } from '../../delivery/daemon-options.ts';
import { choice, commonOptions, size } from '../../platform/options.ts';
import { isListing } from './addresses.ts';

/** A list, whose items may themselves be separated by commas. */
function commaListOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  const split = (value: unknown): unknown[] =>
    typeof value === 'string' ? value.split(',').flatMap((part) => part.trim() || []) : [value];
  return z.preprocess((value) => [value].flat().flatMap(split), z.array(item).min(1));
}

const fields = z.strictObject({
  type: z.literal('changelog'),
  ...commonOptions,
  urls: commaListOf(httpUrl)
    .optional()
    .describe(
      'The change logs to follow. An address that ends in `/changelog` stands for all that the user may read.',
    ),
  url: commaListOf(httpUrl).optional().describe('Another name for `urls`.'),
  username: z.string().optional().describe('The Content Store user.'),
  password: secret.optional().describe("That user's password."),
  ca: trustedCertificates,
  name: z
    .string()
    .optional()
    .describe(
      "The log's name in records, reports and error files, or the start of each log's. Default: from its address.",
    ),
  types: commaListOf(choice('publication', 'person', 'section', 'publication-structural', 'classification'))
    .optional()
    .describe('Which of all the change logs to follow. Default: every type.'),
  startAt: choice('beginning', 'end')
    .default('beginning')
    .describe('`end` skips what an address holds when it is first read, and nothing later.'),
  direction: choice('previous', 'next')
    .default('previous')
    .describe(
      '`previous` reads what a log already holds from oldest to newest, and `next` from newest to oldest.',
    ),
  executors: z.int().min(1).default(3).describe('How many logs may be read at once.'),
  pollInterval: durationIn('s')
    .prefault(10)
    .describe('The time between looks at a log. A bare number is seconds.'),
  delayBeforeProcessingPage: durationIn('s', 'allowed')
    .prefault(0)
    .describe('The wait between fetching a page and handing on its entries. A bare number is seconds.'),
  bootstrapDelay: durationIn('s')
    .optional()
    .describe(
      'The wait before the first look. A bare number is seconds. Default: 5, or none under `--once`.',
    ),
  maxTotalConnections: z.int().min(1).default(10).describe('How many requests may be under way at once.'),
  connectionTimeout: durationIn('ms')
    .prefault(60_000)
    .describe('How long connecting may take. A bare number is milliseconds.'),
  responseTimeout: durationIn('ms')
    .prefault(60_000)
    .describe('How long to wait for an answer. A bare number is milliseconds.'),
  processAllRemainingPages: z
    .boolean()
    .default(true)
    .describe('Drains a backlog. `false` reads one page at each poll, except with `enableSSE` or `--once`.'),
  refreshConfigurationInterval: durationIn('m', 'allowed')
    .optional()
    .describe(
      'How often to ask again which logs there are. A bare number is minutes. Default: only at a start.',
    ),
  enableSSE: z
    .boolean()
    .default(false)
    .describe('Reads a log as soon as a server-sent event says that it changed.'),
  SSEReconnectInterval: durationIn('s')
    .prefault(10)
    .describe(
      'The wait before reconnecting the event stream, doubled at each failure. A bare number is seconds.',
    ),
  SSEMaxReconnectInterval: durationIn('s')
    .prefault(60)
    .describe('The most that the wait grows to. A bare number is seconds.'),
  SSEInactivityThreshold: durationIn('s')
    .prefault(600)
    .describe('An event stream that is silent for this long is replaced. A bare number is seconds.'),
  SSEPollInterval: durationIn('s')
    .prefault(600)
    .describe(
      'Takes the place of `pollInterval` while the event stream is connected. A bare number is seconds.',
    ),
  SSEMSecsBeforeRead: durationIn('ms', 'allowed')
    .prefault(0)
    .describe('The wait after an event, so that a burst causes one read. A bare number is milliseconds.'),
  maxSpoolSize: size
    .refine((bytes) => bytes >= 1024, 'must be at least 1KB')
    .prefault('1GB')
    .describe('Fetching pauses while this much is saved that some appender has not committed.'),
});

export const changelogSourceOptions = fields
  .superRefine((options, context) => {
    const refuse = (key: keyof typeof options, message: string): void =>
      context.addIssue({ code: 'custom', path: [key], message });
    const urls = options.urls ?? options.url;
    if (!urls) return refuse('urls', 'this is required: give it the address of a change log');
    if (options.urls && options.url) refuse('url', 'this is another name for urls: keep one of them');
    if (options.password !== undefined && options.username === undefined)
      refuse('username', 'this is required with a password');
    if (options.username !== undefined && options.password === undefined)
      refuse('password', 'this is required with a username');
    if (options.startAt === 'end' && options.direction === 'next')
      refuse('direction', 'with startAt: end there is nothing to read backwards: remove one of them');
    for (const key of ['types', 'refreshConfigurationInterval'] as const) {
      if (options[key] && !urls.some(isListing))
        refuse(
          key,
          'this applies only to all change logs: remove it, or give urls an address that ends in /changelog',
        );
    }
  })
  .describe("Follows a Content Store's change logs. A record is one entry or tombstone.");

export type ChangelogSourceOptions = z.output<typeof changelogSourceOptions>;
