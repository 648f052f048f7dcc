// Runs the tests of flows and layouts. Nothing is read or written, and no result depends on the machine.
import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { AppenderOptions, Config } from '../config/schema.ts';
import { expandFlow } from '../flows/expand.ts';
import { planWithHeader } from '../flows/headers.ts';
import type { FlowTest } from '../flows/test-options.ts';
import { compileTracer, type RecordTrace } from '../flows/trace.ts';
import { bytesOfMessages } from '../framing/messages.ts';
import { type FlowRecord, hasUnreadTime, isoTime, jsonOf, readerOf, textOf } from '../layout/flow-record.ts';
import type { RecordDetails, Records } from '../pipeline/batch.ts';
import { UsageError } from '../platform/errors.ts';
import { readInstant } from '../platform/instant.ts';
import type { FieldValue } from '../platform/record.ts';
import { timeZoneNamed } from '../platform/time-zone.ts';
import { counted } from '../platform/units.ts';
import { defineAppender } from './components.ts';
import { asGivenBy, recordsOfLines } from './given-lines.ts';

export type TestResult = {
  readonly name: string;
  readonly appender: string;
  /** One sentence for each expectation that does not hold. */
  readonly failures: string[];
  readonly expectedOutput: string | null;
  readonly output: string;
  readonly records: RecordTrace[];
};

interface Subject {
  readonly name: string;
  readonly forwarder: string;
  readonly source: string;
  readonly options: AppenderOptions;
}

/** Appenders that are switched off can be tested too. */
function subjectOf({ forwarders }: Config, { name: title, appender, source }: FlowTest): Subject {
  const all = Object.entries(forwarders).flatMap(([forwarder, { appenders, sources }]) =>
    Object.entries(appenders).map(([key, options]) => ({
      name: `${forwarder}/${key}`,
      forwarder,
      sources,
      options,
    })),
  );
  const named = all.filter(({ name, forwarder }) => [undefined, name, forwarder].includes(appender));
  if (named.length !== 1) {
    const choices = (named.length > 0 ? named : all).map(({ name }) => name).join(', ');
    throw new UsageError(
      `The test "${title}" needs its appender to be one of: ${choices || '(there are none)'}.`,
    );
  }
  const { sources, ...subject } = named[0]!;
  if (source !== undefined && !sources.includes(source))
    throw new UsageError(`The test "${title}" needs its source to be one of: ${sources.join(', ')}.`);
  return { ...subject, source: source ?? sources[0]! };
}

function inputOf(
  config: Config,
  { input, records = [], origin: place, now }: FlowTest,
  name: string,
): Records {
  const [source, origin] = [config.sources[name]!, { source: name, ...place, file: basename(place.path) }];
  if (input !== undefined) return recordsOfLines(source, Buffer.from(input), { origin, nowMs: now });
  const details = records as readonly RecordDetails[];
  return asGivenBy(
    source,
    { ...bytesOfMessages(records.map(({ message }) => message)), origin, details },
    now,
  );
}

/** A parser's text equals the number that it spells, as in conditions, and a time may be written in any zone. */
function mismatchOf(record: FlowRecord, name: string, expected: unknown): string | undefined {
  const isTime = name === 'timestamp' && !hasUnreadTime(record);
  const actual = isTime ? isoTime(record.timestamp) : (readerOf(name)(record) ?? null);
  const isSame = isTime
    ? readInstant(expected as FieldValue, timeZoneNamed('UTC')) === record.timestamp
    : typeof expected === 'object' || typeof actual === 'object'
      ? isDeepStrictEqual(JSON.parse(jsonOf(actual)), expected)
      : textOf(actual) === textOf(expected as FieldValue);
  if (isSame) return undefined;
  const shown = (value: FieldValue): string => (value === null ? 'missing' : jsonOf(value));
  return `${name} is ${shown(actual)}, and should be ${shown(expected as FieldValue)}`;
}

function* failuresOf(test: FlowTest, output: string, passed: readonly FlowRecord[]): Generator<string> {
  const { dropped, fields } = test;
  if (dropped !== undefined && dropped !== (passed.length === 0))
    yield dropped
      ? `${counted(passed.length, 'record')} passed, and all should be dropped`
      : 'all records were dropped';
  // A layout with no line end cannot be told from one with, in a list or a block of YAML.
  if (test.output !== undefined && ![output, `${output}\n`].includes(test.output)) yield 'the output differs';
  if (!fields) return;
  if (fields.length !== passed.length)
    yield `${counted(passed.length, 'record')} passed, and fields describes ${fields.length}`;
  for (const [index, record] of passed.entries()) {
    for (const [name, expected] of Object.entries(fields[index] ?? {})) {
      const mismatch = mismatchOf(record, name, expected);
      if (mismatch) yield `${passed.length > 1 ? `record ${index + 1}: ` : ''}${mismatch}`;
    }
  }
}

export async function runFlowTest(config: Config, test: FlowTest): Promise<TestResult> {
  const { flows, baseDir, timeZone = 'UTC' } = config;
  const { name, forwarder, source, options } = subjectOf(config, test);
  const input = inputOf(config, test, source);
  const { encoding } = await defineAppender(options, config);
  const plan = { steps: expandFlow(options.flow, flows), encoding, timeZone, forwarder, baseDir };
  const passed = new Map<number, FlowRecord>();
  const trace = await compileTracer(planWithHeader(plan, input.header));
  const records = trace(input, test.now, (index, record) => passed.set(index, record));
  const output = records.map((record) => record.output ?? '').join('');
  const failures = [
    ...records.flatMap(({ setAside }) => (setAside === null ? [] : `a record was set aside: ${setAside}`)),
    ...failuresOf(test, output, [...passed.values()]),
  ];
  return { name: test.name, appender: name, failures, expectedOutput: test.output ?? null, output, records };
}
