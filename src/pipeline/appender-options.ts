import * as z from 'zod';
import { layoutOption } from '../layout/options.ts';
import { commonOptions, size } from '../platform/options.ts';

/** The options that every appender takes. */
export const appenderOptions = {
  ...commonOptions,
  flow: z
    .string()
    .optional()
    .describe('The flow that records pass through first. Without one, it takes all data.'),
  maxFailedRecords: z
    .int()
    .min(1)
    .default(100_000)
    .describe(
      'While this many records are set aside, or this many have failed, new ones wait in the source.',
    ),
  maxFailedSize: size.prefault('256MB').describe('The same limit, by the size of those records on disk.'),
};

/** The options of appenders that write text. */
export const textAppenderOptions = { ...appenderOptions, layout: layoutOption };
