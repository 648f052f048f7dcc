import * as z from 'zod';
import { accountName } from '../../remote/accounts/options/parts.ts';
import { commonOptions, duration, parsedBy } from '../../platform/options.ts';

const zonedTime = z.iso.datetime({ offset: true });

/** A time is given as milliseconds since the epoch. */
function parseStart(text: string): 'beginning' | 'end' | number {
  const word = text.trim().toLowerCase();
  if (word === 'beginning' || word === 'end') return word;
  const time = word
    .toUpperCase()
    .replace(' ', 'T')
    .replace(/(T\d\d:\d\d)(?!:)/, '$1:00')
    .replace(' ', '');
  if (zonedTime.safeParse(time).success) return Date.parse(time);
  throw new Error('write beginning, end, or a time with its offset, such as 2025-03-01T08:00:00+08:00');
}

export const logstoreSourceOptions = z
  .strictObject({
    type: z.literal('logstore'),
    ...commonOptions,
    account: accountName('sls').describe('The `sls` account of its project.'),
    logstore: z
      .string()
      .regex(/^[a-z0-9][a-z0-9_-]*$/, {
        error: 'write the name of a Logstore: lower-case letters, digits, - and _',
      })
      .describe('The Logstore to read.'),
    startAt: parsedBy(parseStart)
      .prefault('beginning')
      .describe(
        '`beginning`; `end`, which skips what exists at the very first start; or a time of arrival, such as `2025-03-01T08:00:00Z`.',
      ),
    pollInterval: duration
      .refine((ms) => ms >= 20 && ms <= 3_600_000, 'choose a duration from 20ms to 1h')
      .prefault('1s')
      .describe('How often each shard is asked whether it has grown.'),
  })
  .describe('Reads a Logstore of Alibaba Cloud Simple Log Service.');

export type LogstoreSourceOptions = z.output<typeof logstoreSourceOptions>;
