import { randomBytes } from 'node:crypto';
import type { Details } from '../../../pipeline/component.ts';
import type { SourceContext } from '../../../pipeline/source.ts';
import { inParallel } from '../../../platform/async.ts';
import type { Journal } from '../../../storage/journal.ts';
import { type Entry, joined } from '../memory.ts';
import { parseTrack, type Track, trackOf } from '../place.ts';
import type { Share, Stretch } from '../share.ts';
import type { Watch } from '../watch.ts';
import { Board, REQUESTS_AT_ONCE } from './board.ts';
import { assign, type Claim, claiming, type Lot } from './lot.ts';
import { Lots } from './lots.ts';
import { Reporter } from './reporter.ts';
import { Roll } from './roll.ts';
import { Sessions } from './sessions.ts';

export interface Membership {
  readonly group: string;
  readonly leaseMs: number;
  readonly context: SourceContext;
  readonly journal: Journal<Entry>;
  /** The sequence number up to which every appender has committed a track. */
  readonly deliveredTo: (track: Track) => number;
  /** Whether any appender has failed, hangs or is full. */
  readonly isFailing: () => boolean;
}

const BEATS_PER_LEASE = 4;

/**
 * A member's share of a stream.
 *
 * A lease only says who should claim next, and may be wrong at any moment. Safety rests on claims: a message is handed
 * on only once a compare-and-set has put it in a claim under this member's name, and claims never overlap. A claim
 * stays in the store until every appender has committed it, so the outcome of any compare-and-set can be read back,
 * and a member that returns finds what it has left to do.
 */
export class Group implements Share {
  readonly tendMs: number;
  readonly #watch: Watch;
  readonly #membership: Membership;
  readonly #board: Board;
  readonly #sessions: Sessions;
  readonly #lots: Lots;
  readonly #roll: Roll;
  readonly #reporter: Reporter;
  #phase: 'new' | 'joined' | 'stopping' | 'left' = 'new';
  #hasBuckets = false;
  #hasItsShare = false;
  #failingBeats = 0;

  constructor(watch: Watch, membership: Membership) {
    this.tendMs = membership.leaseMs / BEATS_PER_LEASE;
    this.#watch = watch;
    this.#membership = membership;
    this.#board = new Board(watch.bus, watch.stream, membership.group);
    this.#sessions = new Sessions(watch.memory, membership.journal, membership.context);
    this.#roll = new Roll(this.#sessions, membership.leaseMs, membership.context);
    this.#lots = new Lots(this.#board, watch, (filter) => this.#reporter.warnIfForgotten(filter));
    this.#reporter = new Reporter(membership, watch, this.#lots, this.#roll, this.#sessions);
  }

  get isSettled(): boolean {
    return this.#hasItsShare || this.#phase === 'stopping';
  }

  tracks(): Track[] {
    const { filters, memory } = this.#watch;
    const claimed = filters.flatMap((filter) => [
      trackOf(memory.epoch, filter),
      ...this.#ownClaims(filter).map(({ adoption }) => trackOf(memory.epoch, filter, adoption)),
    ]);
    const all = [...claimed, ...[...memory.delivered.keys()].map(parseTrack)];
    return [...new Map(all.map((track) => [track.name, track])).values()];
  }

