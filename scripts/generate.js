// `npm run generate`: writes the files that are made from the option schemas, and the chart of the benchmarks.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { speedChart } from './generate/chart.js';
import { editorSchema, plainSchema } from './generate/json-schema.js';
import { referencePage } from './generate/reference.js';

const pathOf = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));

async function formatted(name, text) {
  const path = pathOf(name);
  return { path, text: await format(text, { ...(await resolveConfig(path)), filepath: path }) };
}

export async function generatedFiles() {
  const schema = await plainSchema();
  return [
    await formatted('config/skidway.schema.json', JSON.stringify(editorSchema(schema))),
    await formatted('docs/reference.md', referencePage(schema)),
    { path: pathOf('docs/speed.svg'), text: speedChart(readFileSync(pathOf('docs/benchmarks.md'), 'utf8')) },
  ];
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const { path, text } of await generatedFiles()) writeFileSync(path, text);
}
