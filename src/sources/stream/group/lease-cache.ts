import { inParallel, Mutex } from '../../../platform/async.ts';
import { isRemade, type StreamMonitor } from '../stream-monitor.ts';
import { type LeaseStore, type StoredLease, REQUESTS_AT_ONCE } from './lease-store.ts';
import { UNCLAIMED, type PartitionLease } from './partition-lease.ts';

const MAX_CONFLICTS = 5;

/** The group's leases as this member last saw them. Each has one read or edit under way at a time. */
export class LeaseCache {
  readonly #store: LeaseStore;
  readonly #monitor: StreamMonitor;
  readonly #onCreated: (filter: string) => void;
  readonly #stored = new Map<string, StoredLease>();
  readonly #editing = new Map<string, Mutex>();

  constructor(store: LeaseStore, monitor: StreamMonitor, onCreated: (filter: string) => void) {
    this.#store = store;
    this.#monitor = monitor;
    this.#onCreated = onCreated;
  }

  of(filter: string): PartitionLease {
    const lease = this.#stored.get(filter)?.lease;
    return lease && !isRemade(lease.witness, this.#monitor.info) ? lease : UNCLAIMED;
  }

  rereadAll(): Promise<void> {
    return inParallel(this.#monitor.filters, REQUESTS_AT_ONCE, (filter) =>
      this.#exclusively(filter, () => this.#reread(filter)),
    );
  }

  /** Changes a lease by compare-and-set. One whose outcome is unknown shows as a conflict next time, or in the next read. */
  edit(filter: string, change: (lease: PartitionLease) => PartitionLease): Promise<void> {
    return this.#exclusively(filter, async () => {
      for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
        const [before, { revision = 0 } = {}] = [this.of(filter), this.#stored.get(filter)];
        const lease = change(before);
        if (JSON.stringify(lease) === JSON.stringify(before)) return;
        const replaced = await this.#store.replace(filter, lease, revision);
        if (replaced === undefined) await this.#reread(filter);
        else this.#stored.set(filter, { lease, revision: replaced });
        this.#monitor.changed.notify();
        if (replaced === undefined) continue;
        if (revision === 0) this.#onCreated(filter);
        return;
      }
      throw new Error(`Other members keep changing the claims on ${filter}`);
    });
  }

  /** Resolves when the edits asked for so far are over. */
  async idle(): Promise<void> {
    await Promise.all([...this.#editing.values()].map((mutex) => mutex.run(() => Promise.resolve())));
  }

  async #reread(filter: string): Promise<void> {
    const stored = await this.#store.read(filter);
    this.#stored.set(filter, stored);
    if (!stored.lease) this.#monitor.beginAtOldest(filter);
    const { quiet } = this.of(filter);
    if (quiet) this.#monitor.noteQuiet(filter, quiet);
  }

  #exclusively(filter: string, work: () => Promise<void>): Promise<void> {
    const mutex = this.#editing.get(filter) ?? new Mutex();
    this.#editing.set(filter, mutex);
    return mutex.run(work);
  }
}
