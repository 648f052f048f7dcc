import * as z from 'zod';
import { accountOptions } from '../remote/accounts/options.ts';
import { execAppenderOptions } from '../appenders/exec/options.ts';
import { fileAppenderOptions } from '../appenders/file/options.ts';
import { moduleAppenderOptions } from '../appenders/module/options.ts';
import { stdoutAppenderOptions } from '../appenders/stdout/options.ts';
import { streamAppenderOptions } from '../appenders/stream/options.ts';
import { tableAppenderOptions } from '../appenders/table/options.ts';
import { stepOptions } from '../flows/options.ts';
import { flowTestOptions } from '../flows/test-options.ts';
import { forwarderNotifications } from '../notifications/options.ts';
import { checkedBy, commonOptions, duration, listOf, parsedBy } from '../platform/options.ts';
import { parseSchedule } from '../platform/schedule.ts';
import { timeZoneNamed } from '../platform/time-zone.ts';
import { changelogSourceOptions } from '../sources/changelog/options.ts';
import { fileSourceOptions } from '../sources/file/options.ts';
import { logstoreSourceOptions } from '../sources/logstore/options.ts';
import { stdinSourceOptions } from '../sources/stdin/options.ts';
import { streamSourceOptions } from '../sources/stream/options.ts';
import { syncSourceOptions } from '../sources/sync/options.ts';
import { collectionTaskOptions } from '../sync/collection/options.ts';
import { mirrorTaskOptions } from '../sync/mirror/options.ts';
import { consoleOptions, metricsOptions } from './console-options.ts';

/** Names become parts of state paths and of `FORWARDER/APPENDER`, so they hold nothing that either would misread. */
const name = z
  .string()
  .regex(
    /^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$/,
    'a name is up to 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit',
  );

export const taskOptions = z.discriminatedUnion('type', [mirrorTaskOptions, collectionTaskOptions]);

export const sourceOptions = z.discriminatedUnion('type', [
  fileSourceOptions,
  stdinSourceOptions,
  syncSourceOptions,
  changelogSourceOptions,
  logstoreSourceOptions,
  streamSourceOptions,
]);

export const appenderOptions = z.discriminatedUnion('type', [
  fileAppenderOptions,
  stdoutAppenderOptions,
  moduleAppenderOptions,
  execAppenderOptions,
  tableAppenderOptions,
  streamAppenderOptions,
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
    notifications: forwarderNotifications
      .optional()
      .describe('Alerts about finished archives and failing appenders.'),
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
    console: consoleOptions.optional(),
    metrics: metricsOptions.optional(),
    accounts: z
      .record(z.string().min(1).max(200), accountOptions)
      .default({})
      .describe('Connections to other hosts and services, by name.'),
    syncTasks: z
      .record(name, taskOptions)
      .default({})
      .describe('Work that copies files between hosts, by name.'),
    sources: z.record(name, sourceOptions).default({}).describe('Where records come from, by name.'),
    flows: z
      .record(name, flowOptions)
      .default({})
      .describe('Lists of steps that filter and reshape records, by name.'),
    forwarders: z
      .record(name, forwarderOptions)
      .default({})
      .describe('Which sources go to which appenders, by name.'),
    tests: z
      .array(flowTestOptions)
      .default([])
      .describe('Checks of flows and layouts, which `skidway test` runs.'),
  })
  .describe('A Skidway configuration.');

export type TaskOptions = z.output<typeof taskOptions>;
export type SourceOptions = z.output<typeof sourceOptions>;
export type AppenderOptions = z.output<typeof appenderOptions>;
export type ForwarderOptions = z.output<typeof forwarderOptions>;

/** Plain data, which threads can be sent. `stateDir` is absolute; components resolve their own paths. */
export type Config = z.output<typeof configSchema> & {
  /** The absolute folder at which relative paths start. */
  baseDir: string;
};
