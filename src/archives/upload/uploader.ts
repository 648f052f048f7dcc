import { hash } from 'node:crypto';
import { createReadStream, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Ending } from '../../pipeline/appender.ts';
import type { ComponentContext } from '../../pipeline/component.ts';
import { inParallel } from '../../platform/async.ts';
import { BackgroundJob } from '../../platform/background-job.ts';
import type { ReadAt } from '../../platform/read-at.ts';
import { retry } from '../../platform/retry.ts';
import type { Accounts } from '../../remote/accounts/accounts.ts';
import { statOf, unlessMissing } from '../../storage/disk.ts';
import type { ArchiveJob, ArchiveStore, JobNotes } from '../archive-store.ts';
import type { ArchiveRecord } from '../catalogue-entries.ts';
import { pathOfName, segmentNumbers, segmentPath } from '../catalogue-files.ts';
import { hashArchive } from '../hasher.ts';
import {
  baseAddress,
  type Content,
  type Destination,
  destinationOf,
  type PutOutcome,
} from './destination.ts';
import type { UploadOptions } from './options.ts';
const UPLOADS_AT_ONCE = 4;
/** Uploads are noted as attempted in rounds, so that one sync serves many. */
const ROUND = 64;
const ATTEMPTS_AT_CLOSE = 4;

export interface UploaderSetting {
  readonly options: UploadOptions;
  readonly accounts: Accounts;
  readonly context: ComponentContext;
  /** The path of an archive's search index, which is made if need be. Undefined if it gets none. */
  readonly indexOf?: ((record: ArchiveRecord) => Promise<string | undefined>) | undefined;
  /** Applies the limits now. */
  readonly applyLimits: () => Promise<void>;
}

export const awaitsUpload = ({ upload, local }: ArchiveRecord): boolean => !upload && !local;

function contentOf(bytes: Buffer, mode: number): Content {
  const read: ReadAt = async (position, length) => bytes.subarray(position, position + length);
  return { read, size: bytes.length, sha256: hash('sha256', bytes), mode };
}

/** Sends each archive, its index and the catalogue. An archive counts as uploaded once the catalogue says so. */
export class Uploader implements ArchiveJob {
  readonly background: BackgroundJob;
  readonly #store: ArchiveStore;
  readonly #setting: UploaderSetting;
  readonly #base: string;
  /** The addresses that were found in use before any upload to them. */
  readonly #taken = new Set<string>();
  #destination: Promise<Destination> | undefined;

  constructor(store: ArchiveStore, setting: UploaderSetting) {
    const { clock, reportHealth, baseDir } = setting.context;
    this.#store = store;
    this.#setting = setting;
    this.#base = baseAddress(setting.options, { baseDir, accounts: setting.accounts });
    this.background = new BackgroundJob(
      clock,
      (signal) => this.#pass(signal),
      (error) => reportHealth('upload', error),
      { maxDelayMs: 30_000, jitter: true },
    );
    this.background.signal.addEventListener('abort', () => void this.close());
  }

  /** A stop leaves uploads to the next start. */
  async finish(ending: Ending): Promise<void> {
    if (ending !== 'finished') return;
    const { context, applyLimits } = this.#setting;
    const options = { clock: context.clock, signal: this.background.signal, maxAttempts: ATTEMPTS_AT_CLOSE };
    await retry(() => this.background.run(), options).finally(applyLimits);
    // The deletions are in the catalogue too.
    await retry(() => this.background.run(), options);
  }

  async close(): Promise<void> {
    await (await this.#destination)?.close();
  }

  async #pass(signal: AbortSignal): Promise<void> {
    const store = this.#store;
    const waiting = store.catalogue.records.values().filter(awaitsUpload).toArray();
    const errors: unknown[] = [];
    while (waiting.length > 0) {
      const round = waiting.splice(0, ROUND);
      const earlier = new Set(
        store.notes.attempted?.filter((sequence) => !store.catalogue.records.get(sequence)?.upload),
      );
      const attempted = earlier.union(new Set(round.map(({ sequence }) => sequence)));
      await store.note({ attempted: [...attempted], uploadFolder: this.#folder() });
      const failedBefore = errors.length;
      await inParallel(round, UPLOADS_AT_ONCE, async (record) => {
        // One archive that cannot go must not hold back the others, but an outage is the same for all.
        if (errors.length - failedBefore >= UPLOADS_AT_ONCE) return;
        await this.#upload(record, earlier.has(record.sequence), signal).catch((cause: unknown) =>
          errors.push(new Error(`Cannot upload ${pathOfName(store.outputFolder, record.name)}`, { cause })),
        );
      });
      if (errors.length - failedBefore >= UPLOADS_AT_ONCE) break;
    }
    if (errors.length > 0) throw errors[0];
    await this.#uploadCatalogue(signal);
  }

  /** Two hosts, or a new pod, make the same names, so each output has a folder of its own. */
  #folder(): NonNullable<JobNotes['uploadFolder']> {
    const { notes, outputId } = this.#store;
    if (notes.uploadFolder?.outputId === outputId) return notes.uploadFolder;
    return { outputId, name: `${hostname().replaceAll(/[^\w.-]/g, '_')}-${outputId}` };
  }

