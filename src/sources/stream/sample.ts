import type { StreamInfo } from '@nats-io/jetstream';
import type { Bus, Message } from '../../remote/jetstream/bus.ts';
import { partsSubject } from '../../remote/jetstream/subjects.ts';
import type { Records } from '../../pipeline/batch.ts';
import { firstRecords } from '../../pipeline/sample.ts';
import type { SampleRequest, SourceContext } from '../../pipeline/source.ts';
import { offsetOf } from './positions.ts';
import { type TimedRecords, Unpacker } from './unpacker.ts';
import { requireStream } from './stream-monitor.ts';

const messageFrom = (bus: Bus, stream: string, seq: number): Promise<Message | undefined> =>
  bus.message(stream, { seq, next_by_subj: '>' });

async function firstSeqSince(bus: Bus, { config, state }: StreamInfo, fromMs: number): Promise<number> {
  let [low, high] = [Math.max(state.first_seq, 1), state.last_seq + 1];
  while (low < high && fromMs > 0) {
    const middle = Math.floor((low + high) / 2);
    const message = await messageFrom(bus, config.name, middle);
    if (message && message.timeMs < fromMs) low = message.seq + 1;
    else high = middle;
  }
  return low;
}

/** A sample has no time of arrival, so each record is given its own. */
function dated(records: TimedRecords, count: number): Records {
  const first = firstRecords(records, count);
  if (first.objectTimes) return first;
  const details = Array.from(first.ends!, (_, index) => ({
    timestamp: records.arrivalMs,
    ...first.details?.[index],
  }));
  return { ...first, details };
}

/** Asks for one message at a time, which needs no consumer. */
export async function sampleStream(
  bus: Bus,
  stream: string,
  request: SampleRequest,
  context: SourceContext,
): Promise<Records[]> {
  const info = await requireStream(bus, stream);
  const unpacker = new Unpacker(bus, stream, context);
  const samples: Records[] = [];
  for (let seq = await firstSeqSince(bus, info, request.fromMs ?? 0), wanted = request.count; wanted > 0;) {
    const message = await messageFrom(bus, stream, seq);
    if (!message) break;
    seq = message.seq + 1;
    if (message.subject.startsWith(partsSubject(stream, ''))) continue;
    for (const batch of await unpacker.batchesOf([message], offsetOf())) {
      if (wanted === 0) break;
      samples.push(dated(await batch.open(), wanted));
      wanted -= samples.at(-1)!.ends!.length;
    }
  }
  return samples;
}
