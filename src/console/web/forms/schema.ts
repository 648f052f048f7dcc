// The little of JSON Schema that the options use, and the values that forms edit.
import { isMap } from '../../../platform/problems.ts';

export type Values = Record<string, unknown>;

export interface Schema {
  readonly type?: string | string[];
  readonly description?: string;
  readonly default?: unknown;
  readonly const?: string;
  readonly enum?: string[];
  readonly properties?: Record<string, Schema>;
  readonly required?: string[];
  readonly additionalProperties?: Schema | false;
  readonly items?: Schema;
  readonly oneOf?: Schema[];
  readonly anyOf?: Schema[];
  readonly kind?: 'size' | 'duration';
  readonly writeOnly?: boolean;
  readonly accountTypes?: string[];
}

export const asMap = (value: unknown): Values => (isMap(value) ? value : {});

/** A list's only item may be written bare. */
export const asList = (value: unknown): unknown[] =>
  Array.isArray(value) ? value : isUnset(value) ? [] : [value];

export const asText = (value: unknown): string =>
  typeof value === 'string' ? value : isUnset(value) ? '' : JSON.stringify(value);

export const isUnset = (value: unknown): boolean => value === undefined || value === null || value === '';
export const isTrue = (value: unknown): boolean => /^(?:true|yes|on)$/i.test(asText(value).trim());
export const isOn = (entry: unknown): boolean =>
  !/^(?:false|no|off)$/i.test(asText(asMap(entry).enabled).trim());
export const typeOf = (entry: unknown): string => asText(asMap(entry).type).trim().toLowerCase();

/** The same map with one value changed or, if that is undefined, gone. */
export function withValue(map: unknown, key: string, value: unknown): Values {
  return Object.fromEntries(
    Object.entries({ ...asMap(map), [key]: value }).filter(([, each]) => each !== undefined),
  );
}

export function withKeyRenamed(map: Values, from: string, to: string): Values {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key === from ? to : key, value]));
}

export function freeName(wanted: string, taken: Values): string {
  let name = wanted;
  for (let count = 2; Object.hasOwn(taken, name); count++) name = `${wanted}-${count}`;
  return name;
}

export const typesOf = ({ type, anyOf }: Schema): string[] => anyOf?.flatMap(typesOf) ?? [type ?? []].flat();
export const choicesOf = (schema: Schema): string[] | undefined =>
  schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
export const isCompound = (schema: Schema): boolean =>
  schema.oneOf !== undefined || typesOf(schema).some((type) => type === 'object' || type === 'array');

/** The key that chooses among `oneOf`, such as `type`, and the variant that each of its values chooses. */
export function variantsOf({ oneOf = [] }: Schema): { key: string; variants: Map<string, Schema> } {
  const key = Object.keys(oneOf[0]?.properties ?? {})[0] ?? 'type';
  const pairs = oneOf.flatMap((variant) =>
    (choicesOf(variant.properties![key]!) ?? []).map((name) => [name, variant] as const),
  );
  return { key, variants: new Map(pairs) };
}

/** The schema of each named entry under a key of a map. */
export const entrySchema = (parent: Schema, key: string): Schema =>
  parent.properties![key]!.additionalProperties as Schema;

/** What a value starts as when it is added. */
export function blankOf(schema: Schema): unknown {
  if (schema.oneOf) {
    const { key, variants } = variantsOf(schema);
    return { [key]: [...variants.keys()][0] };
  }
  if (schema.anyOf) return blankOf(schema.anyOf[0]!);
  if (schema.type === 'array') return [];
  if (schema.type !== 'object') return choicesOf(schema)?.[0] ?? (schema.type === 'boolean' ? false : '');
  const fixed = (schema.required ?? []).filter(
    (key) => choicesOf(schema.properties?.[key] ?? {})?.length === 1,
  );
  return Object.fromEntries(fixed.map((key) => [key, blankOf(schema.properties![key]!)]));
}
