// The option schemas as JSON Schema.
import { mkdirSync, rmSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'rolldown';

const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** Node 20 cannot run TypeScript, so the schemas are bundled first. */
export async function plainSchema() {
  const dir = inCheckout(`.cache/schemas-${process.pid}`);
  mkdirSync(dir, { recursive: true });
  try {
    const input = { schema: inCheckout('src/config/json-schema.ts') };
    await build({ input, platform: 'node', external: /^[^./]/, output: { dir } });
    return (await import(pathToFileURL(`${dir}/schema.js`).href)).plainSchema();
  } finally {
    rmSync(dir, { recursive: true });
  }
}

const REFERENCE = { $ref: '#/definitions/reference' };

/** What else the loader takes in the place of an option. */
function alternativesTo({ type, items, enum: choices }, hasShortForm) {
  if (hasShortForm) return [items ?? { type: 'string' }];
  return choices || ['integer', 'number', 'boolean'].includes(type) ? [REFERENCE] : [];
}

function widened({ kind: _kind, hasShortForm, description, default: byDefault, ...rules }) {
  const { properties, additionalProperties, items } = rules;
  if (properties) {
    rules.properties = Object.fromEntries(
      Object.entries(properties).map(([key, option]) => [key, widened(option)]),
    );
  }
  if (additionalProperties) rules.additionalProperties = widened(additionalProperties);
  if (items) rules.items = widened(items);
  const alternatives = rules.oneOf ?? rules.anyOf;
  // With references allowed, a value can fit more than one alternative.
  if (alternatives) Object.assign(rules, { oneOf: undefined, anyOf: alternatives.map(widened) });
  const others = alternativesTo(rules, hasShortForm);
  return { description, default: byDefault, ...(others.length > 0 ? { anyOf: [rules, ...others] } : rules) };
}

/** For editors, which must not flag short forms or references. */
export function editorSchema(plain) {
  const reference = { type: 'string', pattern: String.raw`\$\{(env|file):[^{}]*\}` };
  return { $schema: plain.$schema, title: 'Skidway', ...widened(plain), definitions: { reference } };
}
