import { Serial } from '../platform/async.ts';
import type { Clock } from '../platform/clock.ts';
import { type Disk, holdingFile, O_TRUNC, O_WRONLY, statOf, syncPath, writeFully } from '../storage/disk.ts';
import { createOutputFolder } from '../storage/output-folder.ts';
import { openOrCreate, type Permissions } from '../storage/permissions.ts';
import type { CatalogueEntry } from './catalogue-entries.ts';
import { encodeEntry, hashOfLine, loadCatalogue, segmentPath } from './catalogue-files.ts';
import { Catalogue } from './catalogue.ts';
import { chainHolds } from './chain.ts';

/** How far a catalogue had come. The state keeps this too, since the catalogue may be shipped away with the archives. */
export interface CataloguePosition {
  readonly outputId: string;
  readonly segment: number;
  readonly head: string;
  readonly nextSequence: number;
}

export interface CataloguePlace {
  readonly disk: Disk;
  readonly clock: Clock;
  readonly folder: string;
  readonly outputId: string;
  readonly permissions: Permissions;
}

const LEAST_SEGMENT_BYTES = 4 * 1024 * 1024;

/**
 * Appends to an output's catalogue. An entry takes effect at once and is written by `sync`, so that on a full disk a
 * limit can still delete.
 */
export class CatalogueWriter {
  readonly catalogue: Catalogue;
  readonly #place: CataloguePlace;
  readonly #syncs = new Serial(() => this.#sync());
  readonly #unwritten: CatalogueEntry[] = [];
  #segment: number;
  #head: string | undefined;
  #length: number;
  #summaryLength: number;
  /** What an earlier run wrote may be only in the page cache. */
  #isSynced: boolean;

  constructor(place: CataloguePlace, saved: CataloguePosition | undefined) {
    const { catalogue, segment, lines } = loadCatalogue(place.folder);
    const last = lines.at(-1);
    this.catalogue = catalogue;
    this.#place = place;
    this.#segment = Math.max(segment, last ? 0 : (saved?.segment ?? 0));
    this.#head = last && hashOfLine(last.bytes);
    this.#length = last?.end ?? 0;
    this.#summaryLength = lines[0]?.end ?? 0;
    this.#isSynced = !last;
    if (!saved) return;
    catalogue.nextSequence = Math.max(catalogue.nextSequence, saved.nextSequence);
    if (saved.outputId !== place.outputId) return;
    if (!last) this.#head = saved.head;
    else if (!chainHolds(place.folder, saved.head, saved.segment))
      this.add({ type: 'truncated', lostHead: saved.head, nextSequence: catalogue.nextSequence });
  }

  get position(): CataloguePosition | undefined {
    const { nextSequence } = this.catalogue;
    const head = this.#head;
    return head === undefined
      ? undefined
      : { outputId: this.#place.outputId, segment: this.#segment, head, nextSequence };
  }

  /** Whether somebody has taken the catalogue away, and so perhaps the archives too. */
  get isGone(): boolean {
    return this.#length > 0 && this.#sizeOnDisk() < this.#length;
  }

  durableLength(segment: number): number {
    return segment < this.#segment ? Infinity : segment === this.#segment ? this.#length : 0;
  }

  add(entry: CatalogueEntry): void {
    if (this.#length === 0 && this.#unwritten.length === 0) this.#unwritten.push(this.catalogue.summary());
    this.catalogue.apply(entry);
    this.#unwritten.push(entry);
  }

  sync(): Promise<void> {
    return this.#syncs.run();
  }

  async #sync(): Promise<void> {
    const { isGone } = this;
    if (this.#isSynced && this.#unwritten.length === 0 && !isGone) return;
    const count = this.#unwritten.length;
    if (isGone) await this.#beginSegment([this.catalogue.summary()]);
    else if (this.#length === 0) await this.#beginSegment(this.#unwritten);
    else await this.#append(this.#unwritten);
    this.#unwritten.splice(0, count);
    this.#isSynced = true;
    const isFull =
      this.#length > this.#summaryLength + Math.max(2 * this.#summaryLength, LEAST_SEGMENT_BYTES);
    if (isFull && this.#unwritten.length === 0) await this.#beginSegment([this.catalogue.summary()]);
  }

  #sizeOnDisk(): number {
    return statOf(segmentPath(this.#place.folder, this.#segment))?.size ?? 0;
  }

  #encode(entries: readonly CatalogueEntry[]): { lines: Buffer[]; head: string | undefined } {
    let head = this.#head;
    const lines = entries.map((entry) => {
      const line = encodeEntry(entry, head, this.#place.clock.now());
      head = hashOfLine(line);
      return line;
    });
    return { lines, head };
  }

  async #append(entries: readonly CatalogueEntry[]): Promise<void> {
    const { disk, folder } = this.#place;
    const { lines, head } = this.#encode(entries);
    const bytes = Buffer.concat(lines);
    await holdingFile(disk, disk.open(segmentPath(folder, this.#segment), O_WRONLY), async (fd) => {
      if (this.#sizeOnDisk() > this.#length) disk.truncate(fd, this.#length);
      writeFully(disk, fd, bytes, this.#length);
      await disk.sync(fd);
    });
    if (!this.#isSynced) await syncPath(disk, folder);
    [this.#head, this.#length] = [head, this.#length + bytes.length];
  }

  async #beginSegment(entries: readonly CatalogueEntry[]): Promise<void> {
    const { disk, folder, outputId, permissions } = this.#place;
    const { lines, head } = this.#encode(entries);
    const [bytes, path] = [Buffer.concat(lines), segmentPath(folder, this.#segment + 1)];
    createOutputFolder(disk, folder, outputId, permissions);
    await holdingFile(
      disk,
      openOrCreate(disk, `${path}.tmp`, O_WRONLY | O_TRUNC, permissions),
      async (fd) => {
        writeFully(disk, fd, bytes, 0);
        await disk.sync(fd);
      },
    );
    disk.rename(`${path}.tmp`, path);
    await syncPath(disk, folder);
    [this.#segment, this.#head] = [this.#segment + 1, head];
    [this.#length, this.#summaryLength] = [bytes.length, lines[0]!.length];
  }
}
