import { type KV, Kvm } from '@nats-io/kv';
import type { Bus } from '../../../remote/jetstream/bus.ts';
import { inParallel } from '../../../platform/async.ts';
import type { Lot } from './lot.ts';

export interface Heartbeat {
  readonly member: string;
  /** By the server's clock, so members' clocks do not matter. */
  readonly timeMs: number;
  readonly leaseMs: number;
  /** A member that is `failing` runs, but has an appender that does not work. */
  readonly state: 'live' | 'failing' | 'left';
}

/** A lot as stored. Revision 0 means that there is none. */
export interface Posted {
  readonly lot: Lot | undefined;
  readonly revision: number;
}

const FORMAT_VERSION = 1;
/** Longer than any lease. After this a silent member is no longer listed, but its claims are. */
const HEARTBEAT_TTL_MS = 15 * 60_000;
/** A server that replays its log knows a message by its id only while it still holds it. */
const CLAIM_HISTORY = 16;
export const REQUESTS_AT_ONCE = 16;

/** A group's keys in the key-value store: one bucket for the heartbeats of a stream's groups, and one for their lots. */
export class Board {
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
    const buckets = new Kvm(this.#bus.client);
    await buckets.create(this.#claims, { replicas, allow_direct: false, history: CLAIM_HISTORY });
    await buckets.create(this.#members, { replicas, allow_direct: false, ttl: HEARTBEAT_TTL_MS });
  }

  async beat(member: string, leaseMs: number, state: Heartbeat['state']): Promise<void> {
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
  async read(filter: string): Promise<Posted> {
    const entry = await (await this.#open(this.#claims)).get(this.#keyOf(filter));
    if (entry?.operation !== 'PUT') return { lot: undefined, revision: entry?.revision ?? 0 };
    const { version, ...lot } = entry.json<Lot & { version: number }>();
    if (version !== FORMAT_VERSION)
      throw new Error(`The group ${this.#group} has a member of a later Skidway. Upgrade this one`);
    return { lot, revision: entry.revision };
  }

  /** Gives the new revision, or undefined if somebody else came first. The bucket's own `update` takes no message id. */
  replace(filter: string, lot: Lot, revision: number): Promise<number | undefined> {
    return this.#bus.swap({
      subject: `$KV.${this.#claims}.${this.#keyOf(filter)}`,
      data: JSON.stringify({ version: FORMAT_VERSION, ...lot }),
      expected: revision,
      after: String(revision),
    });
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
