// `npm run generate`: writes the files that are made from the option schemas.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { editorSchema, plainSchema } from './generate/json-schema.js';
import { referencePage } from './generate/reference.js';

async function formatted(name, text) {
  const path = fileURLToPath(new URL(`../${name}`, import.meta.url));
  return { path, text: await format(text, { ...(await resolveConfig(path)), filepath: path }) };
}

export async function generatedFiles() {
  const schema = await plainSchema();
  return [
    await formatted('config/skidway.schema.json', JSON.stringify(editorSchema(schema))),
    await formatted('docs/reference.md', referencePage(schema)),
  ];
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const { path, text } of await generatedFiles()) writeFileSync(path, text);
}
