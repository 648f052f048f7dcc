import * as z from 'zod';
import { isMap } from '../platform/problems.ts';

export interface MarkedOption {
  readonly path: PropertyKey[];
  readonly value: unknown;
  /** What the option's schema says of it with `meta`. */
  readonly mark: unknown;
}

/** The schemas that apply to a value or to its parts. A part comes with its key. */
function partsOf(schema: z.core.$ZodType, value: unknown): [z.core.$ZodType, unknown, PropertyKey?][] {
  const { def } = schema as z.ZodType & { def: z.core.$ZodTypes['_zod']['def'] };
  const entries = isMap(value) ? Object.entries(value) : [];
  if ('innerType' in def) return [[def.innerType, value]];
  if (def.type === 'pipe') return [def.in, def.out].map((side) => [side, value]);
  if (def.type === 'record') return entries.map(([key, item]) => [def.valueType, item, key]);
  if (def.type === 'array')
    return Array.isArray(value)
      ? value.map((item, index) => [def.element, item, index])
      : [[def.element, value]];
  if (def.type === 'object')
    return entries.flatMap(([key, item]) =>
      Object.hasOwn(def.shape, key) ? [[def.shape[key]!, item, key]] : [],
    );
  if (def.type !== 'union') return [];
  const type = isMap(value) ? value.type : undefined;
  const meant = def.options.find(
    (option) =>
      option instanceof z.ZodObject &&
      option.shape.type instanceof z.ZodLiteral &&
      option.shape.type.value === type,
  );
  return (meant ? [meant] : def.options).map((option) => [option, value]);
}

/** Every option, at any depth, whose schema has this key in its `meta`. The value may be parsed, or as it was written. */
export function* markedOptions(
  key: string,
  schema: z.core.$ZodType,
  value: unknown,
  path: PropertyKey[] = [],
): Generator<MarkedOption, void, void> {
  if (value === undefined) return;
  const mark = z.globalRegistry.get(schema)?.[key];
  if (mark !== undefined) return yield { path, value, mark };
  for (const [inner, item, step] of partsOf(schema, value))
    yield* markedOptions(key, inner, item, step === undefined ? path : [...path, step]);
}
