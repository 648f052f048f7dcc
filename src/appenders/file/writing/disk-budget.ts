import type { AppenderContext } from '../../../pipeline/appender.ts';
import { sleep } from '../../../platform/clock.ts';
import { formatSize } from '../../../platform/units.ts';
import { freeSpaceOf } from '../../../storage/free-space.ts';
import { Archiver } from '../archives/archiver.ts';
import type { Settings } from '../settings.ts';

const DEFAULT_FREE_BYTES = 100 * 1024 * 1024;
const DEFAULT_FREE_SHARE = 0.02;
/** Other programs and appenders use the disk too, so it is looked at again after this much, or this long. */
const MOST_UNCHECKED_BYTES = 16 * 1024 * 1024;
const CHECK_MS = 1000;

export interface Room {
  readonly folder: string;
  readonly freeBytes: number;
  readonly minFreeBytes: number;
}

/** Of the disks that an appender writes to, the one with the least to spare. */
export function roomOf({ naming, options }: Settings): Room {
  const folders = new Set([(naming.active ?? naming.archive).root, naming.archive.root]);
  const rooms = Array.from(folders, (folder) => {
    const { freeBytes, totalBytes } = freeSpaceOf(folder);
    return {
      folder,
      freeBytes,
      minFreeBytes: options.minFreeSpace ?? Math.min(DEFAULT_FREE_BYTES, totalBytes * DEFAULT_FREE_SHARE),
    };
  });
  return rooms.sort((a, b) => a.freeBytes - a.minFreeBytes - (b.freeBytes - b.minFreeBytes))[0]!;
}

/** Holds writing back before the disk is full. It never deletes. */
export class DiskBudget {
  readonly #settings: Settings;
  readonly #context: AppenderContext;
  readonly #archiver: Archiver;
  #allowance = 0;
  #checkedAt = -Infinity;

  constructor(settings: Settings, context: AppenderContext, archiver: Archiver) {
    this.#settings = settings;
    this.#context = context;
    this.#archiver = archiver;
  }

  /** Whether these bytes fit for sure. If not, `waitFor` finds out. */
  take(bytes: number): boolean {
    return (this.#allowance -= bytes) >= 0 && this.#context.clock.elapsed() - this.#checkedAt < CHECK_MS;
  }

  /** `checkpoint` hands the rolled files to the archiver. False if a stop came before there was room. */
  async waitFor(bytes: number, checkpoint: () => Promise<void>): Promise<boolean> {
    const { clock, reportHealth, stopping, once } = this.#context;
    const archiver = this.#archiver;
    for (;;) {
      const { folder, freeBytes, minFreeBytes } = roomOf(this.#settings);
      const { queuedBytes } = archiver;
      // At worst, an archive is as large as its rolled file, and for a moment both exist.
      const spare = freeBytes - minFreeBytes - bytes - (queuedBytes > 0 ? queuedBytes + bytes : 0);
      if (spare >= 0 || (minFreeBytes === 0 && queuedBytes === 0)) {
        [this.#allowance, this.#checkedAt] = [Math.min(spare / 4, MOST_UNCHECKED_BYTES), clock.elapsed()];
        reportHealth('room');
        return true;
      }
      await checkpoint();
      if (queuedBytes > 0 && (await archiver.progressUntil(() => archiver.queuedBytes < queuedBytes)))
        continue;
      const error = new Error(
        `Writing is paused, since the disk of ${folder} would have less than minFreeSpace, ${formatSize(minFreeBytes)}, left. Make room, or set a limit such as maxAppenderSize`,
      );
      if (once) throw error;
      reportHealth('room', error);
      await sleep(clock, CHECK_MS, stopping);
      if (stopping.aborted) return false;
    }
  }
}