  #addressOf(name: string): string {
    return `${this.#base}/${this.#folder().name}/${name}`;
  }

  async #put(address: string, content: Content, signal: AbortSignal): Promise<PutOutcome> {
    const { options, accounts, context } = this.#setting;
    signal.throwIfAborted();
    return (await (this.#destination ??= destinationOf(options.account, { ...context, accounts }))).put(
      address,
      content,
      signal,
    );
  }

  async #upload(record: ArchiveRecord, mayHaveArrived: boolean, signal: AbortSignal): Promise<void> {
    const store = this.#store;
    const { options, context, indexOf } = this.#setting;
    await hashArchive(store, record, signal);
    const file = await store.open(record);
    if (!file) return;
    try {
      const mode = (await file.handle!.stat()).mode & 0o777;
      const content = { read: file.read, size: file.size, sha256: record.sha256!, mode };
      const index = indexOf?.(record);
      index?.catch(() => {});
      const url = await this.#putArchive(record, content, mayHaveArrived, signal);
      const indexPath = await index;
      const indexBytes = indexPath && unlessMissing(() => readFileSync(indexPath));
      if (indexBytes)
        await this.#put(
          this.#addressOf(`.skidway/index/${record.sequence}.idx`),
          contentOf(indexBytes, mode),
          signal,
        );
      const upload = { account: options.account, url, timeMs: context.clock.now() };
      await store.append({ type: 'uploaded', sequence: record.sequence, upload });
      context.report('uploaded', `Uploaded ${url}.`);
    } finally {
      await file.close();
    }
  }

  /** A name that is taken, as after a change of pattern, is tried again in a folder that no other archive can have. */
  async #putArchive(
    record: ArchiveRecord,
    content: Content,
    mayHaveArrived: boolean,
    signal: AbortSignal,
  ): Promise<string> {
    const { catalogue } = this.#store;
    const name = this.#store.lastingName(record);
    const [own, spare] = [
      this.#addressOf(name),
      this.#addressOf(`${record.sequence}-${content.sha256.slice(0, 16)}/${name}`),
    ];
    const outcome = await this.#put(own, content, signal);
    const isOurs = mayHaveArrived && !catalogue.records.values().some(({ upload }) => upload?.url === own);
    if (outcome === 'stored' || (outcome === 'unknown' && isOurs && !this.#taken.has(own))) return own;
    this.#taken.add(own);
    if ((await this.#put(spare, content, signal)) === 'different')
      throw new Error(`${own} and ${spare} hold something else`);
    return spare;
  }

  /** Objects are never replaced, so each new stretch of the catalogue is an object of its own. */
  async #uploadCatalogue(signal: AbortSignal): Promise<void> {
    const store = this.#store;
    const to = this.#addressOf('.skidway');
    const saved = store.notes.uploadedCatalogue?.to === to ? store.notes.uploadedCatalogue : undefined;
    if (!store.catalogue.records.values().some(({ upload }) => upload)) return;
    for (const segment of segmentNumbers(store.outputFolder).filter(
      (number) => number >= (saved?.segment ?? 0),
    )) {
      const path = segmentPath(store.outputFolder, segment);
      let { start = 0, end } = segment === saved?.segment ? saved : { end: undefined };
      for (
        ;
        start < (end ??= Math.min(store.durableLength(segment), statOf(path)?.size ?? 0));
        [start, end] = [end, undefined]
      ) {
        await store.note({ uploadedCatalogue: { to, segment, start, end }, uploadFolder: this.#folder() });
        const bytes = await buffer(createReadStream(path, { start, end: end - 1 }));
        const name = `${basename(path, '.jsonl')}.${String(start).padStart(12, '0')}.jsonl`;
        await this.#put(`${to}/${name}`, contentOf(bytes, statOf(path)!.mode & 0o777), signal);
        await store.note({ uploadedCatalogue: { to, segment, start: end } });
      }
    }
  }
}
