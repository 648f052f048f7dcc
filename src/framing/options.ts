import * as z from 'zod';
import { checkedBy, choice, duration, parsedBy, size } from '../platform/options.ts';
import { userRegex } from '../regex/user-regex.ts';
import { encodingNamed } from './encoding.ts';

/** The options of a source that splits bytes into records. */
export const framingOptions = {
  encoding: parsedBy(encodingNamed)
    .default('utf-8')
    .describe('The encoding of files that have no byte-order mark, such as `utf-16le` or `windows-1252`.'),
  format: choice('lines', 'cri', 'docker')
    .default('lines')
    .describe('`cri` and `docker` unwrap container logs and join the lines that the runtime split.'),
  recordEnd: choice('newline', 'nul')
    .default('newline')
    .describe("What ends a record: LF or CRLF; or a NUL byte, as Log4j's GELF layout writes."),
  multiline: z
    .strictObject({
      start: checkedBy(userRegex).describe('A regex for the first line of a record.'),
      wait: duration
        .prefault('2s')
        .describe('How long a file must be quiet before its last record goes out.'),
    })
    .optional()
    .describe('Joins lines, such as those of a stack trace, into one record.'),
  maxRecordSize: size
    .refine((bytes) => bytes >= 16 && bytes <= 256 * 1024 ** 2, 'choose a size from 16B to 256MB')
    .prefault('16MB')
    .describe('A longer record is split into records of this size, and counted.'),
};

/** The check of those options that looks at more than one. */
export const framingCheck = z.refine<{ format: string; recordEnd: string }>(
  ({ format, recordEnd }) => format === 'lines' || recordEnd === 'newline',
  { path: ['recordEnd'], error: 'container logs are lines: remove recordEnd, or format' },
);
