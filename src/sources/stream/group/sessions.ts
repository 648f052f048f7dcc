import { hostname } from 'node:os';
import { uniqueName } from '../../../remote/jetstream/subjects.ts';
import type { SourceContext } from '../../../pipeline/source.ts';
import type { Journal } from '../../../storage/journal.ts';
import type { Entry, Memory, Session } from '../memory.ts';
import type { Heartbeat } from './board.ts';

const MOST_REMEMBERED = 100;

/**
 * Each start joins under a new name, and takes over the claims of its earlier names by compare-and-set. So of two
 * copies of a state folder, only one finishes what the original had claimed.
 */
export class Sessions {
  readonly member = uniqueName();
  readonly #memory: Memory;
  readonly #journal: Journal<Entry>;
  readonly #context: SourceContext;
  readonly #home: string;
  /** Earlier sessions elsewhere, which may still be running if this folder is a copy; and their first heartbeats seen. */
  readonly #doubtful: Map<string, number | undefined>;

  constructor(memory: Memory, journal: Journal<Entry>, context: SourceContext) {
    this.#memory = memory;
    this.#journal = journal;
    this.#context = context;
    this.#home = `${hostname()} ${context.disk.bootId} ${context.stateDir}`;
    const elsewhere = context.readOnly ? [] : memory.sessions.filter(({ home }) => home !== this.#home);
    this.#doubtful = new Map(elsewhere.map(({ member }) => [member, undefined]));
  }

  /** Until then nothing may be claimed, or a reader could pass over an earlier claim that turns out to be ours. */
  get isDecided(): boolean {
    return this.#doubtful.size === 0;
  }

  /** It must be durable before anything is claimed under this name. */
  async begin(): Promise<void> {
    const session: Session = { member: this.member, home: this.#home };
    this.#journal.record({ sessions: [...this.#memory.sessions.slice(-MOST_REMEMBERED), session] });
    await this.#journal.sync();
  }

  /** For a session that is known to leave no claims. */
  forget(member: string): void {
    this.#journal.record({ sessions: this.#memory.sessions.filter((session) => session.member !== member) });
  }

  isEarlier(member: string | undefined): boolean {
    if (member === this.member || !this.isDecided) return false;
    return this.#memory.sessions.some((session) => session.member === member);
  }

  /** A doubtful session is over once its lease has run out, and is somebody else's if it beats again. */
  observe(live: readonly Heartbeat[]): void {
    for (const [member, firstSeenMs] of this.#doubtful) {
      const timeMs = live.find((heartbeat) => heartbeat.member === member)?.timeMs;
      if (timeMs !== undefined && timeMs <= (firstSeenMs ?? timeMs)) {
        this.#doubtful.set(member, firstSeenMs ?? timeMs);
        continue;
      }
      this.#doubtful.delete(member);
      if (timeMs === undefined) continue;
      this.forget(member);
      this.#context.report(
        'state-adopted',
        `This state folder is a copy of that of ${member}, which is running. It joins as a new member.`,
      );
    }
  }
}
