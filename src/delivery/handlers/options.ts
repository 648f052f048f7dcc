import * as z from 'zod';
import { appenderOptions } from '../../pipeline/appender-options.ts';
import { durationIn } from '../daemon-options.ts';

/** The options that `exec` and `module` share. */
export const handlerOptions = {
  ...appenderOptions,
  agentExecutors: z
    .int()
    .min(1)
    .max(256)
    .default(1)
    .describe("How many calls may be under way at once. One item's records still go one after another."),
  itemField: z
    .string()
    .optional()
    .describe(
      'Records with the same value in this field are versions of one item. Default: `id` for a change log.',
    ),
  temporaryErrorsFolder: z
    .string()
    .optional()
    .describe(
      "Where records wait to be tried again. Default: `.temporary-errors` in the appender's state folder.",
    ),
  temporaryErrorPollInterval: durationIn('s')
    .prefault(60)
    .describe('How often they are tried again. A bare number is seconds.'),
  permanentErrorsFolder: z
    .string()
    .optional()
    .describe(
      "Where records wait for `replay`. Default: `.permanent-errors` in the appender's state folder.",
    ),
  maxFailedRecords: z
    .int()
    .min(1)
    .default(10_000)
    .describe('While either folder holds this many records, the appender takes no new ones.'),
};

export type HandlerOptions = z.output<z.ZodObject<typeof handlerOptions>>;
