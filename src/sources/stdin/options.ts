import * as z from 'zod';
import { commonOptions } from '../../platform/options.ts';

export const stdinSourceOptions = z
  .strictObject({ type: z.literal('stdin'), ...commonOptions })
  .describe('Reads lines from standard input, saving them in the state folder until they are delivered.');
