import { describeError } from '../../platform/errors.ts';
import type { AppenderContext } from '../appender.ts';
import { Slots } from '../slots.ts';
import type { ErrorFolders } from './error-folders.ts';
import { failureKindOf } from './errors.ts';
import { type Parcel, untouched } from './parcels.ts';
import type { AgentRecord } from './record.ts';
import { reportSuperseded, Versions } from './versions.ts';

/** Somebody else's code, which takes records. */
export interface Agent {
  /** How many records a call may be given. */
  readonly mostAtOnce: number;
  /** A `TemporaryError` or `PermanentError` is about the records. Any other error says that the agent is broken. */
  handle(records: AgentRecord[]): Promise<void>;
  flush?(): Promise<void>;
  close?(): Promise<void>;
}

const MAX_REASON_LENGTH = 4000;

/** Makes the calls to an agent: a few at once, one item's in the order asked, and each failure filed. */
export class Courier {
  readonly #agent: Agent;
  readonly #folders: ErrorFolders;
  readonly #context: AppenderContext;
  readonly #slots: Slots;
  /** The last call asked for about each item, while it is not over. */
  readonly #latest = new Map<string, Promise<unknown>>();
  #fault: { readonly error: unknown } | undefined;
  #failures = 0;

  constructor(agent: Agent, executors: number, folders: ErrorFolders, context: AppenderContext) {
    this.#agent = agent;
    this.#folders = folders;
    this.#context = context;
    this.#slots = new Slots(executors);
  }

  /** Resolves when each record is with the agent, or in a folder. `onTurn` comes just before the call. */
  deliver(parcels: readonly Parcel[], isRepeat: boolean, onTurn: () => void): Promise<void> {
    const job = (): Promise<void> => {
      onTurn();
      return this.#deliver(parcels, isRepeat);
    };
    return this.#inTurn(parcels, () => this.#slots.run(() => this.#guarded(job)));
  }

  /** Offers a failed record again, unless it has been superseded by the time its turn comes. */
  retry(parcel: Parcel): Promise<void> {
    return this.#inTurn([parcel], async () => {
      const file = this.#folders.fileOf(parcel.id);
      if (!file || !(await this.#slots.run(() => this.#guarded(() => this.#offer([parcel]))))) return;
      await this.#flushAgent();
      await this.#guarded(async () => {
        this.#folders.remove(file);
        // A power failure must not bring the file back once a newer version has gone.
        if (parcel.item !== undefined) await this.#folders.sync();
      });
    });
  }

  async flush(): Promise<void> {
    await this.#flushAgent();
    await this.#folders.sync();
  }

  close(): Promise<void> {
    return this.#slots.runAlone(async () => {
      this.#fault ??= { error: new Error('The agent is closed') };
      await this.#agent.close?.();
    });
  }

  async #flushAgent(): Promise<void> {
    const agent = this.#agent;
    if (agent.flush) await this.#slots.runAlone(() => this.#guarded(() => agent.flush!()));
  }

  async #inTurn(parcels: readonly Parcel[], job: () => Promise<void>): Promise<void> {
    const latest = this.#latest;
    const items: string[] = [];
    for (const { item } of parcels) if (item !== undefined) items.push(item);
    const turn = Promise.allSettled(new Set(items.flatMap((item) => latest.get(item) ?? []))).then(job);
    for (const item of items) latest.set(item, turn);
    try {
      await turn;
    } finally {
      for (const item of items) if (latest.get(item) === turn) latest.delete(item);
    }
  }

  /** After a fault nothing more is begun, so that no record overtakes the one that met it. */
  async #guarded<T>(job: () => Promise<T>): Promise<T> {
    if (this.#fault) throw this.#fault.error;
    try {
      this.#context.overdue.throwIfAborted();
      return await job();
    } catch (error) {
      this.#fault ??= { error };
      throw error;
    }
  }

  async #deliver(parcels: readonly Parcel[], isRepeat = false): Promise<void> {
    // If a crash follows, these records come again, so the versions that they replace are safe to delete first.
    const obsolete = new Set(parcels.flatMap((parcel) => this.#folders.supersededBy(parcel)));
    if (obsolete.size > 0) {
      for (const file of obsolete) this.#folders.remove(file);
      await this.#folders.sync();
      reportSuperseded(this.#context, 'Failed records were dropped', obsolete.size);
    }
    const fresh = isRepeat ? parcels.filter(({ id }) => !this.#folders.fileOf(id)) : parcels;
    if (fresh.length > 0) await this.#offer(fresh);
  }

  /** Says whether the agent took them at the first call. */
  async #offer(parcels: readonly Parcel[]): Promise<boolean> {
    try {
      await this.#agent.handle(parcels.map(({ record }) => record));
      return true;
    } catch (error) {
      // Once it is overdue, the folders may be a successor's.
      if (!failureKindOf(error) || this.#context.overdue.aborted) throw error;
      if (parcels.length === 1) await this.#file(parcels[0]!, error);
      else await this.#offerSingly(parcels.map(untouched));
      return false;
    }
  }

  /** Only calls of their own can tell which records a failure meant. The agent may have acted on any of them already. */
  async #offerSingly(parcels: readonly Parcel[]): Promise<void> {
    const versions = new Versions();
    for (const parcel of parcels) versions.add(parcel);
    const { superseded } = versions;
    if (superseded.size > 0) reportSuperseded(this.#context, 'Failed records were dropped', superseded.size);
    for (const parcel of parcels) if (!superseded.has(parcel.id)) await this.#deliver([parcel]);
  }

  async #file(parcel: Parcel, error: unknown): Promise<void> {
    const { report, trouble, once, name } = this.#context;
    const kind = failureKindOf(error)!;
    const reason = describeError(error).slice(0, MAX_REASON_LENGTH);
    const path = await this.#folders.keep(parcel, kind, reason);
    if (kind === 'temporary')
      report('record-deferred', `A record will be tried again from ${path}: ${reason}`);
    else
      report(
        'record-failed',
        `A record failed, and waits in ${path} for \`skidway replay ${name}\`: ${reason}`,
      );
    // Nobody watches such a run, so its exit code must tell.
    if (once && this.#failures++ === 0)
      trouble('records', new Error('Some records failed, and are in the error folders'));
  }
}
