// Building blocks for option schemas. Only the main thread loads these: other threads get parsed options as plain data.
import * as z from 'zod';
import { describeError } from './errors.ts';
import { parseDuration, parseSize } from './units.ts';

/** Text that `parse` turns into a value. What it throws becomes the option's error. */
export function parsedBy<T>(parse: (text: string) => T): z.ZodType<T, string | number> {
  return z.union([z.string(), z.number()]).transform((value, context): T => {
    try {
      return parse(String(value));
    } catch (error) {
      context.addIssue(describeError(error));
      return z.NEVER;
    }
  });
}

/** Text that stays as it is, provided that `check` does not throw. */
export function checkedBy(check: (text: string) => unknown): z.ZodType<string, string | number> {
  return parsedBy((text) => (check(text), text));
}

/** One of a few words, in any letter case and spacing: `No Max` is `nomax`. */
export function choice<const T extends string>(...words: [T, ...T[]]): z.ZodType<T> {
  const plain = (text: string): string => text.toLowerCase().replaceAll(/[\s_-]/g, '');
  const spelled = (value: unknown): unknown =>
    words.find((word) => typeof value === 'string' && plain(word) === plain(value)) ?? value;
  return z.preprocess(spelled, z.enum(words));
}

/** A list, or its only item written bare. */
export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.preprocess(
    (value) => (Array.isArray(value) || value === undefined ? value : [value]),
    z.array(item),
  );
}

/** A size in bytes. */
export const size = parsedBy(parseSize);

/** A duration in milliseconds. */
export const duration = parsedBy(parseDuration);

/** The options that every source, forwarder and appender takes. */
export const commonOptions = {
  description: z.string().optional().describe('A note for people, shown by `check` and `status`.'),
  enabled: z.boolean().default(true).describe('Set to false to switch it off and keep its state.'),
};

/** YAML reads `0640` as the decimal number 640, so the digits are always taken as octal. */
function parseMode(text: string): number {
  if (!/^0?[67][0-7]{2}$/.test(text)) {
    throw new Error(
      `"${text}" is not a mode that its owner can read and write: write octal digits, such as 0640`,
    );
  }
  return Number.parseInt(text, 8);
}

/** The options of whatever creates files for others to read. */
export const permissionOptions = {
  fileMode: parsedBy(parseMode)
    .optional()
    .describe(
      'The permissions of the files that it creates. Default: `0640`, but never more than those of the file that one is made from.',
    ),
  group: z
    .union([z.string(), z.int().min(0)])
    .optional()
    .describe('The group, by name or id, of the files that it creates.'),
};
