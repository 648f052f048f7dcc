// The calls that read one Logstore.
import { uncompressSync } from 'lz4-napi';
import type { Answer } from '../../remote/cloud-request.ts';
import { formatSize } from '../../platform/units.ts';
import { MOST_ANSWER_BYTES, type Project } from './project.ts';

/** A place between two groups of logs in a shard. It is opaque: two are the same or not, and have no order. */
export type Cursor = string;

export interface ListedShard {
  readonly id: number;
  readonly isWritable: boolean;
  /** The half-open range of hash keys that it takes. */
  readonly beginKey: string;
  readonly endKey: string;
}

export interface Pull {
  readonly to: Cursor;
  readonly groups: number;
  /** As protobuf. */
  readonly bytes: Buffer;
}

export const MOST_GROUPS_PER_PULL = 1000;

export class Logstore {
  readonly project: Project;
  readonly #path: string;

  constructor(project: Project, name: string) {
    this.project = project;
    this.#path = `/logstores/${name}/shards`;
  }

  async shards(): Promise<ListedShard[]> {
    const listing = await this.project.getJson(this.#path);
    if (!Array.isArray(listing)) throw this.project.strangeAnswer();
    return (listing as Record<string, unknown>[]).map(
      ({ shardID, status, inclusiveBeginKey, exclusiveEndKey }) => {
        if (typeof shardID !== 'number') throw this.project.strangeAnswer();
        return {
          id: shardID,
          isWritable: String(status).toLowerCase() !== 'readonly',
          beginKey: String(inclusiveBeginKey).toLowerCase(),
          endKey: String(exclusiveEndKey).toLowerCase(),
        };
      },
    );
  }

  /** A number is a time of arrival, in milliseconds. The service rounds it down to a second. */
  async cursor(shard: number, at: 'begin' | 'end' | number): Promise<Cursor> {
    const from = typeof at === 'number' ? String(Math.max(Math.floor(at / 1000), 0)) : at;
    const answer = await this.project.getJson(`${this.#path}/${shard}`, { type: 'cursor', from });
    return this.#cursorFrom((answer as { cursor?: unknown } | undefined)?.cursor);
  }

  /** When the group at a cursor arrived, in seconds. */
  async timeOf(shard: number, cursor: Cursor): Promise<number> {
    const answer = await this.project.getJson(`${this.#path}/${shard}`, { type: 'cursor_time', cursor });
    return Number((answer as { cursor_time?: unknown } | undefined)?.cursor_time);
  }

  /** At most `count` groups, and none past `end`. If `from` has expired, they may not be those that followed it. */
  async pull(shard: number, from: Cursor, count: number, end?: Cursor): Promise<Pull> {
    const answer = await this.project.get(
      `${this.#path}/${shard}`,
      { type: 'log', cursor: from, ...(end && { end_cursor: end }), count: String(count) },
      { accept: 'application/x-protobuf', 'accept-encoding': 'lz4' },
    );
    const [to, groups] = [
      this.#cursorFrom(answer.header('x-log-cursor')),
      Number(answer.header('x-log-count')),
    ];
    if (!Number.isInteger(groups) || (groups > 0 && to === from)) throw this.project.strangeAnswer();
    const bytes = unpack(answer);
    // Going on from such an answer would pass over its groups.
    if (groups > 0 && bytes.length === 0) throw this.project.strangeAnswer();
    return { to, groups, bytes };
  }

  #cursorFrom(text: unknown): Cursor {
    if (typeof text !== 'string' || text === '') throw this.project.strangeAnswer();
    return text;
  }
}

function unpack({ header, body }: Answer): Buffer {
  const size = Number(header('x-log-bodyrawsize'));
  if (size === 0) return Buffer.alloc(0);
  if (size > MOST_ANSWER_BYTES) throw new Error(`The answer is larger than ${formatSize(MOST_ANSWER_BYTES)}`);
  // The library wants the size before the block.
  const sizeField = Buffer.alloc(4);
  sizeField.writeUInt32LE(size);
  const bytes =
    header('x-log-compresstype') === 'lz4' ? uncompressSync(Buffer.concat([sizeField, body])) : body;
  if (bytes.length !== size)
    throw new Error(`The answer holds ${bytes.length} bytes, and should hold ${size}`);
  return bytes;
}
