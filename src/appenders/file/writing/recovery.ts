import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { adler32 } from '../../../archives/checksums.ts';
import type { AppenderContext } from '../../../pipeline/appender.ts';
import {
  isTaken,
  makeFolder,
  O_CREAT,
  O_RDWR,
  O_WRONLY,
  readAt,
  statOf,
  syncPathNow,
  usingFile,
  writeFully,
} from '../../../storage/disk.ts';
import type { Fill, Intent, Ledger, LedgerEntry, OutputFile, Step } from '../ledger.ts';
import { endLastLine } from './opener.ts';
import { locate, type Outputs } from './outputs.ts';

const COPY_BYTES = 1024 * 1024;

/**
 * A power failure can keep a rename or a new file and forget the intent that explains it, so such an intent is synced
 * first. That stalls writing, and the commonest roll can do without: if the journal durably knows the name that the
 * file is renamed to, recovery can see the roll and undo it.
 */
export function canBeUndone(steps: readonly Step[], { files }: Ledger, durableIds: number): boolean {
  const rolled = steps.flatMap((step) => ('roll' in step ? files.get(step.roll)! : []));
  const isSuccessor = (step: Step): boolean =>
    'open' in step && rolled.some(({ path }) => path === step.open.path);
  return (
    rolled.every(({ id, stagedPath }) => id < durableIds && stagedPath !== undefined) &&
    steps.every((step) => 'fill' in step || 'roll' in step || isSuccessor(step))
  );
}

/**
 * Finishes what the journal says was begun.
 *
 * After a process crash the kernel still has every write, so only the last entry's intents can be unfinished, and
 * files are only ever added to. After a power failure or a failed sync, any write since the checkpoint may be missing or may
 * be there without its intent: each is checked and written again, and a tail that cannot be accounted for is cut.
 */
export class Recovery {
  readonly #context: AppenderContext;
  readonly #ledger: Ledger;
  readonly #outputs: Outputs;
  readonly #trustsWrites: boolean;

  constructor(context: AppenderContext, ledger: Ledger, outputs: Outputs, trustsWrites: boolean) {
    this.#context = context;
    this.#ledger = ledger;
    this.#outputs = outputs;
    this.#trustsWrites = trustsWrites;
  }

