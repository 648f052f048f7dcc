import type { StreamInfo } from '@nats-io/jetstream';
import type { Bus } from '../../remote/jetstream/bus.ts';
import { HEADERS } from '../../remote/jetstream/format.ts';
import { partitionCount, partitionSubject, uniqueName } from '../../remote/jetstream/subjects.ts';
import type { Mark } from '../../pipeline/progress.ts';
import { inParallel } from '../../platform/async.ts';
import type { Report } from '../../platform/events.ts';
import type { Journal } from '../../storage/journal.ts';
import { type PublisherEntry, type Head, type PublisherState, numberOf } from './publisher-state.ts';

interface LastMessage extends Head {
  readonly positions: string;
}

const LOOKS_AT_ONCE = 8;

async function lastMessages(
  bus: Bus,
  { config }: StreamInfo,
  publisher: string,
): Promise<Map<number, LastMessage>> {
  const found = new Map<number, LastMessage>();
  await inParallel(Array(partitionCount(config)).keys(), LOOKS_AT_ONCE, async (partition) => {
    const last = await bus.message(config.name, {
      last_by_subj: partitionSubject(config.name, partition, publisher),
    });
    if (!last) return;
    const [round = '', positions = ''] = [HEADERS.round, HEADERS.positions].map((name) =>
      last.headers?.get(name),
    );
    found.set(partition, { seq: last.seq, round, positions });
  });
  return found;
}

/**
 * Takes the positions of messages that were stored without the journal hearing of it, and gives the sequence number
 * that each subject ends at. An answer that is out of date does no harm: the next publish to that subject fails.
 */
export async function recover(
  bus: Bus,
  info: StreamInfo,
  appender: {
    readonly state: PublisherState;
    readonly journal: Journal<PublisherEntry>;
    readonly report: Report;
  },
): Promise<Map<number, number>> {
  const { state, journal, report } = appender;
  const { publisher, interrupted }: Partial<PublisherState> = state.stream === info.config.name ? state : {};
  const found =
    publisher === undefined ? new Map<number, LastMessage>() : await lastMessages(bus, info, publisher);
  const newer = [...found].filter(([partition, { round }]) => {
    const head = state.heads.get(partition);
    return !head || (round !== head.round && !(numberOf(round) < numberOf(head.round)));
  });
  const ours = newer.filter(([, { round }]) => state.unfinished.includes(round));
  for (const [partition, { seq, round, positions }] of ours.sort(([, a], [, b]) => a.seq - b.seq))
    journal.record({ heads: [[partition, { seq, round }]], marks: JSON.parse(positions) as Mark[] });
  if (ours.length > 0)
    report('recovered', `Found the last ${ours.length} messages in the stream, unconfirmed.`);

  if (interrupted) {
    const mayHaveExpired = info.state.first_seq > interrupted.horizon + 1;
    if (mayHaveExpired && interrupted.partitions.some((partition) => !found.has(partition))) {
      report(
        'possible-repeats',
        `A publish was interrupted so long ago that the stream ${info.config.name} no longer shows whether it arrived. Its records are sent again.`,
      );
    }
    journal.record({ examined: true });
  }
  if (publisher !== undefined && ours.length === newer.length)
    return new Map([...found].map(([partition, { seq }]) => [partition, seq]));

  // A stranger's positions are in its own files, whatever those are called. Taking them could skip ours.
  journal.record({ publisher: uniqueName(), stream: info.config.name });
  if (publisher !== undefined) {
    report(
      'possible-repeats',
      `Another process has published as ${publisher}, so this state folder is a copy or was restored. It carries on from its own positions as ${state.publisher}. Records that both have read will repeat.`,
    );
  }
  return new Map();
}
