import * as z from 'zod';
import { groupsOf, userRegex } from '../../regex/user-regex.ts';
import { describeError } from '../../platform/errors.ts';
import { checkedBy, choice, listOf } from '../../platform/options.ts';
import { grokFormat } from './grok.ts';

const common = {
  from: z
    .string()
    .trim()
    .min(1)
    .default('message')
    .describe('What to read: `message`, a field, or `origin.path`.'),
  onError: choice('keep', 'drop')
    .default('keep')
    .describe(
      'Whether a record that does not parse goes on unchanged or is left out. It is counted either way.',
    ),
};

function checkGroups(pattern: string): void {
  if (groupsOf(userRegex(pattern)).names.length === 0) {
    throw new Error(String.raw`the regex names no group, so it would set nothing: write one as (?<name>\S+)`);
  }
}

const formats = z.discriminatedUnion('format', [
  z.strictObject({ format: z.literal(['json', 'logfmt', 'syslog', 'combined', 'xml']), ...common }),
  z.strictObject({
    format: z.literal('regex'),
    ...common,
    pattern: checkedBy(checkGroups).describe('A regex whose named groups become fields.'),
  }),
  z
    .strictObject({
      format: z.literal('grok'),
      ...common,
      pattern: z.string().describe('A regex with `%{PATTERN:name}` in it.'),
      definitions: z.record(z.string(), z.string()).default({}).describe('Patterns of your own, by name.'),
    })
    .superRefine(({ pattern, definitions }, context) => {
      try {
        if (grokFormat(pattern, definitions).captures.length > 0) return;
        throw new Error('the pattern names no field, so it would set nothing: write one as %{WORD:name}');
      } catch (error) {
        context.addIssue({ code: 'custom', path: ['pattern'], message: describeError(error) });
      }
    }),
  z.strictObject({
    format: z.literal('csv'),
    ...common,
    columns: listOf(z.string().trim())
      .refine((names) => names.some((name) => name !== ''), 'name at least one column')
      .describe('The name of each column, in order. An empty name skips its column.'),
    delimiter: z
      .string()
      .transform((text) => (text === '\\t' ? '\t' : text))
      .refine((text) => /^[^"\n]$/.test(text), String.raw`write one character, such as ";" or "\t"`)
      .default(',')
      .describe('The character between columns.'),
    skipHeader: z
      .boolean()
      .default(true)
      .describe('Leave out rows that only repeat the names of the columns.'),
  }),
]);

/** `parse: json` is short for `parse: { format: json }`, and a format may be in any letter case. */
function spelledOut(value: unknown): unknown {
  const options = typeof value === 'string' ? { format: value } : value;
  if (typeof options !== 'object' || options === null || !('format' in options)) return options;
  return typeof options.format === 'string'
    ? { ...options, format: options.format.trim().toLowerCase() }
    : options;
}

export const parseOptions = z.preprocess(spelledOut, formats);

export type ParseOptions = z.output<typeof formats>;
