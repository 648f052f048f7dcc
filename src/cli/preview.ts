import { createReadStream } from 'node:fs';
import { hostname } from 'node:os';
import { basename, resolve } from 'node:path';
import { loadConfig } from '../config/load.ts';
import type { Config } from '../config/schema.ts';
import type { RecordTrace, StepTrace } from '../flows/trace.ts';
import { TextEncoding } from '../framing/encoding.ts';
import { Framer } from '../framing/framer.ts';
import { misreadingOf } from '../framing/misreading.ts';
import { lineEnds } from '../framing/kernel/index.ts';
import { jsonOf } from '../layout/flow-record.ts';
import { firstRecords } from '../pipeline/sample.ts';
import { UsageError } from '../platform/errors.ts';
import type { Fields } from '../platform/record.ts';
import { type GivenSample, type Preview, previewOf } from '../service/preview.ts';
import { printable } from './wording.ts';

interface PreviewOptions {
  readonly config: string;
  readonly input?: string;
  readonly lines: number;
  readonly from?: number;
  readonly json?: boolean;
}

const UNREAD_TIME = 'its timestamp is not ISO 8601 or an epoch number: add a timestamp step with its pattern';
const MAX_INPUT_BYTES = 16 * 1024 ** 2;
/** How many lines are read for each record wanted, when the source joins them. */
const LINES_PER_JOINED_RECORD = 500;

/** Shows what each step and the layout make of some sample records. It writes nothing. */
export async function preview(target: string | undefined, options: PreviewOptions): Promise<number> {
  const config = await loadConfig(options.config);
  const { input, lines, from } = options;
  const sample =
    input === undefined ? { count: lines, fromMs: from } : await givenSample(config, input, lines);
  const previews = await previewOf(config, target, sample);
  if (previews.length === 0) throw new UsageError(`${options.config} has no enabled forwarder to preview`);
  console.log(options.json ? jsonOf(previews) : previews.map(describePreview).join('\n\n'));
  return 0;
}

/** Sample lines are split into records as the source would split them. */
async function givenSample(config: Config, input: string, lines: number): Promise<GivenSample> {
  const fileSources = new Map(
    Object.entries(config.sources).flatMap(([name, source]) =>
      source.type === 'file' ? [[name, source] as const] : [],
    ),
  );
  const joinsLines = [...fileSources.values()].some((source) => new Framer(source).joinsLines);
  const { bytes, complete } = await readLines(input, lines * (joinsLines ? LINES_PER_JOINED_RECORD : 1));
  const path = input === '-' ? 'stdin' : resolve(input);

  return async (source) => {
    const options = fileSources.get(source);
    const encoding = new TextEncoding(options?.encoding ?? 'utf-8', bytes);
    const framer = new Framer(options ?? { maxRecordSize: MAX_INPUT_BYTES });
    const text = Buffer.from(bytes.subarray(encoding.markLength));
    const misreading = misreadingOf(text, encoding);
    if (misreading) console.error(`Warning: ${path} ${misreading}`);
    const framed = framer.frame(text, encoding, complete ? 'everything' : 'record');
    return [
      firstRecords({ ...framed, origin: { source, host: hostname(), path, file: basename(path) } }, lines),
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
      if (lines >= count || size > MAX_INPUT_BYTES) return { bytes: Buffer.concat(chunks), complete: false };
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
    `Rows for the table: ${rows.length - failures}. Rows for the error file: ${failures}.`,
  ].filter((paragraph) => paragraph !== '');
}

function labelled(label: string, text: string): string {
  return `  ${label.padEnd(12)} ${text
    .split('\n')
    .map(printable)
    .join(`\n${' '.repeat(15)}`)}`;
}

function describeRecord({ input, steps, output, route, unreadTime, setAside }: RecordTrace): string {
  const rows = [
    ['input', input],
    ...steps.map((step, index) => [`${index + 1} ${step.step}`, describeStep(step)]),
    ...(Object.keys(route).length > 0 ? [['route', assignments(route)]] : []),
    ...(unreadTime ? [['warning', UNREAD_TIME]] : []),
    ...(setAside === null ? [] : [['set aside', setAside]]),
    ...(output === null ? [] : [['output', output.replace(/\n$/, '')]]),
  ];
  return rows.map(([label = '', text = '']) => labelled(label, text)).join('\n');
}

function describeStep({ outcome, unparsed, set, removed }: StepTrace): string {
  if (outcome === 'dropped') return unparsed ? 'could not read it: left out' : 'left out';
  if (unparsed) return 'could not read it: passed on unchanged';
  const changes = [assignments(set), ...removed.map((name) => `-${name}`)];
  return changes.join(' ').trim() || 'passed on unchanged';
}

function assignments(values: Fields): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}=${jsonOf(value)}`)
    .join(' ');
}
