import { randomBytes } from 'node:crypto';
import type { Details } from '../../../pipeline/component.ts';
import type { SourceContext } from '../../../pipeline/source.ts';
import { inParallel } from '../../../platform/async.ts';
import type { Journal } from '../../../storage/journal.ts';
import { type SourceStateEntry, joined } from '../source-state.ts';
import { parseTrack, type Track, trackOf } from '../positions.ts';
import type { Assignment, ReadableSpan } from '../assignment.ts';
import type { StreamMonitor } from '../stream-monitor.ts';
import { LeaseStore, REQUESTS_AT_ONCE } from './lease-store.ts';
import { assign, type Claim, claiming, type PartitionLease } from './partition-lease.ts';
import { LeaseCache } from './lease-cache.ts';
import { Reporter } from './reporter.ts';
import { MemberList } from './member-list.ts';
import { Sessions } from './sessions.ts';

export interface Membership {
  readonly group: string;
  readonly leaseMs: number;
  readonly context: SourceContext;
  readonly journal: Journal<SourceStateEntry>;
  /** The sequence number up to which every appender has committed a track. */
  readonly deliveredTo: (track: Track) => number;
  /** Whether any appender has failed, hangs or is full. */
  readonly isFailing: () => boolean;
}

const HEARTBEATS_PER_LEASE = 4;

/**
 * A group member's assignment: the part of a stream that it reads.
 *
 * A lease only says who should claim next, and may be wrong at any moment. Safety rests on claims: a message is handed
 * on only once a compare-and-set has put it in a claim under this member's name, and claims never overlap. A claim
 * stays in the store until every appender has committed it, so the outcome of any compare-and-set can be read back,
 * and a member that returns finds what it has left to do.
 */
export class Group implements Assignment {
  readonly maintainEveryMs: number;
  readonly #monitor: StreamMonitor;
  readonly #membership: Membership;
  readonly #store: LeaseStore;
  readonly #sessions: Sessions;
  readonly #leases: LeaseCache;
  readonly #memberList: MemberList;
  readonly #reporter: Reporter;
  #phase: 'new' | 'joined' | 'stopping' | 'left' = 'new';
  #hasBuckets = false;
  #hasAssignment = false;
  #failingHeartbeats = 0;

  constructor(monitor: StreamMonitor, membership: Membership) {
    this.maintainEveryMs = membership.leaseMs / HEARTBEATS_PER_LEASE;
    this.#monitor = monitor;
    this.#membership = membership;
    this.#store = new LeaseStore(monitor.bus, monitor.stream, membership.group);
    this.#sessions = new Sessions(monitor.state, membership.journal, membership.context);
    this.#memberList = new MemberList(this.#sessions, membership.leaseMs, membership.context);
    this.#leases = new LeaseCache(this.#store, monitor, (filter) => this.#reporter.warnIfForgotten(filter));
    this.#reporter = new Reporter(membership, monitor, this.#leases, this.#memberList, this.#sessions);
  }

  get isSettled(): boolean {
    return this.#hasAssignment || this.#phase === 'stopping';
  }

  tracks(): Track[] {
    const { filters, state } = this.#monitor;
    const claimed = filters.flatMap((filter) => [
      trackOf(state.epoch, filter),
      ...this.#ownClaims(filter).map(({ adoption }) => trackOf(state.epoch, filter, adoption)),
    ]);
    const all = [...claimed, ...[...state.delivered.keys()].map(parseTrack)];
    return [...new Map(all.map((track) => [track.name, track])).values()];
  }

