// From what messages hold to records.
import { ByteSink } from '../../framing/kernel/byte-sink.ts';
import { writeKeepingBytes } from '../../framing/raw-bytes.ts';
import type { Message } from '../../remote/jetstream/bus.ts';
import { endsOf, type Section, timesOf } from '../../remote/jetstream/format.ts';
import type { RecordDetails, Records } from '../../pipeline/batch.ts';
import { MAX_DEPTH, parseJson } from '../../platform/json-value.ts';
import type { LogRecord, Origin } from '../../platform/record.ts';

type Printed = Omit<LogRecord, 'timestamp'> & { readonly timestamp: string };

const [LF, CR] = [10, 13];
const LINE_END = Buffer.of(LF);

function parsed(text: string): unknown {
  // A record's fields lie inside a list and an object of ours.
  const value = parseJson(text, MAX_DEPTH + 3);
  if (value === undefined) throw new Error('It holds JSON that cannot be read');
  return value;
}

function fromJsonLines({ origin, bytes, itemField }: Section): Records {
  const sink = new ByteSink(Buffer.allocUnsafe(bytes.length >> 1));
  const ends: number[] = [];
  const details: RecordDetails[] = [];
  // Every line ends with the origin that the section has already, and most share their time with the one before.
  const originBytes = bytes.length - 1 - bytes.lastIndexOf(',"origin":');
  let time = { text: '', ms: 0 };
  for (let start = 0, end = bytes.indexOf(LF); end >= 0; start = end + 1, end = bytes.indexOf(LF, start)) {
    const line = `${bytes.toString('utf8', start, end - originBytes)}}`;
    const { message, timestamp, level, logger, thread, fields } = parsed(line) as Printed;
    if (timestamp !== time.text) time = { text: timestamp, ms: Date.parse(timestamp) };
    if (/\p{Surrogate}/u.test(message)) writeKeepingBytes(`${message}\n`, sink);
    else sink.write(`${message}\n`);
    ends.push(sink.length);
    details.push({ timestamp: time.ms, level, logger, thread, fields });
  }
  return { origin, bytes: sink.bytes(), ends: Uint32Array.from(ends), details, itemField };
}

export function recordsOfSection(section: Section): Records {
  const { origin, bytes, itemField } = section;
  if (![origin.source, origin.host, origin.path, origin.file].every((part) => typeof part === 'string'))
    throw new Error('It has no origin');
  if (section.form === 'json') return fromJsonLines(section);
  const ends = section.lengths && endsOf(section.lengths);
  const details = section.details && (parsed(section.details.toString()) as RecordDetails[]);
  if (bytes.at(-1) !== LF || (ends && ends.at(-1) !== bytes.length))
    throw new Error('Its records do not add up');
  const objectTimes = section.objectTimes && timesOf(section.objectTimes);
  return { origin, bytes, ends, details, objectTimes, itemField };
}

/** One record each, without the line end that some publishers add. */
export function recordsOfPlain(messages: readonly Message[], origin: Origin): Records {
  const texts = messages.map(({ data }) =>
    data.at(-1) === LF ? data.subarray(0, data.at(-2) === CR ? -2 : -1) : data,
  );
  let end = 0;
  return {
    origin,
    bytes: Buffer.concat(texts.flatMap((text) => [text, LINE_END])),
    ends: Uint32Array.from(texts, ({ length }) => (end += length + 1)),
    details: messages.map(({ timeMs, subject }) => ({ timestamp: timeMs, fields: { subject } })),
  };
}
