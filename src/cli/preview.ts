import { createReadStream } from 'node:fs';
import { hostname } from 'node:os';
import { basename, resolve } from 'node:path';
import { loadConfig } from '../config/load.ts';
import type { Config } from '../config/schema.ts';
import { expandFlow } from '../flows/expand.ts';
import { compileTracer, type RecordTrace, type StepTrace } from '../flows/trace.ts';
import { TextEncoding } from '../framing/encoding.ts';
import { Framer } from '../framing/framer.ts';
import { lineEnds } from '../framing/kernel/index.ts';
import { jsonOf } from '../layout/entry.ts';
import type { Records } from '../pipeline/batch.ts';
import { UsageError } from '../platform/errors.ts';
import type { Fields } from '../platform/record.ts';
import { appendersNamed, inspectBlueprint } from '../service/inspect.ts';
import { sampleSource } from '../service/sample.ts';

interface PreviewOptions {
  readonly config: string;
  readonly input?: string;
  readonly lines: number;
  readonly json?: boolean;
}

type Preview = { appender: string; flow: string | null; source: string; records: RecordTrace[] };

const UNREAD_TIME = 'its timestamp is not ISO 8601 or an epoch number: add a timestamp step with its pattern';
const MAX_INPUT_BYTES = 16 * 1024 ** 2;
/** How many lines are read for each record wanted, when the source joins them. */
const LINES_PER_JOINED_RECORD = 500;

/** Shows what each step and the layout make of some sample records. It writes nothing. */
export async function preview(target: string | undefined, options: PreviewOptions): Promise<number> {
  const config = await loadConfig(options.config);
  const appenders = appendersNamed(await inspectBlueprint(config), target);
  if (appenders.length === 0) throw new UsageError(`${options.config} has no enabled forwarder to preview`);
  const samplesOf = await sampler(config, options);
  const { timeZone, baseDir } = config;

  const previews: Preview[] = [];
  for (const {
    name,
    forwarder,
    forwarderName,
    definition,
    options: { flow },
  } of appenders) {
    const steps = expandFlow(flow, config.flows);
    const trace = await compileTracer({
      steps,
      encoding: definition.encoding,
      timeZone,
      forwarder: forwarderName,
      baseDir,
    });
    for (const source of options.input === undefined ? forwarder.sources : forwarder.sources.slice(0, 1)) {
      const records = (await samplesOf(source)).flatMap((batch) => trace(batch, Date.now()));
      previews.push({ appender: name, flow: flow ?? null, source, records });
    }
  }
  console.log(options.json ? jsonOf(previews) : previews.map(describePreview).join('\n\n'));
  return 0;
}

/** Sample lines are split into records as the source would split them. */
async function sampler(
  config: Config,
  { input, lines }: PreviewOptions,
): Promise<(source: string) => Promise<Records[]>> {
  if (input === undefined) return (source) => sampleSource(config, source, lines);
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
    const framed = framer.frame(
      Buffer.from(bytes.subarray(encoding.markLength)),
      encoding,
      complete ? 'everything' : 'record',
    );
    return [
      firstRecords({ ...framed, origin: { source, host: hostname(), path, file: basename(path) } }, lines),
    ];
  };
}

function firstRecords(records: Records, count: number): Records {
  const ends = (records.ends ?? lineEnds(records.bytes)).slice(0, count);
  return { ...records, ends, bytes: records.bytes.subarray(0, ends.at(-1) ?? 0) };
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

function describePreview({ appender, flow, source, records }: Preview): string {
  const heading = `${appender}: source ${source}, ${flow === null ? 'no flow' : `flow ${flow}`}`;
  if (records.length === 0) return `${heading}\n\nNo records to show. Give sample lines with --input.`;
  return [heading, ...records.map(describeRecord)].join('\n\n');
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
  return rows.map(([label = '', text = '']) => `  ${label.padEnd(12)} ${printable(text)}`).join('\n');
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

/** A log must not get to steer the terminal. Bytes that are not UTF-8 show as `\xNN` too. */
function printable(text: string): string {
  return text.replaceAll(/[\p{Cc}\udc80-\udcff]/gu, (character) => {
    if (character === '\t') return character;
    return character === '\n'
      ? `\n${' '.repeat(15)}`
      : `\\x${(character.charCodeAt(0) & 0xff).toString(16).padStart(2, '0')}`;
  });
}
