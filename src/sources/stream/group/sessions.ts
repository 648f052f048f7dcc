import { hostname } from 'node:os';
import { uniqueName } from '../../../remote/jetstream/subjects.ts';
import type { SourceContext } from '../../../pipeline/source.ts';
import type { Journal } from '../../../storage/journal.ts';
import type { SourceStateEntry, SourceState, Session } from '../source-state.ts';
import type { Heartbeat } from './lease-store.ts';

const MAX_REMEMBERED = 100;

/**
 * Each start joins under a new name, and takes over the claims of its earlier names by compare-and-set. So of two
 * copies of a state folder, only one finishes what the original had claimed.
 */
export class Sessions {
  readonly member = uniqueName();
  readonly #state: SourceState;
  readonly #journal: Journal<SourceStateEntry>;
  readonly #context: SourceContext;
  readonly #home: string;
  /** Earlier sessions elsewhere, which may still be running if this folder is a copy; and their first heartbeats seen. */
  readonly #unconfirmed: Map<string, number | undefined>;

  constructor(state: SourceState, journal: Journal<SourceStateEntry>, context: SourceContext) {
    this.#state = state;
    this.#journal = journal;
    this.#context = context;
    this.#home = `${hostname()} ${context.disk.bootId} ${context.stateDir}`;
    const elsewhere = context.readOnly ? [] : state.sessions.filter(({ home }) => home !== this.#home);
    this.#unconfirmed = new Map(elsewhere.map(({ member }) => [member, undefined]));
  }

  /** Until then nothing may be claimed, or a reader could pass over an earlier claim that turns out to be ours. */
  get isDecided(): boolean {
    return this.#unconfirmed.size === 0;
  }

  /** It must be durable before anything is claimed under this name. */
  async begin(): Promise<void> {
    const session: Session = { member: this.member, home: this.#home };
    this.#journal.record({ sessions: [...this.#state.sessions.slice(-MAX_REMEMBERED), session] });
    await this.#journal.sync();
  }

  /** For a session that is known to leave no claims. */
  forget(member: string): void {
    this.#journal.record({ sessions: this.#state.sessions.filter((session) => session.member !== member) });
  }

  isEarlier(member: string | undefined): boolean {
    if (member === this.member || !this.isDecided) return false;
    return this.#state.sessions.some((session) => session.member === member);
  }

  /** An unconfirmed session is over once its lease has run out, and is somebody else's if it sends another heartbeat. */
  observe(live: readonly Heartbeat[]): void {
    for (const [member, firstSeenMs] of this.#unconfirmed) {
      const timeMs = live.find((heartbeat) => heartbeat.member === member)?.timeMs;
      if (timeMs !== undefined && timeMs <= (firstSeenMs ?? timeMs)) {
        this.#unconfirmed.set(member, firstSeenMs ?? timeMs);
        continue;
      }
      this.#unconfirmed.delete(member);
      if (timeMs === undefined) continue;
      this.forget(member);
      this.#context.report(
        'state-adopted',
        `This state folder is a copy of that of ${member}, which is running. It joins as a new member.`,
      );
    }
  }
}
