import type { Bus, Message } from '../../remote/jetstream/bus.ts';
import { FORMAT_VERSION, HEADERS, unpack } from '../../remote/jetstream/format.ts';
import { BLOCK_BYTES, type Position, type Records } from '../../pipeline/batch.ts';
import type { SourceContext } from '../../pipeline/source.ts';
import { describeError } from '../../platform/errors.ts';
import type { Origin } from '../../platform/record.ts';
import { type StreamOffset, positionAt } from './positions.ts';
import { recordsOfSection, type StoredSection, storedSectionsIn } from '../../wire/sections.ts';
import { recordsOfPlain } from './records.ts';

export type TimedRecords = Records & { readonly arrivalMs?: number };

/** A batch that is still compressed. Its range starts just before its first message, so it can be fetched again. */
export interface PackedBatch {
  readonly from: Position;
  readonly to: Position;
  readonly storedBytes: number;
  readonly open: () => Promise<TimedRecords>;
}

const MAX_PLAIN_MESSAGES = 1000;

/** Cuts messages into batches. The same messages always give the same batches. */
export class Unpacker {
  readonly #bus: Bus;
  readonly #stream: string;
  readonly #context: SourceContext;
  readonly #origin: Origin;

  constructor(bus: Bus, stream: string, context: SourceContext) {
    this.#bus = bus;
    this.#stream = stream;
    this.#context = context;
    this.#origin = { source: context.name, host: '', path: stream, file: stream };
  }

  /** A batch that only moves a position. */
  empty(seq: number): PackedBatch {
    return { from: seq, to: seq, storedBytes: 0, open: () => Promise.resolve(this.#nothing()) };
  }

  async batchesOf(messages: readonly Message[], start: StreamOffset): Promise<PackedBatch[]> {
    const batches: PackedBatch[] = [];
    let [plain, plainBytes] = [[] as Message[], 0];
    const endPlain = (): void => {
      if (plain.length > 0) batches.push(this.#plain(plain, plainBytes));
      [plain, plainBytes] = [[], 0];
    };
    for (const message of messages) {
      if (message.headers?.has(HEADERS.format)) {
        endPlain();
        const sections = await this.#sections(message);
        batches.push(...sections.slice(message.seq === start.after + 1 ? start.sections : 0));
        continue;
      }
      plainBytes += message.data.length;
      if (plain.push(message) === MAX_PLAIN_MESSAGES || plainBytes >= BLOCK_BYTES) endPlain();
    }
    endPlain();
    return batches;
  }

  #nothing(): Records {
    return { origin: this.#origin, bytes: Buffer.alloc(0) };
  }

  #plain(messages: readonly Message[], storedBytes: number): PackedBatch {
    const [first, last] = [messages[0]!, messages.at(-1)!];
    const open = (): Promise<TimedRecords> =>
      Promise.resolve({ ...recordsOfPlain(messages, this.#origin), arrivalMs: first.timeMs });
    return { from: first.seq - 1, to: last.seq, storedBytes, open };
  }

  async #sections(message: Message): Promise<PackedBatch[]> {
    const { seq, headers } = message;
    const format = headers!.get(HEADERS.format);
    if (format !== FORMAT_VERSION) {
      throw new Error(
        `Message ${seq} has the format "${format.slice(0, 20)}", which is from a later Skidway. Upgrade this one: the partition waits until then`,
      );
    }
    const data = await this.#whole(message);
    let sections: StoredSection[];
    try {
      if (!data) throw new Error('Its first parts are gone');
      sections = storedSectionsIn(data);
    } catch (error) {
      this.#reportUnreadable(seq, error);
      sections = [];
    }
    if (sections.length === 0) return [this.empty(seq)];
    return sections.map((section, index) => ({
      from: positionAt(seq - 1, index),
      to: index === sections.length - 1 ? seq : positionAt(seq - 1, index + 1),
      storedBytes: section.blocks.reduce((sum, { length }) => sum + length, 0),
      open: () => this.#open(section, seq),
    }));
  }

  async #open(packed: StoredSection, seq: number): Promise<TimedRecords> {
    try {
      const section = await unpack(packed);
      return { ...recordsOfSection(section), arrivalMs: section.arrivalMs };
    } catch (error) {
      this.#reportUnreadable(seq, error);
      return this.#nothing();
    }
  }

  /** A message's bytes, behind those of the parts that it continues. */
  async #whole(last: Message): Promise<Buffer | undefined> {
    const parts = [last.data];
    for (let message = last; message.headers?.has(HEADERS.continues); parts.push(message.data)) {
      const seq = Number(message.headers.get(HEADERS.continues));
      const part =
        Number.isInteger(seq) && seq > 0 && seq < message.seq ? await this.#part(seq, last) : undefined;
      if (!part) return undefined;
      message = part;
    }
    return parts.length === 1 ? last.data : Buffer.concat(parts.reverse());
  }

  /** A leader that is behind lacks the last message too, and then its word that a part is gone counts for nothing. */
  async #part(seq: number, last: Message): Promise<Message | undefined> {
    const part = await this.#bus.message(this.#stream, { seq });
    if (part) return part;
    const { state } = await this.#bus.manager.streams.info(this.#stream);
    if (state.last_seq < last.seq)
      throw new Error(`The stream's leader does not have message ${last.seq} yet`);
    return this.#bus.message(this.#stream, { seq });
  }

  #reportUnreadable(seq: number, error: unknown): void {
    const why = describeError(error);
    this.#context.report(
      'gap',
      `Message ${seq} of the stream ${this.#stream} cannot be read, and is passed over: ${why}.`,
    );
  }
}
