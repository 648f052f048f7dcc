import { AckPolicy, DeliverPolicy } from '@nats-io/jetstream';
import { createInbox, type Msg } from '@nats-io/transport-node';
import { type Bus, type Message, REQUEST_MS } from '../../remote/jetstream/bus.ts';

const PULL_BYTES = 2 * 1024 * 1024;
const MAX_MESSAGES = 2000;
const WAIT_MS = 2000;
/** A server removes a consumer that goes unused this long. */
const IDLE_MS = 60_000;
/** The pull expired; the next message would not fit; the pull is complete. */
const ENDINGS = /^(408 |409 (message size|batch completed))/i;

/** Reads the numbers in `$JS.ACK[.DOMAIN.ACCOUNT].STREAM.CONSUMER.DELIVERIES.SEQ.ORDINAL.NANOSECONDS.PENDING`. */
function receiptOf(reply = ''): { seq: number; ordinal: number; timeMs: number; pending: number } {
  const tokens = reply.split('.');
  const [seq, ordinal, nanoseconds = '', pending] = tokens.slice(tokens.length > 9 ? 7 : 5);
  const timeMs = Number(nanoseconds.slice(0, -6));
  return { seq: Number(seq), ordinal: Number(ordinal), timeMs, pending: Number(pending) };
}

/**
 * A throwaway consumer that reads one partition in order. Positions are kept by appenders, so it acknowledges nothing,
 * and after any failure another is made. The library's `fetch` cannot tell a quiet partition from a dead server.
 */
export class Cursor {
  /** The last sequence number that it has given. */
  after: number;
  /** How many messages followed that one, when the server last said. */
  pending: number;
  readonly #bus: Bus;
  readonly #stream: string;
  readonly #name: string;
  readonly #inbox = createInbox();
  readonly #unsubscribe: () => void;
  #onMessage: ((outcome: Msg | Error) => void) | undefined;
  #ordinal = 0;
  #usedAt = performance.now();

  private constructor(bus: Bus, stream: string, name: string, after: number, pending: number) {
    this.#bus = bus;
    this.#stream = stream;
    this.#name = name;
    this.after = after;
    this.pending = pending;
    const subscription = bus.connection.subscribe(this.#inbox, {
      callback: (error, message) => this.#onMessage?.(error ?? message),
    });
    this.#unsubscribe = () => subscription.unsubscribe();
  }

  static async open(bus: Bus, stream: string, filter: string, after: number): Promise<Cursor> {
    const { name, num_pending } = await bus.manager.consumers.add(stream, {
      ...(filter !== '>' && { filter_subject: filter }),
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: after + 1,
      ack_policy: AckPolicy.None,
      inactive_threshold: IDLE_MS * 1e6,
      mem_storage: true,
      num_replicas: 1,
    });
    return new Cursor(bus, stream, name, after, num_pending);
  }

  get isStale(): boolean {
    return performance.now() - this.#usedAt > IDLE_MS / 2;
  }

  /** The next messages. With none pending it waits a while for one, and gives none if the partition is quiet. */
  async pull(): Promise<Message[]> {
    const batch = Math.min(Math.max(this.pending, 1), MAX_MESSAGES);
    const request = { batch, max_bytes: PULL_BYTES + this.#bus.maxPayload, expires: WAIT_MS * 1e6 };
    const messages: Message[] = [];
    let silence: NodeJS.Timeout | undefined;
    try {
      const pulled = new Promise<void>((resolve, reject) => {
        silence = setTimeout(reject, WAIT_MS + REQUEST_MS, new Error('JetStream did not answer in time'));
        this.#onMessage = (outcome) => {
          if (outcome instanceof Error) return reject(outcome);
          const { subject, headers, data, reply } = outcome;
          const status = headers?.code && !reply ? `${headers.code} ${headers.description}` : undefined;
          if (status)
            return ENDINGS.test(status) ? resolve() : reject(new Error(`JetStream answered ${status}`));
          const { seq, ordinal, timeMs, pending } = receiptOf(reply);
          if (ordinal !== this.#ordinal + 1)
            return reject(new Error('A message went missing on its way here'));
          [this.#ordinal, this.pending] = [ordinal, pending];
          messages.push({
            subject,
            seq,
            timeMs,
            headers,
            data: Buffer.from(data.buffer, data.byteOffset, data.length),
          });
          silence?.refresh();
          if (messages.length === batch) resolve();
        };
        this.#bus.connection.publish(
          `$JS.API.CONSUMER.MSG.NEXT.${this.#stream}.${this.#name}`,
          JSON.stringify(request),
          {
            reply: this.#inbox,
          },
        );
      });
      await this.#bus.unlessBroken(pulled);
    } finally {
      clearTimeout(silence);
      this.#onMessage = undefined;
    }
    this.#usedAt = performance.now();
    if (messages.length === 0) this.pending = 0;
    // A replica that is behind starts at its own end, which can be before the start that was asked for.
    const fresh = messages.filter(({ seq }) => seq > this.after);
    this.after = fresh.at(-1)?.seq ?? this.after;
    return fresh;
  }

  close(): void {
    this.#onMessage?.(new Error('The cursor is closed'));
    this.#unsubscribe();
    // One that cannot be deleted now expires.
    this.#bus.manager.consumers.delete(this.#stream, this.#name).catch(() => {});
  }
}
