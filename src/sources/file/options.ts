import * as z from 'zod';
import { framingCheck, framingOptions } from '../../framing/options.ts';
import { choice, commonOptions, duration, listOf } from '../../platform/options.ts';

const globs = listOf(z.string().min(1));

export const fileSourceOptions = z
  .strictObject({
    type: z.literal('file'),
    ...commonOptions,
    paths: globs
      .refine((paths) => paths.length > 0, 'name at least one file or glob')
      .describe('Files or globs to follow. `**` crosses folders.'),
    exclude: globs
      .default([])
      .describe('Globs to leave out. One with no slash is compared with the file name.'),
    rotatedPaths: globs
      .default([])
      .describe('More places to seek rotated generations, besides `NAME.*` and `NAME-*` next to each log.'),
    startAt: choice('beginning', 'end')
      .default('beginning')
      .describe('`end` skips what exists at the very first start, and nothing later.'),
    ...framingOptions,
    partialLineWait: duration
      .optional()
      .describe(
        'How long a file must be unchanged before a last line with no end goes out. Default: `5m`, or `2s` under `--once`.',
      ),
    maxOpenFiles: z.int().min(1).default(256).describe('How many files this source may hold open at once.'),
  })
  .check(framingCheck)
  .describe('Follows log files through rotation, by their content.');

export type FileSourceOptions = z.output<typeof fileSourceOptions>;
