import type { Fingerprint } from '../../tailing/fingerprint.ts';
import { upgradeKeys } from '../../tailing/stored-keys.ts';
import type { Model } from '../../storage/journal.ts';

/** One generation of a log: the bytes that went into one file, wherever they are now. It is one partition. */
export interface Log {
  readonly id: string;
  /** Its path before any rotation. The logs with one name are a family, and go out in the order found. */
  name: string;
  path: string;
  inode: string;
  birthMs: number;
  mtimeMs: number;
  /** The size of its file. */
  size: number;
  /** Only if the file is gzipped: the length of its text, or 0 if it was skipped unopened. */
  inflated?: number | undefined;
  /** Where a reader with no position begins. */
  readonly start: number;
  /** Saved before any batch that it covers is handed on, so no position is ever past it. */
  fingerprint: Fingerprint;
  /** The last fingerprint of bytes that were synced. After a power failure the file may have lost the rest. */
  secured?: Fingerprint;
  /** No file holds it any more. It is remembered for a while, in case one comes back. */
  gone?: boolean;
}

/** When the present `paths` were first scanned. Rotated files that were there by then are history, not news. */
export interface Beginning {
  readonly paths: string;
  readonly baseDir: string;
  readonly atMs: number;
}

export type Entry =
  | { readonly log: Log }
  | {
      readonly seen: string;
      readonly fingerprint: Fingerprint;
      readonly size: number;
      readonly mtimeMs: number;
    }
  | { readonly secured: [id: string, fingerprint: Fingerprint][] }
  | { readonly forget: string }
  | { readonly bootId: string }
  | { readonly beginning: Beginning };

/** All the logs that a file source knows. */
export class Catalog implements Model<Entry> {
  readonly logs = new Map<string, Log>();
  /** In the order in which they went. */
  readonly gone = new Set<Log>();
  /** The logs whose newest fingerprint is not yet secured. */
  readonly unsecured = new Set<Log>();
  beginning: Beginning | undefined;
  readonly #families = new Map<string, Log[]>();
  #bootId = '';

  /** The logs of this name that are not gone, oldest first. */
  family(name: string): readonly Log[] {
    return this.#families.get(name) ?? [];
  }

  hasFamily(name: string): boolean {
    return this.#families.has(name);
  }

  apply(entry: Entry): void {
    if ('log' in entry) this.#put(upgradeKeys(entry.log));
    else if ('seen' in entry) {
      const { seen, ...sight } = upgradeKeys(entry);
      this.unsecured.add(Object.assign(this.logs.get(seen)!, sight));
    } else if ('secured' in entry)
      for (const [id, fingerprint] of entry.secured) this.#secure(this.logs.get(id), fingerprint);
    else if ('forget' in entry) this.#forget(this.logs.get(entry.forget)!);
    else if ('bootId' in entry) this.#boot(entry.bootId);
    else this.beginning = entry.beginning;
  }

  snapshot(): Entry[] {
    const logs = [...this.logs.values()].map((log) => ({ log }));
    return [{ bootId: this.#bootId }, ...(this.beginning ? [{ beginning: this.beginning }] : []), ...logs];
  }

  /** Readers hold on to logs, so a known one is changed in place. */
  #put(update: Log): void {
    const known = this.logs.get(update.id);
    const staysInFamily = known && !known.gone && !update.gone && known.name === update.name;
    if (known && !staysInFamily) this.#leaveFamily(known);
    const log = known ? Object.assign(known, { inflated: undefined, gone: undefined }, update) : update;
    this.logs.set(log.id, log);
    this.#secure(log, log.secured);
    if (log.gone) this.gone.add(log);
    else this.gone.delete(log);
    if (!log.gone && !staysInFamily) this.#families.set(log.name, [...this.family(log.name), log]);
  }

  #secure(log: Log | undefined, fingerprint: Fingerprint | undefined): void {
    if (!log) return;
    log.secured = fingerprint;
    if (fingerprint?.offset === log.fingerprint.offset) this.unsecured.delete(log);
    else this.unsecured.add(log);
  }

  #forget(log: Log): void {
    this.#leaveFamily(log);
    this.logs.delete(log.id);
    this.gone.delete(log);
    this.unsecured.delete(log);
  }

  #leaveFamily(log: Log): void {
    const others = this.family(log.name).filter((member) => member !== log);
    if (others.length > 0) this.#families.set(log.name, others);
    else this.#families.delete(log.name);
  }

  /** No saved position can lie in a log that was never secured, or past the fingerprint that was. */
  #boot(bootId: string): void {
    if (bootId === this.#bootId) return;
    this.#bootId = bootId;
    for (const log of this.unsecured) {
      if (log.secured) log.fingerprint = log.secured;
      else this.#forget(log);
    }
    this.unsecured.clear();
  }
}
