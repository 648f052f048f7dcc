import * as z from 'zod';
import { layoutOption } from '../layout/options.ts';
import { commonOptions } from '../platform/options.ts';

/** The options that every appender takes. */
export const appenderOptions = {
  ...commonOptions,
  flow: z
    .string()
    .optional()
    .describe('The flow that records pass through first. Without one, it takes all data.'),
};

/** The options of appenders that write text. */
export const textAppenderOptions = { ...appenderOptions, layout: layoutOption };