  next({ name, filter, adoption }: Track, after: number): Stretch | undefined {
    const claims = this.#ownClaims(filter).filter((claim) => claim.adoption === adoption);
    const span = joined([...(this.#watch.memory.delivered.get(name) ?? []), ...claims]).find(
      ({ to }) => to > after,
    );
    if (span) return { from: Math.max(span.from, after), to: span.to, isOwn: true };
    const { owner, claimedTo } = this.#lots.of(filter);
    // For the lag of a member that is stopped, what nobody is reading counts as its own.
    const mayClaim = this.#membership.context.readOnly
      ? !this.#roll.live.includes(owner ?? '')
      : owner === this.#sessions.member && this.#phase === 'joined';
    if (adoption || !mayClaim) return undefined;
    return { from: Math.max(claimedTo, after), to: Infinity, isOwn: false };
  }

  async claim({ filter, adoption }: Track, to: number): Promise<void> {
    if (adoption || to <= this.#lots.of(filter).claimedTo) return;
    await this.#edit(filter, (lot) =>
      this.#phase === 'joined' ? claiming(lot, this.#sessions.member, to, this.#watch.memory.witness) : lot,
    );
  }

  async tend(): Promise<void> {
    const { member } = this.#sessions;
    if (this.#membership.context.readOnly) {
      if (await this.#board.exists()) await this.#look();
      return;
    }
    if (this.#phase === 'new') {
      await this.#sessions.begin();
      this.#phase = 'joined';
    }
    if (!this.#hasBuckets) await this.#board.create(this.#watch.info.config.num_replicas);
    // After a failure, they may have been deleted.
    this.#hasBuckets = false;
    // A failure that is over within a lease moves nothing.
    this.#failingBeats = this.#membership.isFailing() ? this.#failingBeats + 1 : 0;
    await this.#board.beat(
      member,
      this.#membership.leaseMs,
      this.#failingBeats > BEATS_PER_LEASE ? 'failing' : 'live',
    );
    await this.#look();
    this.#hasBuckets = true;
    if (!this.#sessions.isDecided || !this.#roll.live.includes(member)) return;

    const { filters } = this.#watch;
    const owners = filters.map((filter) => this.#inherited(this.#lots.of(filter)).owner);
    const planned = assign(owners, this.#roll.able);
    await inParallel(filters.entries(), REQUESTS_AT_ONCE, ([index, filter]) =>
      this.#edit(filter, (lot) => this.#leased(lot, filter, planned[index] === member)),
    );
    this.#hasItsShare = true;
    this.#watch.changed.notify();
    this.#reporter.announce();
  }

  noteDelivery(): void {
    if (this.#phase === 'left') return;
    // The next `tend` does the same, and reports a failure.
    for (const filter of this.#watch.filters)
      if (this.#ownClaims(filter).length > 0) this.#edit(filter, (lot) => lot).catch(() => {});
  }

  async windDown(): Promise<void> {
    if (this.#phase === 'joined') this.#phase = 'stopping';
    await this.#lots.idle();
  }

  /** Gives up its leases at once, so that nobody waits for them to run out. */
  async leave(): Promise<void> {
    if (this.#phase === 'new') return;
    const [{ member }, { filters }] = [this.#sessions, this.#watch];
    this.#phase = 'left';
    await inParallel(filters, REQUESTS_AT_ONCE, (filter) =>
      this.#edit(filter, (lot) =>
        lot.owner === member ? { ...this.#withQuiet(lot, filter), owner: undefined } : lot,
      ),
    );
    await this.#board.beat(member, this.#membership.leaseMs, 'left');
    if (filters.every((filter) => this.#ownClaims(filter).length === 0)) this.#sessions.forget(member);
  }

  /** Their member may have delivered some of them, which then repeat. */
  async adoptStranded(): Promise<number> {
    await this.tend();
    const { member } = this.#sessions;
    const absent = new Set(this.#reporter.stranded().map((claim) => claim.member));
    const tag = randomBytes(4).toString('hex');
    const adopt = (claim: Claim): Claim =>
      absent.has(claim.member) ? { ...claim, member, adoption: `${claim.from}-${tag}` } : claim;
    // With no service running, what this member left unfinished was stranded too, and goes out in this run.
    const isSent = ({ adoption }: Claim): boolean =>
      this.#membership.context.once || adoption?.endsWith(tag) === true;
    let count = 0;
    await inParallel(this.#watch.filters, REQUESTS_AT_ONCE, async (filter) => {
      await this.#edit(filter, (lot) => ({ ...lot, claims: lot.claims.map(adopt) }));
      count += this.#ownClaims(filter).filter(isSent).length;
    });
    return count;
  }

  details(): Details {
    return this.#reporter.details();
  }

  #ownClaims(filter: string): Claim[] {
    const { claims } = this.#membership.context.readOnly
      ? this.#inherited(this.#lots.of(filter))
      : this.#lots.of(filter);
    return claims.filter(({ member }) => member === this.#sessions.member);
  }

  /** Lots are read first: whoever appears in one had a heartbeat before, and so is not taken for absent. */
  async #look(): Promise<void> {
    await this.#lots.rereadAll();
    this.#roll.call(await this.#board.heartbeats());
    this.#watch.changed.notify();
  }

  #edit(filter: string, change: (lot: Lot) => Lot): Promise<void> {
    // It would move claims to a name that no journal has. `status` only looks, so it never gets beyond this phase.
    if (this.#phase === 'new') return Promise.resolve();
    return this.#lots.edit(filter, (lot) => change(this.#finished(this.#inherited(lot), filter)));
  }

  /** Every edit begins with this, so no new claim of ours can get ahead of an earlier session's. */
  #inherited(lot: Lot): Lot {
    const sessions = this.#sessions;
    const { member } = sessions;
    const claims = lot.claims.map((claim) =>
      sessions.isEarlier(claim.member) ? { ...claim, member } : claim,
    );
    return { ...lot, claims, ...(sessions.isEarlier(lot.owner) && { owner: member }) };
  }

  /** Moves what every appender has committed from the claims to the journal. */
  #finished(lot: Lot, filter: string): Lot {
    const { journal, deliveredTo } = this.#membership;
    const claims = lot.claims.flatMap((claim) => {
      if (claim.member !== this.#sessions.member) return claim;
      const track = trackOf(this.#watch.memory.epoch, filter, claim.adoption);
      const to = Math.min(deliveredTo(track), claim.to);
      if (to <= claim.from) return claim;
      journal.record({ track: track.name, delivered: { from: claim.from, to } });
      return to === claim.to ? [] : { ...claim, from: to };
    });
    return { ...lot, claims };
  }

  /** A live member's lease is never taken: it lets go when it sees the same plan. */
  #leased(lot: Lot, filter: string, isWanted: boolean): Lot {
    const { member } = this.#sessions;
    const isFree = lot.owner === undefined || !this.#roll.live.includes(lot.owner);
    if (lot.owner !== member && !(isFree && isWanted)) return lot;
    // Under `--once` it finishes what it has begun: a newcomer may be such a run too, and gone already.
    const keeps = isWanted || this.#membership.context.once;
    return { ...this.#withQuiet(lot, filter), owner: keeps ? member : undefined };
  }

  #withQuiet(lot: Lot, filter: string): Lot {
    const { quiet, witness } = this.#watch.memory;
    const span = quiet.get(filter);
    return span && span.to > (lot.quiet?.to ?? 0) ? { ...lot, quiet: span, witness } : lot;
  }
}
