import { type KV, Kvm, type KvOptions } from '@nats-io/kv';
import { type Bus, hasApiCode, SIZE_REQUIRED } from '../../../remote/jetstream/bus.ts';
import { inParallel } from '../../../platform/async.ts';
import type { PartitionLease } from './partition-lease.ts';

export interface Heartbeat {
  readonly member: string;
  /** By the server's clock, so members' clocks do not matter. */
  readonly timeMs: number;
  readonly leaseMs: number;
  /** A member that is `failing` runs, but has an appender that does not work. */
  readonly state: 'live' | 'failing' | 'left';
}

/** A lease as stored. Revision 0 means that there is none. */
export interface StoredLease {
  readonly lease: PartitionLease | undefined;
  readonly revision: number;
}

const FORMAT_VERSION = 1;
/** Longer than any lease. After this a silent member is no longer listed, but its claims are. */
const HEARTBEAT_TTL_MS = 15 * 60_000;
/** A server that replays its log knows a message by its id only while it still holds it. */
const CLAIM_HISTORY = 16;
/** Room for about eight groups of a stream with the most partitions, and for several thousand members. */
const CLAIMS_BYTES = 16 * 1024 ** 2;
const MEMBERS_BYTES = 1024 ** 2;
export const REQUESTS_AT_ONCE = 16;

/** A group's keys in the key-value store: one bucket for the heartbeats of a stream's groups, and one for their leases. */
export class LeaseStore {
  readonly #bus: Bus;
  readonly #group: string;
  readonly #members: string;
  readonly #claims: string;

  constructor(bus: Bus, stream: string, group: string) {
    this.#bus = bus;
    this.#group = group;
    this.#members = `skidway-members-${stream}`;
    this.#claims = `skidway-claims-${stream}`;
  }

  async exists(): Promise<boolean> {
    const infos = await Promise.all(
      [this.#members, this.#claims].map((name) => this.#bus.streamInfo(`KV_${name}`)),
    );
    return infos.every(Boolean);
  }

  /**
   * Creates the buckets that are missing. NATS 2.9.10 crashes on a read of a bucket that somebody is still creating.
   * Reads follow a heartbeat, so its bucket comes last.
   */
  async create(replicas: number): Promise<void> {
    await this.#createBucket(this.#claims, { replicas, history: CLAIM_HISTORY }, CLAIMS_BYTES);
    await this.#createBucket(this.#members, { replicas, ttl: HEARTBEAT_TTL_MS }, MEMBERS_BYTES);
  }

  async sendHeartbeat(member: string, leaseMs: number, state: Heartbeat['state']): Promise<void> {
    const value = JSON.stringify({ version: FORMAT_VERSION, leaseMs, state });
    await (await this.#open(this.#members)).put(`${this.#group}.${member}`, value);
  }

  async heartbeats(): Promise<Heartbeat[]> {
    const [bucket, prefix] = [await this.#open(this.#members), `$KV.${this.#members}.${this.#group}.`];
    // `keys()` would make a consumer each time.
    const { state } = await this.#bus.manager.streams.info(`KV_${this.#members}`, {
      subjects_filter: `${prefix}*`,
    });
    const found: Heartbeat[] = [];
    await inParallel(Object.keys(state.subjects ?? {}), REQUESTS_AT_ONCE, async (subject) => {
      const member = subject.slice(prefix.length);
      const entry = await bucket.get(`${this.#group}.${member}`);
      if (entry?.operation !== 'PUT') return;
      found.push({ ...entry.json<Heartbeat>(), member, timeMs: entry.created.getTime() });
    });
    return found.sort((a, b) => (a.member < b.member ? -1 : 1));
  }

  /** It may be out of date, which `replace` finds out. */
  async read(filter: string): Promise<StoredLease> {
    const entry = await (await this.#open(this.#claims)).get(this.#keyOf(filter));
    if (entry?.operation !== 'PUT') return { lease: undefined, revision: entry?.revision ?? 0 };
    const { version, ...lease } = entry.json<PartitionLease & { version: number }>();
    if (version !== FORMAT_VERSION)
      throw new Error(`The group ${this.#group} has a member of a later Skidway. Upgrade this one`);
    return { lease, revision: entry.revision };
  }

  /** Gives the new revision, or undefined if somebody else came first. The bucket's own `update` takes no message id. */
  replace(filter: string, lease: PartitionLease, revision: number): Promise<number | undefined> {
    return this.#bus.compareAndSet({
      subject: `$KV.${this.#claims}.${this.#keyOf(filter)}`,
      data: JSON.stringify({ version: FORMAT_VERSION, ...lease }),
      expected: revision,
      after: String(revision),
    });
  }

  /** A size reserves that much of the account's storage and can fill up, so it is given only where one is required. */
  async #createBucket(name: string, options: Partial<KvOptions>, bytes: number): Promise<void> {
    const create = (maxBytes: number): Promise<KV> =>
      new Kvm(this.#bus.client).create(name, { ...options, allow_direct: false, max_bytes: maxBytes });
    try {
      await create(-1);
    } catch (error) {
      if (!hasApiCode(error, SIZE_REQUIRED)) throw error;
      await create(bytes);
    }
  }

  #open(bucket: string): Promise<KV> {
    return new Kvm(this.#bus.client).open(bucket);
  }

  /** A key cannot hold wildcards or most other signs. */
  #keyOf(filter: string): string {
    const escaped = filter.replaceAll(/[^\w.-]/gu, (sign) => `=${Buffer.from(sign).toString('hex')}`);
    return `${this.#group}.${escaped}`;
  }
}
