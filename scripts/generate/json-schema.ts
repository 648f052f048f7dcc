// The JSON Schema that editors get.
import type { Schema } from './schema.ts';

const REFERENCE = { $ref: '#/definitions/reference' };

/** What else the loader takes in the place of an option. */
function alternativesTo({ type, items, enum: choices }: Schema, hasShortForm = false): Schema[] {
  if (hasShortForm) return [items ?? { type: 'string' }];
  return choices || ['integer', 'number', 'boolean'].includes(String(type)) ? [REFERENCE] : [];
}

function widened({ kind: _kind, hasShortForm, description, default: byDefault, ...rules }: Schema): Schema {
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
export function editorSchema(plain: Schema): object {
  const reference = { type: 'string', pattern: String.raw`\$\{(env|file):[^{}]*\}` };
  return { $schema: plain.$schema, title: 'Skidway', ...widened(plain), definitions: { reference } };
}