  next({ name, filter, adoption }: Track, after: number): ReadableSpan | undefined {
    const claims = this.#ownClaims(filter).filter((claim) => claim.adoption === adoption);
    const span = joined([...(this.#monitor.state.delivered.get(name) ?? []), ...claims]).find(
      ({ to }) => to > after,
    );
    if (span) return { from: Math.max(span.from, after), to: span.to, isOwn: true };
    const { owner, claimedTo } = this.#leases.of(filter);
    // For the lag of a member that is stopped, what nobody is reading counts as its own.
    const mayClaim = this.#membership.context.readOnly
      ? !this.#memberList.live.includes(owner ?? '')
      : owner === this.#sessions.member && this.#phase === 'joined';
    if (adoption || !mayClaim) return undefined;
    return { from: Math.max(claimedTo, after), to: Infinity, isOwn: false };
  }

  async claim({ filter, adoption }: Track, to: number): Promise<void> {
    if (adoption || to <= this.#leases.of(filter).claimedTo) return;
    await this.#edit(filter, (lease) =>
      this.#phase === 'joined'
        ? claiming(lease, this.#sessions.member, to, this.#monitor.state.witness)
        : lease,
    );
  }

  async maintain(): Promise<void> {
    const { member } = this.#sessions;
    if (this.#membership.context.readOnly) {
      if (await this.#store.exists()) await this.#look();
      return;
    }
    if (this.#phase === 'new') {
      await this.#sessions.begin();
      this.#phase = 'joined';
    }
    if (!this.#hasBuckets) await this.#store.create(this.#monitor.info.config.num_replicas);
    // After a failure, they may have been deleted.
    this.#hasBuckets = false;
    // A failure that is over within a lease moves nothing.
    this.#failingHeartbeats = this.#membership.isFailing() ? this.#failingHeartbeats + 1 : 0;
    await this.#store.sendHeartbeat(
      member,
      this.#membership.leaseMs,
      this.#failingHeartbeats > HEARTBEATS_PER_LEASE ? 'failing' : 'live',
    );
    await this.#look();
    this.#hasBuckets = true;
    if (!this.#sessions.isDecided || !this.#memberList.live.includes(member)) return;

    const { filters } = this.#monitor;
    const owners = filters.map((filter) => this.#inherited(this.#leases.of(filter)).owner);
    const planned = assign(owners, this.#memberList.eligible);
    await inParallel(filters.entries(), REQUESTS_AT_ONCE, ([index, filter]) =>
      this.#edit(filter, (lease) => this.#leased(lease, filter, planned[index] === member)),
    );
    this.#hasAssignment = true;
    this.#monitor.changed.notify();
    this.#reporter.announce();
  }

  noteDelivery(): void {
    if (this.#phase === 'left') return;
    // The next `maintain` does the same, and reports a failure.
    for (const filter of this.#monitor.filters)
      if (this.#ownClaims(filter).length > 0) this.#edit(filter, (lease) => lease).catch(() => {});
  }

  async stopClaiming(): Promise<void> {
    if (this.#phase === 'joined') this.#phase = 'stopping';
    await this.#leases.idle();
  }

  /** Gives up its leases at once, so that nobody waits for them to run out. */
  async leave(): Promise<void> {
    if (this.#phase === 'new') return;
    const [{ member }, { filters }] = [this.#sessions, this.#monitor];
    this.#phase = 'left';
    await inParallel(filters, REQUESTS_AT_ONCE, (filter) =>
      this.#edit(filter, (lease) =>
        lease.owner === member ? { ...this.#withQuiet(lease, filter), owner: undefined } : lease,
      ),
    );
    await this.#store.sendHeartbeat(member, this.#membership.leaseMs, 'left');
    if (filters.every((filter) => this.#ownClaims(filter).length === 0)) this.#sessions.forget(member);
  }

  /** Their member may have delivered some of them, which then repeat. */
  async adoptStranded(): Promise<number> {
    await this.maintain();
    const { member } = this.#sessions;
    const absent = new Set(this.#reporter.stranded().map((claim) => claim.member));
    const tag = randomBytes(4).toString('hex');
    const adopt = (claim: Claim): Claim =>
      absent.has(claim.member) ? { ...claim, member, adoption: `${claim.from}-${tag}` } : claim;
    // With no service running, what this member left unfinished was stranded too, and goes out in this run.
    const isSent = ({ adoption }: Claim): boolean =>
      this.#membership.context.once || adoption?.endsWith(tag) === true;
    let count = 0;
    await inParallel(this.#monitor.filters, REQUESTS_AT_ONCE, async (filter) => {
      await this.#edit(filter, (lease) => ({ ...lease, claims: lease.claims.map(adopt) }));
      count += this.#ownClaims(filter).filter(isSent).length;
    });
    return count;
  }

  details(): Details {
    return this.#reporter.details();
  }

  #ownClaims(filter: string): Claim[] {
    const { claims } = this.#membership.context.readOnly
      ? this.#inherited(this.#leases.of(filter))
      : this.#leases.of(filter);
    return claims.filter(({ member }) => member === this.#sessions.member);
  }

  /** Leases are read first: whoever appears in one had a heartbeat before, and so is not taken for absent. */
  async #look(): Promise<void> {
    await this.#leases.rereadAll();
    this.#memberList.update(await this.#store.heartbeats());
    this.#monitor.changed.notify();
  }

  #edit(filter: string, change: (lease: PartitionLease) => PartitionLease): Promise<void> {
    // It would move claims to a name that no journal has. `status` only looks, so it never gets beyond this phase.
    if (this.#phase === 'new') return Promise.resolve();
    return this.#leases.edit(filter, (lease) => change(this.#finished(this.#inherited(lease), filter)));
  }

  /** Every edit begins with this, so no new claim of ours can get ahead of an earlier session's. */
  #inherited(lease: PartitionLease): PartitionLease {
    const sessions = this.#sessions;
    const { member } = sessions;
    const claims = lease.claims.map((claim) =>
      sessions.isEarlier(claim.member) ? { ...claim, member } : claim,
    );
    return { ...lease, claims, ...(sessions.isEarlier(lease.owner) && { owner: member }) };
  }

  /** Moves what every appender has committed from the claims to the journal. */
  #finished(lease: PartitionLease, filter: string): PartitionLease {
    const { journal, deliveredTo } = this.#membership;
    const claims = lease.claims.flatMap((claim) => {
      if (claim.member !== this.#sessions.member) return claim;
      const track = trackOf(this.#monitor.state.epoch, filter, claim.adoption);
      const to = Math.min(deliveredTo(track), claim.to);
      if (to <= claim.from) return claim;
      journal.record({ track: track.name, delivered: { from: claim.from, to } });
      return to === claim.to ? [] : { ...claim, from: to };
    });
    return { ...lease, claims };
  }

  /** A live member's lease is never taken: it lets go when it sees the same plan. */
  #leased(lease: PartitionLease, filter: string, isWanted: boolean): PartitionLease {
    const { member } = this.#sessions;
    const isFree = lease.owner === undefined || !this.#memberList.live.includes(lease.owner);
    if (lease.owner !== member && !(isFree && isWanted)) return lease;
    // Under `--once` it finishes what it has begun: a newcomer may be such a run too, and gone already.
    const keeps = isWanted || this.#membership.context.once;
    return { ...this.#withQuiet(lease, filter), owner: keeps ? member : undefined };
  }

  #withQuiet(lease: PartitionLease, filter: string): PartitionLease {
    const { quiet, witness } = this.#monitor.state;
    const span = quiet.get(filter);
    return span && span.to > (lease.quiet?.to ?? 0) ? { ...lease, quiet: span, witness } : lease;
  }
}
