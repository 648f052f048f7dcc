import * as z from 'zod';
import { fileAppenderOptions } from '../appenders/file/options.ts';
import { moduleAppenderOptions } from '../appenders/module/options.ts';
import { stdoutAppenderOptions } from '../appenders/stdout/options.ts';
import { stepOptions } from '../flows/options.ts';
import { checkedBy, commonOptions, duration, listOf, parsedBy } from '../platform/options.ts';
import { parseSchedule } from '../platform/schedule.ts';
import { timeZoneNamed } from '../platform/time-zone.ts';
import { fileSourceOptions } from '../sources/file/options.ts';
import { stdinSourceOptions } from '../sources/stdin/options.ts';

/** Names become parts of state paths and of `FORWARDER/APPENDER`, so they hold nothing that either would misread. */
const name = z
  .string()
  .regex(
    /^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$/,
    'a name is up to 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit',
  );

export const sourceOptions = z.discriminatedUnion('type', [fileSourceOptions, stdinSourceOptions]);

export const appenderOptions = z.discriminatedUnion('type', [
  fileAppenderOptions,
  stdoutAppenderOptions,
  moduleAppenderOptions,
]);

export const flowOptions = z.array(stepOptions);

export const forwarderOptions = z
  .strictObject({
    ...commonOptions,
    sources: listOf(z.string())
      .refine((names) => names.length > 0, 'name at least one source')
      .describe('The names of the sources that it reads.'),
    schedule: parsedBy(parseSchedule)
      .prefault('on-arrival')
      .describe('When it forwards: `on-arrival`, an interval such as `30s`, or a cron line.'),
    appenders: z
      .record(name, appenderOptions)
      .refine((appenders) => Object.keys(appenders).length > 0, 'add at least one appender')
      .describe('Where records go, by name. Each appender gets every record and keeps its own position.'),
  })
  .describe('Sends the records of its sources to its appenders.');

export const configSchema = z
  .strictObject({
    stateDir: z
      .string()
      .default('.skidway')
      .describe("The folder for positions, journals and Skidway's own log. `--state-dir` overrides it."),
    timeZone: checkedBy(timeZoneNamed)
      .optional()
      .describe("The zone of dates in file names, layouts and cron lines. Default: the machine's."),
    shutdownTimeout: duration
      .prefault('20s')
      .describe('How long a stop may go on forwarding what local sources already hold.'),
    sources: z.record(name, sourceOptions).default({}).describe('Where records come from, by name.'),
    flows: z
      .record(name, flowOptions)
      .default({})
      .describe('Lists of steps that filter and reshape records, by name.'),
    forwarders: z
      .record(name, forwarderOptions)
      .default({})
      .describe('Which sources go to which appenders, by name.'),
  })
  .describe('A Skidway configuration.');

export type SourceOptions = z.output<typeof sourceOptions>;
export type AppenderOptions = z.output<typeof appenderOptions>;
export type ForwarderOptions = z.output<typeof forwarderOptions>;

/** Plain data, which threads can be sent. `stateDir` is absolute; components resolve their own paths. */
export type Config = z.output<typeof configSchema> & {
  /** The absolute folder at which relative paths start. */
  baseDir: string;
};
