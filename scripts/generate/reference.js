// The reference page, from the schema that `plainSchema` gives.

const TYPE_NAMES = {
  string: 'text',
  integer: 'number',
  boolean: 'true or false',
  object: 'map',
  null: 'null',
};

const code = (value) => `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``;
const choicesOf = (schema) => schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);

function typeOf(schema) {
  const { kind, type, anyOf, items, minimum, maximum } = schema;
  if (kind) return kind;
  if (choicesOf(schema)) return choicesOf(schema).map(code).join(', ');
  if (schema.oneOf) return 'map';
  if (anyOf) return [...new Set(anyOf.map(typeOf))].join(' or ');
  if (items) return `list of ${typeOf(items)}`;
  if (Array.isArray(type)) return 'text';
  if (minimum !== undefined) return `number from ${minimum}${maximum === undefined ? '' : ` to ${maximum}`}`;
  return TYPE_NAMES[type] ?? type ?? 'anything';
}

function defaultOf(option, isRequired) {
  if (isRequired) return 'required';
  return option.default === undefined || typeof option.default === 'object' ? '' : code(option.default);
}

/** One row for each option, followed by those of the options nested in it. */
function rowsOf({ properties = {}, required = [] }, prefix = '') {
  return Object.entries(properties).flatMap(([key, option]) => [
    [code(prefix + key), typeOf(option), defaultOf(option, required.includes(key)), option.description ?? ''],
    ...(key === 'notifications' ? [] : nestedRowsOf(option, prefix + key)),
  ]);
}

function nestedRowsOf({ items, additionalProperties, anyOf = [], ...option }, key) {
  return [
    ...rowsOf(option, `${key}.`),
    ...(items ? nestedRowsOf(items, `${key}[]`) : []),
    ...(additionalProperties ? nestedRowsOf(additionalProperties, `${key}.NAME`) : []),
    ...anyOf.flatMap((alternative) => nestedRowsOf(alternative, key)),
  ];
}

/** `chosenBy` is the key whose value the heading already gives. */
function optionsOf(schema, chosenBy) {
  const rows = rowsOf(schema).filter(([key]) => key !== code(chosenBy));
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', String.raw`\|`)).join(' | ')} |`;
  return [['Key', 'Value', 'Default', 'Meaning'], Array(4).fill('-'), ...rows].map(line).join('\n');
}

function variantsOf({ oneOf }, heading) {
  const key = Object.keys(oneOf[0].properties)[0];
  return oneOf.flatMap((variant) => [
    `${heading} ${choicesOf(variant.properties[key])
      .map((choice) => code(`${key}: ${choice}`))
      .join(', ')}`,
    variant.description,
    optionsOf(variant, key),
  ]);
}

function stepOf([name, step]) {
  const head = [`### ${code(name)}`, step.description];
  if (step.oneOf) return [...head, ...variantsOf(step, '####')];
  return [...head, step.properties ? optionsOf(step) : `Value: ${typeOf(step)}.`];
}

export function referencePage(root) {
  const { accounts, syncTasks, sources, flows, forwarders } = root.properties;
  const forwarder = forwarders.additionalProperties;
  const { notifications } = syncTasks.additionalProperties.oneOf[0].properties;
  const blocks = [
    '<!-- Made from the option schemas by `npm run generate`. -->',
    '# Reference',
    'Every option of the configuration file. [Configuration](configuration.md) says how values are written.',
    '## Top level',
    optionsOf(root),
    '## Accounts',
    ...variantsOf(accounts.additionalProperties, '###'),
    '## Sync tasks',
    ...variantsOf(syncTasks.additionalProperties, '###'),
    '## Sources',
    ...variantsOf(sources.additionalProperties, '###'),
    '## Forwarders',
    forwarder.description,
    optionsOf(forwarder),
    '## Appenders',
    ...variantsOf(forwarder.properties.appenders.additionalProperties, '###'),
    '## Notifications',
    'Under `notifications` in a sync task. A forwarder has the types `ARCHIVE_FINISHED` and `APPENDER_FAILING` instead.',
    optionsOf(notifications),
    ...variantsOf(notifications.properties.rules.items.properties.tasks.items, '###'),
    '## Flow steps',
    ...Object.entries(flows.additionalProperties.items.properties).flatMap(stepOf),
  ];
  return blocks.filter(Boolean).join('\n\n');
}
