import type { Records } from '../../pipeline/batch.ts';
import type { Origin } from '../../platform/record.ts';
import type { Message } from '../../remote/jetstream/bus.ts';

const [LF, CR] = [10, 13];
const LINE_END = Buffer.of(LF);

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
