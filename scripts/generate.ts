// `npm run generate`: writes the files that are made from the option schemas, and the chart of the benchmarks.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { plainSchema } from '../src/config/json-schema.ts';
import { speedChart } from './generate/chart.ts';
import { editorSchema } from './generate/json-schema.ts';
import { referencePage } from './generate/reference.ts';
import type { Schema } from './generate/schema.ts';

interface GeneratedFile {
  readonly path: string;
  readonly text: string;
}

const pathOf = (name: string): string => fileURLToPath(new URL(`../${name}`, import.meta.url));

async function formatted(name: string, text: string): Promise<GeneratedFile> {
  const path = pathOf(name);
  return { path, text: await format(text, { ...(await resolveConfig(path)), filepath: path }) };
}

export async function generatedFiles(): Promise<GeneratedFile[]> {
  const schema = plainSchema() as Schema;
  return [
    await formatted('config/skidway.schema.json', JSON.stringify(editorSchema(schema))),
    await formatted('docs/reference.md', referencePage(schema)),
    { path: pathOf('docs/speed.svg'), text: speedChart(readFileSync(pathOf('docs/benchmarks.md'), 'utf8')) },
  ];
}

if (import.meta.main) {
  for (const { path, text } of await generatedFiles()) writeFileSync(path, text);
}
