import { basename, relative } from 'node:path';
import type { ArchiveJob, ArchiveStore, JobNotes } from '../../../archives/archive-store.ts';
import type { ArchiveRecord, CatalogueEntry } from '../../../archives/catalogue-entries.ts';
import { pathOfName } from '../../../archives/catalogue-files.ts';
import { Catalogue } from '../../../archives/catalogue.ts';
import { Hasher } from '../../../archives/hasher.ts';
import { type OpenFile, openLocal } from '../../../archives/log-files.ts';
import type { Ending } from '../../../pipeline/appender.ts';
import { Archiver, type ArchiverSetting } from './archiver.ts';

const IDLE_MS = 1000;

/** The jobs that work on an appender's finished archives, and what they are given of it. */
export class ArchiveJobs implements ArchiveStore {
  readonly outputFolder: string;
  readonly outputId: string;
  readonly catalogue: Catalogue;
  readonly #setting: ArchiverSetting;
  readonly #archiver: Archiver;
  readonly #jobs: ArchiveJob[] = [];
  #lastWriteAt: number;

  constructor(setting: ArchiverSetting, archiver: Archiver) {
    this.outputFolder = setting.settings.outputFolder;
    this.outputId = setting.ledger.location!.id;
    this.catalogue = archiver.writer.catalogue;
    this.#setting = setting;
    this.#archiver = archiver;
    this.#lastWriteAt = setting.context.clock.elapsed();
  }

  get notes(): JobNotes {
    return this.#setting.ledger.notes;
  }

  /** Only the jobs in use are loaded. */
  async start(): Promise<void> {
    const { context, settings, journal } = this.#setting;
    const { announcements } = context;
    const { upload, filePattern, searchIndex } = settings.options;
    const announced = announcements ? (this.notes.announced ?? this.catalogue.nextSequence - 1) : null;
    if (announced !== (this.notes.announced ?? null)) journal.record({ notes: { announced } });
    if (filePattern === undefined) return;
    if (announcements)
      this.#jobs.push(
        new (await import('../../../archives/announcer.ts')).Announcer(this, announcements, context),
      );
    this.#jobs.push(new Hasher(this, context));
    const needsIndexer = searchIndex && (upload !== undefined || !context.once);
    const indexer = needsIndexer
      ? new (await import('../../../archives/search/indexer.ts')).Indexer(this, context)
      : undefined;
    if (indexer) this.#jobs.push(indexer);
    if (upload) {
      const { Uploader } = await import('../../../archives/upload/uploader.ts');
      const applyLimits = (): Promise<void> => this.#archiver.background.run();
      this.#jobs.push(
        new Uploader(this, {
          options: upload,
          accounts: settings.accounts,
          context,
          applyLimits,
          indexOf: indexer?.indexOf.bind(indexer),
        }),
      );
    }
    this.#archiver.onChange = () => {
      for (const { background } of this.#jobs) background.wake();
    };
  }

  async finish(ending: Ending): Promise<void> {
    for (const job of this.#jobs) await job.finish(ending);
  }

  async stop(): Promise<void> {
    await Promise.all(this.#jobs.map((job) => job.background.stop().then(() => job.close?.())));
  }

  /** Says that forwarding is working on a backlog. */
  noteWrite(): void {
    this.#lastWriteAt = this.#setting.context.clock.elapsed();
  }

  msUntilIdle(): number {
    if (this.#setting.context.once) return Infinity;
    const sinceMs =
      this.#archiver.queuedBytes > 0 ? 0 : this.#setting.context.clock.elapsed() - this.#lastWriteAt;
    return Math.max(IDLE_MS - sinceMs, 0);
  }

  async append(entry: CatalogueEntry): Promise<void> {
    this.#archiver.writer.add(entry);
    await this.#archiver.syncCatalogue();
    if (entry.type === 'uploaded') this.#archiver.background.wake();
  }

  note(notes: JobNotes): Promise<void> {
    this.#setting.journal.record({ notes });
    return this.#setting.journal.sync();
  }

  durableLength(segment: number): number {
    return this.#archiver.writer.durableLength(segment);
  }

  open(record: ArchiveRecord): Promise<OpenFile | undefined> {
    return this.#archiver.moving.run(async () => {
      if (this.#setting.ledger.plan?.moves.length && this.#archiver.background.isFailing)
        throw new Error('the archives are being renumbered');
      return record.local
        ? undefined
        : openLocal(pathOfName(this.outputFolder, record.name), (stats) => stats.isFile());
    });
  }

  /** A window uses each index again, so there the sequence number takes its place. */
  lastingName(record: ArchiveRecord): string {
    const { naming, retention } = this.#setting.settings;
    const path = pathOfName(this.outputFolder, record.name);
    const name = naming.archiveName(path);
    if (!name) return `${record.sequence}/${basename(path)}`;
    return relative(
      naming.archive.root,
      retention.numbering === 'nomax' ? path : naming.archivePath({ ...name, index: record.sequence }),
    );
  }
}
