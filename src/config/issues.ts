// Turns zod's issues into problems in the words of someone writing YAML.
import type * as z from 'zod';
import { formatPath, isMap, type Problem } from '../platform/problems.ts';
import { appenderOptions, configSchema, forwarderOptions, sourceOptions, taskOptions } from './schema.ts';
import { listChoices, nearest, suggestion } from '../platform/suggest.ts';

export type Issue = z.core.$ZodIssue;

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'keys with values',
  record: 'names with their options',
};

/** What Log4j and other forwarders call our keys. */
const FOREIGN_KEYS = new Map([
  ['pattern', 'layout'],
  ['patternlayout', 'layout'],
  ['rollingpattern', 'filePattern'],
  ['max', 'maxFiles'],
  ['maxbackupindex', 'maxFiles'],
  ['size', 'sizeTrigger'],
  ['maxsize', 'sizeTrigger'],
  ['maxfilesize', 'sizeTrigger'],
  ['interval', 'timeTrigger'],
  ['path', 'fileName'],
  ['file', 'fileName'],
  ['include', 'paths'],
  ['inputs', 'sources'],
  ['outputs', 'appenders'],
  ['sinks', 'appenders'],
]);

function placeOf(key: string): string | undefined {
  const typed = (
    kind: string,
    union: typeof sourceOptions | typeof appenderOptions | typeof taskOptions,
  ): [string, z.ZodObject][] =>
    union.options.map((schema) => [`in a ${schema.shape.type.value} ${kind}`, schema]);
  const places: [string, z.ZodObject][] = [
    ['at the top level', configSchema],
    ['in a forwarder', forwarderOptions],
    ...typed('source', sourceOptions),
    ...typed('appender', appenderOptions),
    ...typed('task', taskOptions),
  ];
  return places.find(([, schema]) => Object.hasOwn(schema.shape, key))?.[0];
}

function unknownKey(key: string, known: readonly string[]): string {
  if (/^\w+[:=]/.test(key)) return 'unknown key: write a colon and a space between a key and its value';
  const place = placeOf(key);
  const foreign = FOREIGN_KEYS.get(key.toLowerCase());
  const meant = foreign && known.includes(foreign) ? foreign : nearest(key, known);
  if (place) return `this key belongs ${place}${meant ? `; or did you mean "${meant}"?` : ''}`;
  return `unknown key: ${meant ? `did you mean "${meant}"?` : `use ${listChoices(known)}`}`;
}

function kindOf(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (isMap(value)) return 'keys with values';
  return typeof value === 'string' ? `"${value}"` : String(value);
}

function wrongChoice(input: unknown, choices: readonly unknown[], noun: string): string {
  const words = choices.map(String);
  if (input === undefined) return `this is required: use ${listChoices(words)}`;
  return `${kindOf(input)} is not a known ${noun}: ${suggestion(typeof input === 'string' ? input : '', words)}`;
}

function adviceOn(input: unknown, expected: readonly string[]): string {
  if (isMap(input) && expected.includes('array')) return ': start each item with "- "';
  if (Array.isArray(input) && expected.includes('record'))
    return ': put each item under a name of your choice, as "NAME:", in place of "- "';
  if (typeof input === 'boolean' && expected.join() === 'object')
    return input ? ': write {} for the defaults' : ': leave the key out';
  return '';
}

function wrongKind(input: unknown, expected: readonly string[]): string {
  const wanted = listChoices([...new Set(expected.map((kind) => KINDS[kind] ?? kind))]);
  if (input === undefined) return `this is required: give it ${wanted}`;
  if (input === null) return `this is empty: give it ${wanted}`;
  if (typeof input === 'string') return `${kindOf(input)} is not ${wanted}`;
  return `expected ${wanted}, but found ${kindOf(input)}${adviceOn(input, expected)}`;
}

function outOfRange(origin: string, side: string, bound: number | bigint): string {
  if (origin !== 'string' && origin !== 'array') return `must be ${side} ${bound}`;
  if (side === 'at least' && bound === 1) return 'must not be empty';
  return `must have ${side} ${bound} ${origin === 'string' ? 'characters' : 'items'}`;
}

/** Zod's error map. A message that a schema states for itself takes precedence. */
export function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return wrongKind(issue.input, [issue.expected]);
    case 'invalid_value':
      return wrongChoice(issue.input, issue.values, 'choice');
    case 'too_small':
      return outOfRange(issue.origin, issue.inclusive === false ? 'more than' : 'at least', issue.minimum);
    case 'too_big':
      return outOfRange(issue.origin, issue.inclusive === false ? 'less than' : 'at most', issue.maximum);
    case 'unrecognized_keys': {
      // Only here is the schema at hand, so one line for each key is made now and split later.
      const known = Object.keys((issue.inst as z.ZodObject).shape);
      return issue.keys.map((key) => unknownKey(key, known)).join('\n');
    }
    case 'invalid_union': {
      const { discriminator, input, options } = issue;
      if (discriminator === undefined) {
        const kinds = issue.errors.flat().filter(isOtherKind);
        return wrongKind(
          input,
          kinds.map((kind) => kind.expected),
        );
      }
      if (!isMap(input) || !Array.isArray(options)) return undefined;
      return wrongChoice(input[discriminator], options, discriminator);
    }
    default:
      return undefined;
  }
}

const isOtherKind = (issue: Issue): issue is z.core.$ZodIssueInvalidType =>
  issue.code === 'invalid_type' && issue.path.length === 0;

/** A union's issue stands for those of the alternative that was meant: the closest one of the value's own kind. */
export function leavesOf(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union' || issue.errors.length === 0) return [issue];
  const alternatives = issue.errors.map((issues) => issues.flatMap(leavesOf));
  const [meant] = alternatives
    .filter((issues) => !issues.some(isOtherKind))
    .sort((a, b) => a.length - b.length);
  if (meant) return meant.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] }));
  return [{ ...alternatives.flat().find(isOtherKind)!, path: issue.path, message: issue.message }];
}

function problemsOf(issue: Issue): Problem[] {
  const { path, message } = issue;
  if (issue.code === 'invalid_key')
    return [{ path, message: issue.issues[0]?.message ?? message, inKey: true }];
  if (issue.code !== 'unrecognized_keys') return [{ path, message }];
  const lines = message.split('\n');
  return issue.keys.map((key, index) => ({
    path: [...path, key],
    message: lines[index] ?? message,
    inKey: true,
  }));
}

/** Where names belong, a `type: file` shows that the name was left out, and each option was taken for a component. */
const showsNoName = (issue: Issue): boolean =>
  issue.code === 'invalid_type' &&
  issue.expected === 'object' &&
  issue.path.at(-1) === 'type' &&
  typeof issue.input === 'string';

export function problemsIn(issues: readonly Issue[]): Problem[] {
  const parentOf = ({ path }: Issue): string => formatPath(path.slice(0, -1));
  const nameless = new Set(issues.filter(showsNoName).map(parentOf));
  return issues.flatMap((issue) => {
    if (!showsNoName(issue)) return nameless.has(parentOf(issue)) ? [] : problemsOf(issue);
    const message = 'a name is missing: put these options under one of your choice, such as "main:"';
    return [{ path: issue.path, message, inKey: true }];
  });
}
