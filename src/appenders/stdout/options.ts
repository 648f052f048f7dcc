import * as z from 'zod';
import { textAppenderOptions } from '../../pipeline/appender-options.ts';

export const stdoutAppenderOptions = z
  .strictObject({ type: z.literal('stdout'), ...textAppenderOptions })
  .describe('Writes records to standard output, at least once.');

export type StdoutAppenderOptions = z.output<typeof stdoutAppenderOptions>;
