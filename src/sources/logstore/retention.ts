import { codeOf } from '../../platform/errors.ts';
import type { Cursor, Logstore, Pull } from './logstore.ts';
import { SlsError } from './project.ts';

/** The groups that were asked for are gone. The shard now begins here. */
export interface Expiry {
  readonly begin: Cursor;
}

/** Enough for each appender's place. One that is forgotten only costs a few calls. */
const MOST_REMEMBERED = 256;

/**
 * Pulls from one shard, and notices what has expired. The service may pass over that without a word, and cursors can
 * only be told apart, never put in order, so it has to be asked.
 */
export class Retention {
  readonly #logstore: Logstore;
  readonly #shard: number;
  /** Cursors that had not expired when the shard began at the cursor beside them. */
  readonly #kept = new Map<Cursor, Cursor>();

  constructor(logstore: Logstore, shard: number) {
    this.#logstore = logstore;
    this.#shard = shard;
  }

  /** Some of the groups that follow `from`, with none left out: at most `count`, and none past `end`. */
  async pull(from: Cursor, end: Cursor, count: number): Promise<Pull | Expiry> {
    const answer = await this.#logstore.pull(this.#shard, from, count, end).catch(refusalOfCursor);
    // Asked after the pull, so that it shows whatever had expired by then.
    const begin = await this.#logstore.cursor(this.#shard, 'begin');
    if (await this.#hasExpired(from, begin)) return { begin };
    if (answer instanceof Error) throw answer;
    this.#kept.set(answer.to, begin);
    if (this.#kept.size > MOST_REMEMBERED) this.#kept.delete(this.#kept.keys().next().value!);
    return answer;
  }

  /** This cursor or, if there is none or it has expired, that of the oldest group. */
  async orOldest(cursor: Cursor | undefined): Promise<Cursor> {
    const begin = await this.#logstore.cursor(this.#shard, 'begin');
    return cursor === undefined || (await this.#hasExpired(cursor, begin)) ? begin : cursor;
  }

  /** It says yes only if going on from `begin` repeats nothing. The cheapest evidence comes first. */
  async #hasExpired(cursor: Cursor, begin: Cursor): Promise<boolean> {
    if (cursor === begin || this.#kept.get(cursor) === begin) return false;
    // Times are in whole seconds, and an expired cursor may have none or that of `begin`, so only a later one tells.
    const [time, beginTime] = await Promise.all([this.#timeOf(cursor), this.#timeOf(begin)]);
    if (time > beginTime) return false;
    const step = await this.#stepFrom(cursor).catch(refusalOfCursor);
    if (step === (await this.#stepFrom(begin))) return true;
    // The two also differ if more has expired in between, but then so does a second step from the cursor.
    const again = await this.#stepFrom(cursor).catch(refusalOfCursor);
    return again instanceof Error || (typeof step === 'string' && again !== step);
  }

  #timeOf(cursor: Cursor): Promise<number> {
    return this.#logstore.timeOf(this.#shard, cursor).catch((error: unknown) => {
      if (error instanceof SlsError && !error.isPassing) return NaN;
      throw error;
    });
  }

  /** Where one group leads, if there is one. */
  async #stepFrom(cursor: Cursor): Promise<Cursor | undefined> {
    const { groups, to } = await this.#logstore.pull(this.#shard, cursor, 1);
    return groups > 0 ? to : undefined;
  }
}

function refusalOfCursor(error: unknown): Error {
  if (codeOf(error) === 'InvalidCursor') return error as Error;
  throw error;
}
