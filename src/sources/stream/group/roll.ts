import type { SourceContext } from '../../../pipeline/source.ts';
import type { Heartbeat } from './board.ts';
import type { Sessions } from './sessions.ts';

/** Who is in the group, by their heartbeats. */
export class Roll {
  live: readonly string[] = [];
  readonly #sessions: Sessions;
  readonly #leaseMs: number;
  readonly #context: SourceContext;
  #heartbeats: readonly Heartbeat[] = [];
  #calledAt: number | undefined;
  #graceEndsAt = 0;

  constructor(sessions: Sessions, leaseMs: number, context: SourceContext) {
    this.#sessions = sessions;
    this.#leaseMs = leaseMs;
    this.#context = context;
  }

  /** A member has just sent a heartbeat of its own, so the newest one tells the time. */
  call(heartbeats: readonly Heartbeat[]): void {
    const { readOnly, clock } = this.#context;
    const nowMs = readOnly ? clock.now() : Math.max(...heartbeats.map(({ timeMs }) => timeMs));
    const calledAt = clock.elapsed();
    // What kept this member silent, such as an election, may have kept the others silent too.
    if (calledAt - (this.#calledAt ?? calledAt) > this.#leaseMs * 0.75)
      this.#graceEndsAt = calledAt + this.#leaseMs;
    const excused = calledAt < this.#graceEndsAt ? this.live : [];
    const live = heartbeats.filter(
      ({ member, timeMs, leaseMs, state }) =>
        state !== 'left' && (nowMs - timeMs < leaseMs || excused.includes(member)),
    );
    this.#sessions.observe(live);
    this.live = live
      .map(({ member }) => member)
      .filter((member) => readOnly || !this.#sessions.isEarlier(member));
    this.#heartbeats = heartbeats;
    this.#calledAt = calledAt;
  }

  /** Who should have partitions. If all are failing, all do, as their other appenders may still work. */
  get able(): readonly string[] {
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
