// The option schemas as JSON Schema, for the reference page, for editors and for the console's forms.
import * as z from 'zod';
import { duration, size } from '../platform/options.ts';
import { configSchema } from './schema.ts';

type Def = z.core.$ZodTypes['_zod']['def'];

const defOf = (schema: z.core.$ZodType): Def => (schema as z.ZodType & { def: Def }).def;
const outOf = (def: Def): unknown => def.type === 'pipe' && def.out;

/** The schema of the options as they are written in full, with `kind` and `hasShortForm` where they apply. */
export function plainSchema(): z.core.JSONSchema.BaseSchema {
  return z.toJSONSchema(configSchema, {
    io: 'input',
    target: 'draft-7',
    override({ zodSchema, jsonSchema }) {
      let def = defOf(zodSchema);
      if (def.type === 'default') jsonSchema.default = def.defaultValue;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      while ('innerType' in def) def = defOf(def.innerType);
      if (def.type !== 'pipe') return;
      if (def.out === outOf(defOf(size))) jsonSchema.kind = 'size';
      if (def.out === outOf(defOf(duration))) jsonSchema.kind = 'duration';
      if (defOf(def.in).type === 'transform' && defOf(def.out).type !== 'enum')
        jsonSchema.hasShortForm = true;
    },
  });
}
