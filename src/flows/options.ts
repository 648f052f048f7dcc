import * as z from 'zod';
import { ORIGIN_NAMES } from '../layout/flow-record.ts';
import { patternOption } from '../layout/options.ts';
import { userRegex } from '../regex/user-regex.ts';
import { checkedBy, choice, listOf, parsedBy } from '../platform/options.ts';
import { timeZoneNamed } from '../platform/time-zone.ts';
import { compileDateParser } from '../layout/dates/date-parser.ts';
import { dateWords } from '../layout/dates/date-words.ts';
import { parseOptions } from './parsers/options.ts';
import { parseCondition } from './where/options.ts';

export { expandFlow, flowProblems, setsTimestamp } from './analysis.ts';

const FIXED_ORIGIN = "a record's origin cannot be changed";

const name = z.string().trim().min(1, 'write the name of a field');
const changeable = name.refine((text) => !ORIGIN_NAMES.includes(text), FIXED_ORIGIN);
const scalar = z.union([z.string(), z.number(), z.boolean()], { error: 'write text, in quotes if need be' });
const hasKeys = (value: object): boolean => Object.keys(value).length > 0;

const conditionOptions = z
  .strictObject({
    contains: listOf(
      scalar.transform(String).refine((text) => text !== '', 'every message contains empty text'),
    )
      .refine((texts) => texts.length > 0, 'write at least one text')
      .optional()
      .describe('Text that the message holds, or a list of which it holds any.'),
    matches: checkedBy(userRegex).optional().describe('A regex that is found in the message.'),
    where: parsedBy(parseCondition).optional().describe('A CEL expression over the record.'),
  })
  .refine(hasKeys, {
    error: 'give one of contains, matches and where',
    when: ({ issues }) => issues.length === 0,
  });

const timestampOptions = z
  .strictObject({
    field: name.default('timestamp').describe('The field that holds the time.'),
    pattern: checkedBy((pattern) => compileDateParser(pattern, timeZoneNamed('UTC')))
      .optional()
      .describe('A Java date pattern, or a named format of `%d`. Default: ISO 8601 or an epoch number.'),
    zone: checkedBy(timeZoneNamed)
      .optional()
      .describe('The zone of times that have no offset. Default: `timeZone`.'),
    locale: checkedBy(dateWords)
      .optional()
      .describe(
        'The language of month and day names in `pattern`, such as `de` or `pt-BR`. English is always read.',
      ),
  })
  .refine(({ locale, pattern }) => locale === undefined || pattern !== undefined, {
    path: ['locale'],
    error: 'a locale needs a pattern with names in it, such as d MMM yyyy HH:mm:ss',
  });

const setOptions = z
  .record(
    name,
    z.union([scalar, z.null(), z.strictObject({ pattern: patternOption })], {
      error: 'write text, a number, true, false or { pattern: "..." }',
    }),
  )
  .refine(hasKeys, 'write at least one name and its value')
  .superRefine((values, context) => {
    for (const key of ORIGIN_NAMES)
      if (key in values) context.addIssue({ code: 'custom', path: [key], message: FIXED_ORIGIN });
  });

const maskOptions = z
  .strictObject({
    kinds: listOf(choice('email', 'card', 'ipv4', 'ipv6', 'secret'))
      .default([])
      .describe('Kinds of sensitive text to hide.'),
    matches: listOf(checkedBy(userRegex)).default([]).describe('Regexes whose matches are hidden.'),
    with: z.string().default('***').describe('The text that takes their place.'),
  })
  .refine(({ kinds, matches }) => kinds.length + matches.length > 0, {
    error: 'give kinds or matches',
    when: ({ issues }) => issues.length === 0,
  });

function parseRate(text: string): number {
  const rate = text.trim().endsWith('%') ? Number(text.trim().slice(0, -1)) / 100 : Number(text);
  if (rate > 0 && rate <= 1) return rate;
  throw new Error(`"${text}" is not a share: write one above 0 and up to 1, such as 0.1 or 10%`);
}

const sampleOptions = z.strictObject({
  rate: parsedBy(parseRate).describe('The share to keep, such as `0.1` or `10%`.'),
  by: name
    .default('message')
    .describe('The value that is hashed. Records that share it stay or go together.'),
});

const moduleOptions = z.preprocess(
  (value) => (typeof value === 'string' ? { path: value } : value),
  z.strictObject({
    path: z.string().min(1).describe('A JavaScript file or package whose default export is the function.'),
    options: z.record(z.string(), z.unknown()).default({}).describe("The function's second argument."),
  }),
);

const kinds = {
  filter: conditionOptions.describe('Keeps the records that meet every condition given.'),
  drop: conditionOptions.describe('Leaves out the records that meet every condition given.'),
  parse: parseOptions.describe('Reads fields out of the message, or out of another value.'),
  timestamp: timestampOptions.describe("Sets the record's timestamp from a field."),
  set: setOptions.describe('Gives names a fixed value, or what a layout pattern prints.'),
  rename: z
    .record(name, changeable)
    .refine(hasKeys, 'write at least one old name and its new one')
    .describe('Moves values from old names to new ones.'),
  remove: listOf(changeable)
    .refine((names) => names.length > 0, 'write at least one name')
    .describe('Removes fields.'),
  mask: maskOptions.describe('Hides sensitive text in the message and in every field.'),
  sample: sampleOptions.describe('Keeps a share of the records, chosen by a hash.'),
  use: z.string().min(1).describe('Runs the steps of another flow.'),
  module: moduleOptions.describe('Runs a function of your own on each record.'),
};

export const stepOptions = z
  .strictObject(kinds)
  .partial()
  .superRefine(
    (step, context) => {
      const [first, second] = Object.keys(step);
      if (first === undefined) context.addIssue(`a step is one of ${Object.keys(kinds).join(', ')}`);
      if (second === undefined) return;
      const message = `a step does one thing: start a new list item ("- ${second}:") after ${first}`;
      context.addIssue({ code: 'custom', path: [second], message });
    },
    { when: ({ issues }) => issues.length === 0 },
  )
  .describe('One step of a flow.');

/** Has exactly one of its keys. */
export type Step = z.output<typeof stepOptions>;

export type OptionsOf<Kind extends keyof Step> = NonNullable<Step[Kind]>;
