import {
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamClient,
  type JetStreamManager,
  jetstreamManager,
  type StreamInfo,
} from '@nats-io/jetstream';
import { type MsgHdrs, MsgHdrsImpl, type NatsConnection } from '@nats-io/transport-node';
import { connectTo, type NatsAccount } from './connect.ts';

export interface Message {
  readonly subject: string;
  readonly seq: number;
  /** When the server stored it. */
  readonly timeMs: number;
  readonly headers: MsgHdrs | undefined;
  readonly data: Buffer;
}

type Query = { seq: number; next_by_subj?: string } | { last_by_subj: string };

interface Stored {
  readonly message?: { subject: string; seq: number; time: string; hdrs?: string; data?: string };
  readonly error?: ConstructorParameters<typeof JetStreamApiError>[0];
}

export type Headers = Readonly<Record<string, string>>;

export interface CompareAndSet {
  readonly subject: string;
  readonly data: Uint8Array | string;
  readonly headers?: Headers;
  /** The sequence number of the subject's last message, or 0 if it has none. */
  readonly expected: number;
  /** Names what it follows, so that all who mean to follow the same message give the same name. */
  readonly after: string;
}

export const REQUEST_MS = 3000;
const CONFLICTS: readonly number[] = [
  JetStreamApiCodes.StreamWrongLastSequence,
  JetStreamApiCodes.StreamWrongLastSequenceUnknown,
];
const ID_IN_PROCESS = 10_158;
/** The account has `max_bytes_required`, and a new stream or bucket has no size. */
export const SIZE_REQUIRED = 10_113;

export function hasApiCode(error: unknown, ...codes: number[]): boolean {
  return error instanceof JetStreamApiError && codes.includes(error.code);
}

/**
 * The client library says "not enabled" or "no responders" whenever nobody answers, which in a cluster is what an
 * election looks like. Its packages may each bring a copy of their core, so its errors are known by name, not by class.
 */
export function explained(error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  if (error.name === 'TimeoutError') return new Error('JetStream did not answer in time');
  if (!/not enabled$|^no responders/.test(error.message)) return error;
  return new Error('JetStream does not answer: it is switched off, electing a leader, or has no such stream');
}

export function failure(what: string, error: unknown): Error {
  return new Error(what, { cause: explained(error) });
}

/** A new object each time, since the library adds its own headers to it. */
function toMsgHdrs(headers: Headers = {}): MsgHdrs {
  return MsgHdrsImpl.fromRecord(
    Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value]])),
  );
}

/** A connection, and the few things that Skidway asks of JetStream. */
export class Bus {
  readonly connection: NatsConnection;
  readonly manager: JetStreamManager;
  readonly client: JetStreamClient;
  /** Each fails a request that is under way. */
  readonly #waiting = new Set<(error: Error) => void>();

  private constructor(connection: NatsConnection, manager: JetStreamManager) {
    this.connection = connection;
    this.manager = manager;
    this.client = manager.jetstream();
    void this.#noticeBreaks();
  }

  /** `timeoutFactor` multiplies every time limit, for a slow link. */
  static async open(account: NatsAccount, baseDir: string, timeoutFactor = 1): Promise<Bus> {
    const connection = await connectTo(account, baseDir, timeoutFactor);
    const timeout = REQUEST_MS * timeoutFactor;
    return new Bus(connection, await jetstreamManager(connection, { timeout, checkAPI: false }));
  }

  static async during<T>(account: NatsAccount, baseDir: string, work: (bus: Bus) => Promise<T>): Promise<T> {
    const bus = await Bus.open(account, baseDir);
    try {
      return await work(bus);
    } catch (error) {
      throw explained(error);
    } finally {
      await bus.close();
    }
  }

  get maxPayload(): number {
    return this.connection.info?.max_payload ?? 1024 * 1024;
  }

  /** Whatever is waiting for an answer fails at once. */
  async close(): Promise<void> {
    await this.connection.close();
  }

  async streamInfo(stream: string): Promise<StreamInfo | undefined> {
    try {
      return await this.unlessBroken(this.manager.streams.info(stream));
    } catch (error) {
      if (hasApiCode(error, JetStreamApiCodes.StreamNotFound)) return undefined;
      throw error;
    }
  }

  /**
   * Asks the stream's leader, which may have been deposed a moment ago or not yet have caught up. So the answer can be
   * out of date, and only `compareAndSet` settles anything. The library's own call decodes base64 a byte at a time.
   */
  async message(stream: string, query: Query): Promise<Message | undefined> {
    const reply = this.connection.request(`$JS.API.STREAM.MSG.GET.${stream}`, JSON.stringify(query), {
      timeout: this.manager.getOptions().timeout!,
    });
    const { message, error } = (await this.unlessBroken(reply)).json<Stored>();
    if (error?.err_code === JetStreamApiCodes.NoMessageFound) return undefined;
    if (!message) throw new JetStreamApiError(error!);
    return {
      subject: message.subject,
      seq: message.seq,
      timeMs: Date.parse(message.time),
      headers: message.hdrs ? MsgHdrsImpl.decode(Buffer.from(message.hdrs, 'base64')) : undefined,
      data: Buffer.from(message.data ?? '', 'base64'),
    };
  }

  /** Publishes with no condition. The id must be new. */
  async put(subject: string, data: Uint8Array | string, id: string, headers?: Headers): Promise<number> {
    return (
      await this.unlessBroken(this.client.publish(subject, data, { headers: toMsgHdrs(headers), msgID: id }))
    ).seq;
  }

  /**
   * Compare-and-set. Gives the new sequence number, or undefined if the subject has moved on. If it throws, the
   * message may be stored, or may yet be.
   *
   * Before NATS 2.9.21 a cluster compares before it replicates, so two swaps that are under way together both pass.
   * It does look for duplicate ids afterwards, in order. So the id stops a rival that is under way, and the expected
   * sequence stops one that comes later, however much later.
   *
   * From 2.10 a cluster reserves an id before it stores the message, and keeps it even if it then refuses the message.
   * Those versions compare safely, so a swap whose id is only reserved is sent again without one.
   */
  async compareAndSet({
    subject,
    data,
    headers,
    expected,
    after,
  }: CompareAndSet): Promise<number | undefined> {
    const publish = async (msgID?: string): Promise<number | 'reserved' | undefined> => {
      const options = { headers: toMsgHdrs(headers), msgID, expect: { lastSubjectSequence: expected } };
      try {
        const { seq, duplicate } = await this.unlessBroken(this.client.publish(subject, data, options));
        if (!duplicate) return seq;
        // 2.10 reports a reserved id as a duplicate of message 0. Later versions have an error code for it.
        return seq === 0 ? 'reserved' : undefined;
      } catch (error) {
        if (hasApiCode(error, ID_IN_PROCESS)) return 'reserved';
        if (hasApiCode(error, ...CONFLICTS)) return undefined;
        throw error;
      }
    };
    let outcome = await publish(`${subject}:${after}`);
    if (outcome === 'reserved') outcome = await publish();
    return outcome === 'reserved' ? undefined : outcome;
  }

  /** The library would wait out its time limit for an answer that went with the connection. */
  unlessBroken<T>(answer: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      void answer.then(resolve, reject).finally(() => this.#waiting.delete(reject));
    });
  }

  async #noticeBreaks(): Promise<void> {
    for await (const { type } of this.connection.status()) {
      if (type !== 'disconnect') continue;
      for (const fail of this.#waiting) fail(new Error('The connection broke before JetStream answered'));
      this.#waiting.clear();
    }
  }
}
