import { createReadStream } from 'node:fs';
import { hostname } from 'node:os';
import { basename, resolve } from 'node:path';
import { stringify } from 'yaml';
import { loadConfig } from '../config/load.ts';
import { escapeReferences } from '../config/references.ts';
import type { Config } from '../config/schema.ts';
import { TextEncoding } from '../framing/encoding.ts';
import { misreadingOf } from '../framing/misreading.ts';
import { lineEnds } from '../framing/kernel/index.ts';
import { jsonOf } from '../layout/flow-record.ts';
import { firstRecords } from '../pipeline/sample.ts';
import type { SampleRequest } from '../pipeline/source.ts';
import { UsageError } from '../platform/errors.ts';
import { framerOf, MAX_GIVEN_BYTES, recordsOfLines } from '../service/given-lines.ts';
import { type GivenSample, type Preview, previewOf, samplesOf } from '../service/preview.ts';
import { testFromSample } from '../service/test-from-sample.ts';
import { assignments, describeRecord, labelled } from './traces.ts';
import { printable } from './wording.ts';

interface PreviewOptions {
  readonly config: string;
  readonly input?: string;
  readonly lines: number;
  readonly from?: number;
  readonly json?: boolean;
  readonly asTest?: boolean;
}

/** How many lines are read for each record wanted, when the source joins them. */
const LINES_PER_JOINED_RECORD = 500;

/** Shows what each step and the layout make of some sample records. It writes nothing. */
export async function preview(target: string | undefined, options: PreviewOptions): Promise<number> {
  const config = await loadConfig(options.config);
  const { input, lines, from } = options;
  const sample =
    input === undefined ? { count: lines, fromMs: from } : await givenSample(config, input, lines);
  if (options.asTest) return printTests(config, target, sample);
  const previews = await previewOf(config, target, sample);
  if (previews.length === 0) throw new UsageError(`${options.config} has no enabled forwarder to preview`);
  console.log(options.json ? jsonOf(previews) : previews.map(describePreview).join('\n\n'));
  return 0;
}

async function printTests(
  config: Config,
  target: string | undefined,
  sample: SampleRequest | GivenSample,
): Promise<number> {
  const tests: object[] = [];
  for await (const { appender, batches } of samplesOf(config, target, sample))
    for (const batch of batches)
      if (batch.bytes.length > 0) tests.push(await testFromSample(config, appender.name, batch));
  if (tests.length === 0)
    throw new UsageError('There are no records to make a test of. Give sample lines with --input.');
  process.stdout.write(escapeReferences(stringify({ tests }, { lineWidth: 0, blockQuote: 'literal' })));
  console.error('The input is not masked. Take out any secrets before you keep these tests.');
  return 0;
}

/** Sample lines are split into records as the source would split them. */
async function givenSample(config: Config, input: string, lines: number): Promise<GivenSample> {
  const joinsLines = Object.values(config.sources).some((source) => framerOf(source).joinsLines);
  const { bytes, complete } = await readLines(input, lines * (joinsLines ? LINES_PER_JOINED_RECORD : 1));
  const path = input === '-' ? 'stdin' : resolve(input);

  return async (name) => {
    const source = config.sources[name]!;
    const encoding =
      source.type === 'file'
        ? new TextEncoding(source.encoding, bytes, source.recordEnd)
        : new TextEncoding('utf-8', bytes);
    const text = Buffer.from(bytes.subarray(encoding.markLength));
    const misreading = misreadingOf(text, encoding);
    if (misreading) console.error(`Warning: ${path} ${misreading}`);
    const origin = { source: name, host: hostname(), path, file: basename(path) };
    const release = complete ? 'everything' : 'record';
    return [
      firstRecords(recordsOfLines(source, text, { origin, nowMs: Date.now(), encoding, release }), lines),
    ];
  };
}

/** Stops once it has enough, so that the input can be a huge file or a pipe that never ends. */
async function readLines(input: string, count: number): Promise<{ bytes: Buffer; complete: boolean }> {
  const chunks: Buffer[] = [];
  let [size, lines] = [0, 0];
  try {
    for await (const chunk of (input === '-'
      ? process.stdin
      : createReadStream(input)) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      size += chunk.length;
      lines += lineEnds(chunk).length;
      if (lines >= count || size > MAX_GIVEN_BYTES) return { bytes: Buffer.concat(chunks), complete: false };
    }
  } catch (cause) {
    throw new UsageError(`Cannot read the sample lines in ${input}`, { cause });
  }
  return { bytes: Buffer.concat(chunks), complete: true };
}

function describePreview({ appender, flow, source, records, table }: Preview): string {
  const heading = `${appender}: source ${source}, ${flow === null ? 'no flow' : `flow ${flow}`}`;
  if (records.length === 0) return `${heading}\n\nNo records to show. Give sample lines with --input.`;
  if (!table) return [heading, ...records.map(describeRecord)].join('\n\n');
  const steps = records.map((record) => describeRecord({ ...record, output: null }));
  return [heading, ...steps, ...describeTable(table)].join('\n\n');
}

function describeTable({
  name,
  exists,
  fields,
  columns,
  rows,
  warnings,
}: NonNullable<Preview['table']>): string[] {
  const widthOf = (texts: string[]): number => Math.max(...texts.map(({ length }) => length));
  const widths = [
    widthOf(columns.map((column) => column.name)),
    widthOf(columns.map(({ type }) => type)),
  ] as const;
  const schema = columns.map((column) => {
    const notes = [
      column.field === column.name ? [] : column.field === null ? 'always NULL' : `from ${column.field}`,
      column.isPartitionKey ? 'partition key' : [],
      exists && column.isNew ? 'new' : [],
    ];
    const line = `  ${column.name.padEnd(widths[0])}  ${column.type.padEnd(widths[1])}  ${notes.flat().join(', ')}`;
    return printable(line.trimEnd());
  });
  const unwritten = fields.filter((field) => field.columns.length === 0).map((field) => field.name);
  const failures = rows.filter(({ error }) => error !== null).length;
  return [
    [`The table ${name} ${exists ? 'has' : 'would be created with'} these columns:`, ...schema].join('\n'),
    ...(unwritten.length > 0 ? [printable(`These fields are not written: ${unwritten.join(', ')}.`)] : []),
    ...warnings.map(printable),
    rows
      .map(({ values, error }, index) => {
        const row = Object.fromEntries(columns.map((column, at) => [column.name, values[at] ?? null]));
        return labelled(`row ${index + 1}`, error === null ? assignments(row) : `fails: ${error}`);
      })
      .join('\n'),
    `Rows for the table: ${rows.length - failures}. Rows that fail: ${failures}.`,
  ].filter((paragraph) => paragraph !== '');
}
