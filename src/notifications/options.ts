import * as z from 'zod';
import { accountName, httpUrl, secret } from '../remote/accounts/options/parts.ts';
import { choice, duration, listOf } from '../platform/options.ts';
import { commandLine } from './command-line.ts';

const basics = {
  name: z.string().optional().describe('What messages call it.'),
  timeout: duration.prefault('30s').describe('How long it may take.'),
};

export const notificationTaskOptions = z.discriminatedUnion('type', [
  z
    .strictObject({
      type: z.literal('script'),
      ...basics,
      command: commandLine
        .refine(
          (words) => !words.some((word) => word.includes('[FILE_PATH]')),
          "a file's name could be taken for code or an option here: have the program read the variable SKIDWAY_FILE",
        )
        .describe('The program and its arguments. No shell runs unless the command names one.'),
    })
    .describe('Runs a program.'),
  z
    .strictObject({
      type: z.literal('mail'),
      ...basics,
      account: accountName('smtp').optional().describe('Default: the first `smtp` account.'),
      to: listOf(z.string())
        .refine((addresses) => addresses.length > 0, 'name at least one recipient')
        .describe('The recipients.'),
      subject: z.string().default('Skidway: [FILE_NOTIFICATION_TYPE]').describe('The subject line.'),
    })
    .describe('Sends a mail that lists what happened.')
    .meta({ needsAccountType: 'smtp' }),
  z
    .strictObject({
      type: z.literal('rest'),
      ...basics,
      url: httpUrl.meta({ writeOnly: true }).describe('The address to call.'),
      method: choice('GET', 'POST', 'PUT', 'PATCH', 'DELETE').default('POST').describe('The HTTP method.'),
      params: z
        .record(z.string(), z.string())
        .default({})
        .describe('Sent as a form, or in the query of a GET or DELETE. With none, the body is JSON.'),
      headers: z.record(z.string(), secret).default({}).describe('More request headers.'),
      ca: z
        .string()
        .optional()
        .describe("A PEM file with the certificates to trust, in place of the system's."),
    })
    .describe('Calls an HTTP address.'),
]);

const failureNumberOfRetries = z
  .int()
  .min(-1)
  .default(3)
  .describe('How many failures in a row of one thing it takes to alert. `-1` alerts at the first.');
const failureRetriesTime = duration.optional().describe('How long it must also have been failing.');
const KEEP_SEND_TIME = 'How long to wait before alerting again of the same thing.';
const RULES = 'Which notifications go to which tasks.';

const rule = {
  sendForEach: z.boolean().default(false).describe('One alert for each notification, not one for them all.'),
  failureNotificationKeepSendTime: duration
    .optional()
    .describe('For this rule, in place of the option of that name above.'),
  tasks: listOf(notificationTaskOptions).describe('What sends the alert.'),
};

export const taskNotifications = z.strictObject({
  failureNumberOfRetries,
  failureRetriesTime,
  failureNotificationKeepSendTime: duration
    .optional()
    .describe(`${KEEP_SEND_TIME} Default: alert at every failure.`),
  rules: listOf(
    z.strictObject({
      types: listOf(
        choice('FILE_COMPLETED', 'FILE_DELETE', 'FILE_READ_FAILURE', 'FILE_WRITE_FAILURE', 'TASK_FAILED'),
      )
        .default(['FILE_COMPLETED'])
        .describe('What it is sent for. Default: `FILE_COMPLETED`.'),
      sendInBackground: z.boolean().default(false).describe('The run goes on while the alert is sent.'),
      sendAtEnd: z.boolean().default(true).describe('Waits for the end of the run.'),
      ...rule,
    }),
  ).describe(RULES),
});

export const forwarderNotifications = z.strictObject({
  failureNumberOfRetries,
  failureRetriesTime,
  failureNotificationKeepSendTime: duration.prefault('1h').describe(KEEP_SEND_TIME),
  rules: listOf(
    z.strictObject({
      types: listOf(choice('ARCHIVE_FINISHED', 'APPENDER_FAILING')).describe('What it is sent for.'),
      ...rule,
    }),
  ).describe(RULES),
});

export type NotificationTask = z.output<typeof notificationTaskOptions>;
export type NotificationOptions = z.output<typeof taskNotifications | typeof forwarderNotifications>;
export type NotificationType = NotificationOptions['rules'][number]['types'][number];
