import { randomUUID } from 'node:crypto';
import { JetStreamApiError, type StreamInfo } from '@nats-io/jetstream';
import type { Bus, Headers } from '../../remote/jetstream/bus.ts';
import { FORMAT_VERSION, HEADERS } from '../../remote/jetstream/format.ts';
import { partitionSubject, partsSubject } from '../../remote/jetstream/subjects.ts';
import type { AppenderContext } from '../../pipeline/appender.ts';
import { sleep } from '../../platform/clock.ts';
import { formatSize } from '../../platform/units.ts';
import type { Head } from './publisher-state.ts';
import { HEADER_BYTES, type OutgoingMessage } from './outbox.ts';

/** A limit of the account or the server, and a limit of the stream. The message was not stored. */
const NO_RESOURCES = [10_002, 10_023];
const isFull = (error: unknown): boolean =>
  error instanceof JetStreamApiError &&
  (NO_RESOURCES.includes(error.code) || /^maximum (bytes|messages) exceeded/.test(error.message));

const ROOM_WAIT_MS = 500;
/** After this the appender fails, so that `--once` ends. A service opens it again. */
const LONGEST_ROOM_WAIT_MS = 60_000;

function headersOf(values: Partial<Record<keyof typeof HEADERS, string | number>>): Headers {
  const headers: Record<string, string> = {};
  for (const [name, value] of Object.entries({ format: FORMAT_VERSION, ...values }))
    if (value !== undefined) headers[HEADERS[name as keyof typeof HEADERS]] = String(value);
  return headers;
}

/** Publishes to the subjects of one publisher, each message only if it follows the last one known there. */
export class Sender {
  readonly payloadBytes: number;
  readonly #bus: Bus;
  readonly #stream: string;
  readonly #publisher: string;
  readonly #streamBytes: number;
  readonly #expected: Map<number, number>;
  readonly #context: AppenderContext;

  constructor(
    bus: Bus,
    { config }: StreamInfo,
    subjects: { readonly publisher: string; readonly lastSeqs: Map<number, number> },
    context: AppenderContext,
  ) {
    const limits = [bus.maxPayload, config.max_msg_size, Math.floor(config.max_bytes / 4)];
    this.payloadBytes = Math.min(...limits.filter((limit) => limit > 0));
    if (this.payloadBytes < 4 * HEADER_BYTES)
      throw new Error(
        `The stream ${config.name} takes messages of only ${this.payloadBytes} bytes. Allow 4 KB or more`,
      );
    this.#bus = bus;
    this.#stream = config.name;
    this.#streamBytes = config.max_bytes > 0 ? config.max_bytes : Infinity;
    this.#publisher = subjects.publisher;
    this.#expected = subjects.lastSeqs;
    this.#context = context;
  }

  /** Only the last message of a load counts. Parts that a crash leaves without one are never read. */
  async send(
    partition: number,
    outgoing: OutgoingMessage,
    round: string,
    head: Head | undefined,
  ): Promise<number> {
    const positions = JSON.stringify([...outgoing.positions.values()]);
    const data = Buffer.concat(outgoing.pieces);
    // Its leading parts would fill the stream for everybody, and expire before the last one found room.
    if (data.length + this.payloadBytes > this.#streamBytes)
      throw new Error(
        `A batch of ${formatSize(data.length)} needs more room than the stream's limit of ${formatSize(this.#streamBytes)} leaves. Raise that with \`nats stream edit\``,
      );
    const lastStart = Math.max(
      data.length - (this.payloadBytes - HEADER_BYTES - Buffer.byteLength(positions)),
      0,
    );
    const continues = await this.#sendParts(data.subarray(0, lastStart));
    const subject = partitionSubject(this.#stream, partition, this.#publisher);
    for (let expected = this.#expected.get(partition) ?? 0; ; expected = 0) {
      const request = {
        subject,
        expected,
        after: head?.round ?? 'nothing',
        data: data.subarray(lastStart),
        headers: headersOf({ round, positions, previous: expected, continues }),
      };
      const seq = await this.#withRoom(request.data.length, () => this.#bus.compareAndSet(request));
      if (seq !== undefined) {
        this.#expected.set(partition, seq);
        if (head && head.seq !== expected) await this.#explainMissing(head, seq);
        return seq;
      }
      // With no message left on the subject, retention has removed the one that was expected.
      if (expected === 0 || (await this.#bus.message(this.#stream, { last_by_subj: subject })))
        throw new Error(`${subject} has a message that was not expected, so the positions are read again`);
    }
  }

  async #sendParts(data: Buffer): Promise<number | undefined> {
    const [subject, partBytes] = [
      partsSubject(this.#stream, this.#publisher),
      this.payloadBytes - HEADER_BYTES,
    ];
    let continues: number | undefined;
    for (let start = 0; start < data.length; start += partBytes) {
      const [part, headers] = [data.subarray(start, start + partBytes), headersOf({ continues })];
      continues = await this.#withRoom(part.length, () =>
        this.#bus.put(subject, part, randomUUID(), headers),
      );
    }
    return continues;
  }

  /** Waits while the stream is full. Starting afresh would spend each bit of new room on the same leading parts. */
  async #withRoom<T>(bytes: number, publish: () => Promise<T>): Promise<T> {
    const { reportHealth, clock } = this.#context;
    const giveUpAt = clock.elapsed() + LONGEST_ROOM_WAIT_MS;
    for (;;) {
      try {
        return await publish();
      } catch (cause) {
        if (!isFull(cause) || clock.elapsed() >= giveUpAt) throw cause;
        const advice =
          'Records wait in their sources until it has room: raise its limit, or lower its maximum age';
        reportHealth('room', new Error(`The stream ${this.#stream} is full. ${advice}`, { cause }));
      }
      // A cluster replicates a message before it refuses it, so asking is much cheaper than trying.
      do await sleep(clock, ROOM_WAIT_MS);
      while (clock.elapsed() < giveUpAt && !(await this.#hasRoom(bytes)));
    }
  }

  async #hasRoom(bytes: number): Promise<boolean> {
    const { config, state } = await this.#bus.manager.streams.info(this.#stream);
    return config.max_bytes <= 0 || state.bytes + bytes + HEADER_BYTES < config.max_bytes;
  }

  /** Retention removes the oldest messages first. Anything else that removes one is a loss. */
  async #explainMissing(head: Head, newSeq: number): Promise<void> {
    const { state } = await this.#bus.manager.streams.info(this.#stream);
    if (head.seq < Math.min(state.first_seq, newSeq)) return;
    this.#context.report(
      'gap',
      `The stream ${this.#stream} has lost message ${head.seq}, which it had confirmed: it was purged or made again, or a server lost data. If writers had not read that far, \`skidway replay\` sends the sources again.`,
    );
  }
}
