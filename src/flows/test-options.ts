// What `skidway test` checks: some input for an appender's flow and layout, and what must come of it.
import * as z from 'zod';
import { readInstant } from '../platform/instant.ts';
import { listOf, parsedBy } from '../platform/options.ts';
import { timeZoneNamed } from '../platform/time-zone.ts';

function parseTime(text: string): number {
  const epochMs = readInstant(text, timeZoneNamed('UTC'));
  if (epochMs === undefined)
    throw new Error(`"${text}" is not a time: write one such as 2026-03-02T08:00:00Z`);
  return epochMs;
}

const line = z.string({ error: 'write a line as text, in quotes if it begins with { or [, or holds ": "' });

/** A block of text, or a list of lines. Either way each line ends in LF. */
const lines = listOf(line).transform((texts) =>
  texts.map((text) => (text.endsWith('\n') ? text : `${text}\n`)).join(''),
);

const values = z.record(z.string(), z.unknown());

const givenRecord = z.strictObject({
  message: line.describe('Its text, which may have several lines.'),
  timestamp: parsedBy(parseTime).optional().describe('Its time. Default: `now`.'),
  level: z.string().optional().describe('Its level.'),
  logger: z.string().optional().describe('Its logger.'),
  thread: z.string().optional().describe('Its thread.'),
  fields: values.optional().describe('The fields that its source gave it.'),
});

export const flowTestOptions = z
  .strictObject({
    name: z.string().min(1).describe('What it shows.'),
    appender: z
      .string()
      .optional()
      .describe('`FORWARDER/APPENDER` or `FORWARDER`. It may be left out if there is only one appender.'),
    source: z
      .string()
      .optional()
      .describe("The source that the input comes from. Default: the forwarder's first."),
    origin: z
      .strictObject({
        host: z.string().default('localhost').describe('`origin.host`.'),
        path: z
          .string()
          .default('/var/log/test.log')
          .describe('`origin.path`. Its last part is `origin.file`.'),
      })
      .prefault({})
      .describe('Where the input comes from.'),
    now: parsedBy(parseTime)
      .prefault('2026-01-01T00:00:00Z')
      .describe('The time at which the input arrives.'),
    input: lines.optional().describe('Lines, which are split into records as the source would split them.'),
    records: listOf(givenRecord).optional().describe('Whole records, in place of `input`.'),
    output: lines.optional().describe('All that the layout must print.'),
    fields: listOf(values)
      .optional()
      .describe('For each record that passes, values that it must have. `null` means that it has none.'),
    dropped: z.boolean().optional().describe('Whether the flow must leave out all of the input.'),
  })
  .superRefine(
    ({ input, records, output, fields, dropped }, context) => {
      if ((input === undefined) === (records === undefined)) context.addIssue('give either input or records');
      if ((output ?? fields ?? dropped) === undefined)
        context.addIssue('say what must come of the input: give output, fields or dropped');
      if (dropped && (output ?? fields) !== undefined)
        context.addIssue({
          code: 'custom',
          path: ['dropped'],
          message: 'dropped records have no output or fields',
        });
    },
    { when: ({ issues }) => issues.length === 0 },
  )
  .describe('One check of a flow and layout.');

export type FlowTest = z.output<typeof flowTestOptions>;
