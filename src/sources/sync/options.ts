import * as z from 'zod';
import { framingCheck, framingOptions } from '../../framing/options.ts';
import { commonOptions } from '../../platform/options.ts';

export const syncSourceOptions = z
  .strictObject({
    type: z.literal('sync'),
    ...commonOptions,
    task: z.string().describe('The mirror task whose repository it reads.'),
    ...framingOptions,
  })
  .check(framingCheck)
  .describe("Reads a mirror task's copies as their bytes land, each line once.");

export type SyncSourceOptions = z.output<typeof syncSourceOptions>;
