import type { ArchiveRecord } from '../../../archives/catalogue-entries.ts';
import { type LogFile, type OpenFile, openListed } from '../../../archives/log-files.ts';
import { type Destination, destinationOf } from '../../../archives/upload/destination.ts';
import { systemClock } from '../../../platform/clock.ts';
import { retry } from '../../../platform/retry.ts';
import { Unreachable } from '../../../remote/unreachable.ts';
import { systemDisk } from '../../../storage/disk.ts';
import type { Settings } from '../settings.ts';
import { type Inventory, takeInventory } from './inventory.ts';

/** Reads back the files of one appender, whether a service is rolling them or not. */
export class OutputReader {
  readonly settings: Settings;
  readonly stateDir: string | undefined;
  readonly #destinations = new Map<string | undefined, Promise<Destination>>();

  constructor(settings: Settings, stateDir: string | undefined) {
    this.settings = settings;
    this.stateDir = stateDir;
  }

  inventory(): Promise<Inventory> {
    return takeInventory(this.settings, this.stateDir);
  }

  /** Undefined if the file has moved since it was listed. */
  openListed(file: LogFile): Promise<OpenFile | undefined> {
    return file.state === 'uploaded' ? this.openUploaded(file.record!) : openListed(file);
  }

  /** Opens a file wherever it is by now, which `file` of the result says. Undefined if it has been deleted. */
  async open(listed: LogFile): Promise<(OpenFile & { readonly file: LogFile }) | undefined> {
    for (let file: LogFile | undefined = listed; file;) {
      const opened = await this.openListed(file);
      if (opened) return { ...opened, file };
      const { key, inode, birthMs } = listed;
      const { files } = await this.inventory();
      file =
        files.find((other) => other.key === key) ??
        files.find((other) => key.startsWith('@') && other.inode === inode && other.birthMs === birthMs);
    }
    return undefined;
  }

  async openUploaded({ upload, bytes }: ArchiveRecord): Promise<OpenFile> {
    const { account, url } = upload!;
    const { baseDir, accounts } = this.settings;
    const destination = this.#destinations.getOrInsertComputed(account, () =>
      destinationOf(account, { baseDir, accounts, disk: systemDisk, clock: systemClock }),
    );
    const file = await (await destination).open(url, bytes);
    const isRetryable = (error: unknown): boolean => error instanceof Unreachable;
    return {
      ...file,
      read: (...range) =>
        retry(() => file.read(...range), { clock: systemClock, maxAttempts: 4, isRetryable }),
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const destination of this.#destinations.values())
      await destination.then(
        (each) => each.close(),
        () => {},
      );
    this.#destinations.clear();
  }
}
