import * as z from 'zod';
import { encodingNamed } from '../../framing/encoding.ts';
import {
  checkedBy,
  choice,
  commonOptions,
  duration,
  listOf,
  parsedBy,
  size,
} from '../../platform/options.ts';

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
    encoding: parsedBy(encodingNamed)
      .default('utf-8')
      .describe('The encoding of files that have no byte-order mark, such as `utf-16le` or `windows-1252`.'),
    format: choice('lines', 'cri', 'docker')
      .default('lines')
      .describe('`cri` and `docker` unwrap container logs and join the lines that the runtime split.'),
    multiline: z
      .strictObject({
        start: checkedBy((pattern) => new RegExp(pattern)).describe(
          'A regex for the first line of a record.',
        ),
        wait: duration
          .prefault('2s')
          .describe('How long a file must be quiet before its last record goes out.'),
      })
      .optional()
      .describe('Joins lines, such as those of a stack trace, into one record.'),
    partialLineWait: duration
      .optional()
      .describe(
        'How long a file must be unchanged before a last line with no end goes out. Default: `5m`, or `2s` under `--once`.',
      ),
    maxRecordSize: size
      .refine((bytes) => bytes >= 16 && bytes <= 256 * 1024 ** 2, 'choose a size from 16B to 256MB')
      .prefault('16MB')
      .describe('A longer record is split into records of this size, and counted.'),
    maxOpenFiles: z.int().min(1).default(256).describe('How many files this source may hold open at once.'),
  })
  .describe('Follows log files through rotation, by their content.');

export type FileSourceOptions = z.output<typeof fileSourceOptions>;
