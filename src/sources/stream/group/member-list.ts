import type { SourceContext } from '../../../pipeline/source.ts';
import type { Heartbeat } from './lease-store.ts';
import type { Sessions } from './sessions.ts';

/** Who is in the group, by their heartbeats. */
export class MemberList {
  live: readonly string[] = [];
  readonly #sessions: Sessions;
  readonly #leaseMs: number;
  readonly #context: SourceContext;
  #heartbeats: readonly Heartbeat[] = [];
  #updatedAt: number | undefined;
  #graceEndsAt = 0;

  constructor(sessions: Sessions, leaseMs: number, context: SourceContext) {
    this.#sessions = sessions;
    this.#leaseMs = leaseMs;
    this.#context = context;
  }

  /** A member has just sent a heartbeat of its own, so the newest one tells the time. */
  update(heartbeats: readonly Heartbeat[]): void {
    const { readOnly, clock } = this.#context;
    const nowMs = readOnly ? clock.now() : Math.max(...heartbeats.map(({ timeMs }) => timeMs));
    const updatedAt = clock.elapsed();
    // What kept this member silent, such as an election, may have kept the others silent too.
    if (updatedAt - (this.#updatedAt ?? updatedAt) > this.#leaseMs * 0.75)
      this.#graceEndsAt = updatedAt + this.#leaseMs;
    const spared = updatedAt < this.#graceEndsAt ? this.live : [];
    const live = heartbeats.filter(
      ({ member, timeMs, leaseMs, state }) =>
        state !== 'left' && (nowMs - timeMs < leaseMs || spared.includes(member)),
    );
    this.#sessions.observe(live);
    this.live = live
      .map(({ member }) => member)
      .filter((member) => readOnly || !this.#sessions.isEarlier(member));
    this.#heartbeats = heartbeats;
    this.#updatedAt = updatedAt;
  }

  /** Who should have partitions. If all are failing, all do, as their other appenders may still work. */
  get eligible(): readonly string[] {
    const working = this.#heartbeats
      .filter(({ member, state }) => state === 'live' && this.live.includes(member))
      .map(({ member }) => member);
    return working.length > 0 ? working : this.live;
  }

  rows(): { member: string; state: Heartbeat['state'] | 'silent'; lastSeenAt: string }[] {
    return this.#heartbeats
      .filter(
        ({ member, state }) =>
          state !== 'left' && (this.live.includes(member) || !this.#sessions.isEarlier(member)),
      )
      .map(({ member, state, timeMs }) => ({
        member,
        state: this.live.includes(member) ? state : 'silent',
        lastSeenAt: new Date(timeMs).toISOString(),
      }));
  }
}
