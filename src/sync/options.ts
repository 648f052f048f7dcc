import * as z from 'zod';
import { taskNotifications } from '../notifications/options.ts';
import { commonOptions, parsedBy } from '../platform/options.ts';
import { parseTaskSchedule } from '../platform/schedule.ts';

/** The options that every sync task takes. */
export const taskOptions = {
  ...commonOptions,
  schedule: parsedBy(parseTaskSchedule)
    .prefault('1m')
    .describe('When it runs: an interval, a cron line, `startup`, `manual` or, for a mirror, `continuous`.'),
  runAtStartup: z
    .boolean()
    .default(false)
    .describe('Also run when the service starts, as an interval always does.'),
  notifications: taskNotifications.optional().describe('Alerts about files and failures.'),
};