  /** Returns the entry to journal once the outputs are synced. */
  async run(writesLines: boolean): Promise<LedgerEntry> {
    const { pending, lastIntents, files, writing } = this.#ledger;
    if (!this.#trustsWrites) for (const file of writing.values()) this.#undoForgottenRoll(file);
    let sound = this.#trustsWrites ? Math.max(pending.length - lastIntents, 0) : 0;
    while (sound < pending.length && (await this.#finish(pending[sound]!))) sound += 1;

    // What is left is given up, and its records will be read again. Its rolls still happen, as the ledger has them.
    const goodLengths = new Map<OutputFile, number>();
    for (const step of pending.slice(sound).flatMap(({ steps }) => steps)) {
      if (!('fill' in step)) this.#outputs.arrange(step);
      else if (!goodLengths.has(files.get(step.fill)!)) goodLengths.set(files.get(step.fill)!, step.offset);
    }
    for (const file of files.values()) {
      if (file.sealed) continue;
      this.#outputs.touch(file);
      if (!this.#trustsWrites) this.#cut(file, goodLengths.get(file) ?? file.length);
      else if (goodLengths.has(file)) this.#leave(file, goodLengths.get(file)!, writesLines);
    }
    return { recovered: sound, lengths: [...goodLengths.keys()].map((file) => [file.id, sizeOf(file)]) };
  }

  /** The file was rolled, but the intent is lost. So all that was written under its name since is unaccounted for. */
  #undoForgottenRoll(file: OutputFile): void {
    const { disk } = this.#context;
    if (file.stagedPath === undefined || !isTaken(file.stagedPath)) return;
    this.#cut(file, 0);
    disk.rename(file.stagedPath, file.path);
  }

  async #finish({ batch, steps }: Intent): Promise<boolean> {
    let rebuilt: Promise<Buffer | undefined> | undefined;
    const rebuild = async (): Promise<Buffer | undefined> => {
      const bytes = batch && (await this.#context.rebuild(batch))?.rendered.bytes;
      return bytes && isSameOutput(bytes, steps) ? bytes : undefined;
    };
    // Even a batch that filled nothing has a position, which means nothing if the source lost those bytes.
    if (batch && !this.#trustsWrites && !(await (rebuilt = rebuild()))) return false;

    let at = 0;
    for (const step of steps) {
      if (!('fill' in step)) {
        this.#outputs.arrange(step);
        continue;
      }
      const file = this.#ledger.files.get(step.fill)!;
      const missing = step.offset + step.length - sizeOf(file);
      at += step.length;
      if (this.#trustsWrites && missing === 0) continue;
      const bytes = (await (rebuilt ??= rebuild()))?.subarray(at - step.length, at);
      if (bytes ? !this.#repair(file, step, bytes) : missing > 0) return false;
    }
    return true;
  }

  /** Makes a fill's bytes be there, unless something else is. */
  #repair(file: OutputFile, { offset }: Fill, bytes: Buffer): boolean {
    const { disk } = this.#context;
    if (sizeOf(file) < offset || !statOf(locate(file))) return false;
    return usingFile(disk, disk.open(locate(file), O_RDWR), (fd) => {
      const found = readAt(disk, fd, offset, bytes.length);
      const isOurs =
        found.equals(bytes.subarray(0, found.length)) ||
        (!this.#trustsWrites && found.every((byte, index) => byte === 0 || byte === bytes[index]));
      // A failed sync leaves pages that read back well but never reached the device, so they are written again.
      const kept = this.#trustsWrites ? found.length : 0;
      if (isOurs) writeFully(disk, fd, bytes.subarray(kept), offset + kept);
      return isOurs;
    });
  }

  /** Somebody may be following the file, so what was written of a batch that cannot be rebuilt stays. */
  #leave(file: OutputFile, goodLength: number, writesLines: boolean): void {
    const { disk, report } = this.#context;
    const size = sizeOf(file);
    if (size === goodLength) return;
    if (writesLines && size > 0)
      usingFile(disk, disk.open(locate(file), O_RDWR), (fd) => endLastLine(disk, fd, size));
    report(
      'possible-repeats',
      `The last write to ${file.path} was interrupted and cannot be rebuilt, as its source, flow, layout or file has changed. ` +
        `Its records are sent again if the source has them, so those after byte ${goodLength} may repeat.`,
    );
  }

  #cut(file: OutputFile, length: number): void {
    const { disk, report, stateDir, clock } = this.#context;
    const size = sizeOf(file);
    if (size <= length) return;
    const folder = join(stateDir, 'cut');
    const saved = join(folder, `${clock.now()}-${randomUUID().slice(0, 8)}.log`);
    makeFolder(disk, folder, 0o700);
    usingFile(disk, disk.open(locate(file), O_RDWR), (fd) => {
      usingFile(disk, disk.open(saved, O_WRONLY | O_CREAT, 0o600), (copy) => {
        for (let at = length; at < size; at += COPY_BYTES) {
          writeFully(disk, copy, readAt(disk, fd, at, COPY_BYTES), at - length);
        }
        disk.syncNow(copy);
      });
      syncPathNow(disk, folder);
      disk.truncate(fd, length);
    });
    report(
      'tail-cut',
      `After a power failure or a failed sync, the last ${size - length} bytes of ${file.path} could not be confirmed. ` +
        `They are saved in ${saved}, and their records are sent again if the source has them.`,
    );
  }
}

function sizeOf(file: OutputFile): number {
  return statOf(locate(file))?.size ?? 0;
}

/** False if the source, the flow or the layout has changed since the steps were planned. */
function isSameOutput(bytes: Buffer, steps: readonly Step[]): boolean {
  let at = 0;
  const fills = steps.filter((step) => 'fill' in step);
  return (
    fills.every(({ length, crc, crcBefore, checksum }) => {
      const part = bytes.subarray(at, (at += length));
      return crc === undefined ? adler32(part) === checksum : crc32(part, crcBefore) === crc;
    }) && at === bytes.length
  );
}
