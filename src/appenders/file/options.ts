import * as z from 'zod';
import { uploadOptions } from '../../archives/upload/options.ts';
import { textAppenderOptions } from '../../pipeline/appender-options.ts';
import { choice, duration, permissionOptions, size } from '../../platform/options.ts';
import { conflictsIn } from './conflicts.ts';

const shape = z.strictObject({
  type: z.literal('file'),
  ...textAppenderOptions,
  fileName: z
    .string()
    .optional()
    .describe(
      "The file being written. Without it, records go straight to the pattern's name (DateDirectRollover).",
    ),
  filePattern: z
    .string()
    .optional()
    .describe(
      'The names of rolled files: `%d{...}` is the date, `%i` the index. End it in `.gz`, `.zst` or `.zip` to compress.',
    ),
  sizeTrigger: size.optional().describe('Roll once the file is larger than this.'),
  timeTrigger: z
    .int()
    .min(0)
    .default(0)
    .describe("Roll after this many of the pattern's finest date unit. 0 is off."),
  modulate: z
    .boolean()
    .default(false)
    .describe('End periods on multiples of `timeTrigger`: hours 0, 3, 6 and so on.'),
  cronTrigger: z
    .string()
    .optional()
    .describe(
      'Roll at the times of this cron line, in place of `timeTrigger`. Five fields are Unix cron; six or seven are Quartz, as in Log4j.',
    ),
  startupTrigger: size
    .optional()
    .describe(
      'Roll at each start if the file has at least this size. `1B` rolls any file that is not empty.',
    ),
  rollBy: choice('arrival', 'record')
    .default('arrival')
    .describe("The clock that dates files: the time of forwarding, or each record's own timestamp."),
  fileIndex: choice('max', 'min', 'nomax')
    .default('max')
    .describe(
      'The newest archive has the highest index (`max`) or index 1 (`min`). `nomax` counts up without limit.',
    ),
  maxFiles: z
    .int()
    .min(1)
    .optional()
    .describe('How many archives to keep, across dates. Without a limit, no archive is ever deleted.'),
  maxAge: duration
    .optional()
    .describe(
      "Delete archives whose last write is older than this. Under `rollBy: record`, the records' dates count.",
    ),
  maxTotalSize: size
    .optional()
    .describe('Delete the oldest archives while together they are larger than this.'),
  maxAppenderSize: size
    .optional()
    .describe(
      'Delete the oldest archives of any route while all files of the appender together are larger than this.',
    ),
  minFreeSpace: size
    .optional()
    .describe(
      'Pause writing rather than leave the disk less than this. It deletes nothing. Default: 2% of the disk, up to 100 MB.',
    ),
  searchIndex: z
    .boolean()
    .default(true)
    .describe('Index the archives for `skidway search`, which takes up to 1% of the size of their text.'),
  upload: uploadOptions.optional(),
  compressionLevel: z
    .int()
    .min(0)
    .max(22)
    .optional()
    .describe(
      'For `.gz` and `.zip`, from 0 (none) to 9 (best), by default 6. For `.zst`, from 1 to 22, by default 3.',
    ),
  append: z
    .boolean()
    .default(true)
    .describe(
      'false empties the file at the first start and after each clean stop; never on a reload or after a crash.',
    ),
  createOnDemand: z.boolean().default(false).describe('Create the file only when there is a record for it.'),
  immediateFlush: z
    .boolean()
    .default(true)
    .describe('false gathers records for up to a second before writing.'),
  randomAccess: z
    .boolean()
    .default(true)
    .describe('Write at explicit offsets. false opens the file with `O_APPEND`.'),
  ...permissionOptions,
  maxRoutes: z
    .int()
    .min(1)
    .max(100_000)
    .default(1000)
    .describe(
      'With `%X{name}` in the names: how many values get files of their own. The rest go to `_other`.',
    ),
});

export type FileAppenderOptions = z.output<typeof shape>;

export const fileAppenderOptions = shape
  .superRefine((options, context) => {
    for (const { option, message } of conflictsIn(options))
      context.addIssue({ code: 'custom', path: [option], message });
  })
  .describe('Writes Log4j-style rolling files, exactly once.');
