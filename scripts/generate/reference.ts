// The reference page, from the schema that `plainSchema` gives.
import type { Schema } from './schema.ts';

/** A paragraph, heading or table. One that is absent is left out. */
type Block = string | undefined;

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  integer: 'number',
  boolean: 'true or false',
  object: 'map',
  null: 'null',
};

const code = (value: unknown): string => `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``;
const choicesOf = (schema: Schema): unknown[] | undefined =>
  schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);

function typeOf(schema: Schema): string {
  const { kind, type, anyOf, items, minimum, maximum } = schema;
  if (kind) return kind;
  if (choicesOf(schema)) return choicesOf(schema)!.map(code).join(', ');
  if (schema.oneOf) return 'map';
  if (anyOf) return [...new Set(anyOf.map(typeOf))].join(' or ');
  if (items) return `list of ${typeOf(items)}`;
  if (Array.isArray(type)) return 'text';
  if (minimum !== undefined) return `number from ${minimum}${maximum === undefined ? '' : ` to ${maximum}`}`;
  return TYPE_NAMES[type ?? ''] ?? type ?? 'anything';
}

function defaultOf(option: Schema, isRequired: boolean): string {
  if (isRequired) return 'required';
  return option.default === undefined || typeof option.default === 'object' ? '' : code(option.default);
}

/** One row for each option, followed by those of the options nested in it. */
function rowsOf({ properties = {}, required = [] }: Schema, prefix = ''): string[][] {
  return Object.entries(properties).flatMap(([key, option]) => [
    [code(prefix + key), typeOf(option), defaultOf(option, required.includes(key)), option.description ?? ''],
    ...(key === 'notifications' ? [] : nestedRowsOf(option, prefix + key)),
  ]);
}

function nestedRowsOf(
  { items, additionalProperties, anyOf = [], ...option }: Schema,
  key: string,
): string[][] {
  return [
    ...rowsOf(option, `${key}.`),
    ...(items ? nestedRowsOf(items, `${key}[]`) : []),
    ...(additionalProperties ? nestedRowsOf(additionalProperties, `${key}.NAME`) : []),
    ...anyOf.flatMap((alternative) => nestedRowsOf(alternative, key)),
  ];
}

/** `chosenBy` is the key whose value the heading already gives. */
function optionsOf(schema: Schema, chosenBy?: string): string {
  const rows = rowsOf(schema).filter(([key]) => key !== code(chosenBy));
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', String.raw`\|`)).join(' | ')} |`;
  return [['Key', 'Value', 'Default', 'Meaning'], Array(4).fill('-'), ...rows].map(line).join('\n');
}

function variantsOf({ oneOf = [] }: Schema, heading: string): Block[] {
  const key = Object.keys(oneOf[0]!.properties!)[0]!;
  return oneOf.flatMap((variant) => [
    `${heading} ${choicesOf(variant.properties![key]!)!
      .map((choice) => code(`${key}: ${choice}`))
      .join(', ')}`,
    variant.description,
    optionsOf(variant, key),
  ]);
}

function stepOf([name, step]: [string, Schema]): Block[] {
  const head = [`### ${code(name)}`, step.description];
  if (step.oneOf) return [...head, ...variantsOf(step, '####')];
  return [...head, step.properties ? optionsOf(step) : `Value: ${typeOf(step)}.`];
}

const optionOf = (schema: Schema, key: string): Schema => schema.properties![key]!;
/** The schema of each value in a map of named things, such as `sources`. */
const namedIn = (schema: Schema, key: string): Schema => optionOf(schema, key).additionalProperties!;

export function referencePage(root: Schema): string {
  const forwarder = namedIn(root, 'forwarders');
  const notifications = optionOf(namedIn(root, 'syncTasks').oneOf![0]!, 'notifications');
  const blocks = [
    '<!-- Made from the option schemas by `npm run generate`. -->',
    '# Reference',
    'Every option of the configuration file. [Configuration](configuration.md) says how values are written.',
    '## Top level',
    optionsOf(root),
    '## Accounts',
    ...variantsOf(namedIn(root, 'accounts'), '###'),
    '## Sync tasks',
    ...variantsOf(namedIn(root, 'syncTasks'), '###'),
    '## Sources',
    ...variantsOf(namedIn(root, 'sources'), '###'),
    '## Forwarders',
    forwarder.description,
    optionsOf(forwarder),
    '## Appenders',
    ...variantsOf(namedIn(forwarder, 'appenders'), '###'),
    '## Notifications',
    'Under `notifications` in a sync task. A forwarder has the types `ARCHIVE_FINISHED` and `APPENDER_FAILING` instead.',
    optionsOf(notifications),
    ...variantsOf(optionOf(optionOf(notifications, 'rules').items!, 'tasks').items!, '###'),
    '## Flow steps',
    ...Object.entries(namedIn(root, 'flows').items!.properties!).flatMap(stepOf),
    '## Tests',
    optionsOf(optionOf(root, 'tests').items!),
  ];
  return blocks.filter(Boolean).join('\n\n');
}
