import { dirname, relative, resolve } from 'node:path';
import { loadEncoding } from '../../framing/encoding.ts';
import type { Range, Records } from '../../pipeline/batch.ts';
import type { PartitionIdentity, Reader, Source, SourceContext } from '../../pipeline/source.ts';
import { inParallel, Serial } from '../../platform/async.ts';
import { Alarm, backOffMs, sleep } from '../../platform/clock.ts';
import { holdingFile, isDeviceFailure, realPathOf } from '../../storage/disk.ts';
import { Adopter, type History } from './adopter.ts';
import { Batcher } from './batcher.ts';
import type { Candidate } from './candidate.ts';
import type { Beginning, Log } from './catalog.ts';
import { FileReader, originOf } from './file-reader.ts';
import { Finder } from './finder.ts';
import { identityOf, recognise } from './identities.ts';
import { lengthOf, LogFiles, Moved } from './log-files.ts';
import type { FileSourceOptions } from './options.ts';
import { SCAN_INTERVAL_MS } from './patience.ts';
import { Scan } from './scan.ts';
import { Survey } from './survey.ts';
import { type Audience, Tracker } from './tracker.ts';
import { Watcher } from './watcher.ts';

const PARTIAL_LINE_WAIT_MS = { service: 300_000, once: 2000 };
/** However fast files come and go, scanning takes at most a quarter of the time. */
const SCAN_REST_FACTOR = 3;
/** The kernel writes changed pages back within about half a minute, so a file this old needs no sync. */
const WRITTEN_BACK_MS = 600_000;
const SYNCS_AT_ONCE = 3;

/** Follows log files. Scans keep the catalog true to the disk, and each appender's reader takes batches from it. */
export class FileSource implements Source {
  readonly #options: FileSourceOptions;
  readonly #context: SourceContext;
  readonly #files: LogFiles;
  readonly #finder: Finder;
  readonly #batcher: Batcher;
  readonly #tracker: Tracker;
  readonly #adopter: Adopter;
  readonly #readers: FileReader[] = [];
  readonly #candidates = new Map<string, Candidate>();
  readonly #watcher = new Watcher((path, renamed) => this.#onChange(path, renamed));
  readonly #scans = new Serial(() => this.#scan());
  readonly #securing = new Serial(() => this.#secure());
  readonly #alarm: Alarm;
  /** What a change to a path means: new bytes in a log, or a reason to look at a file again. */
  #watched = new Map<string, Log | 'rescan'>();
  /** The last scan's survey, if only a change on disk could make another scan decide anything. */
  #restful: Survey | undefined;
  #lastNames: ReadonlySet<string> = new Set();
  #restUntil = 0;
  #failures = 0;
  #isSettled = false;
  #isClosed = false;

  constructor(options: FileSourceOptions, context: SourceContext) {
    const partialLineWaitMs =
      options.partialLineWait ?? PARTIAL_LINE_WAIT_MS[context.once ? 'once' : 'service'];
    const files = new LogFiles(options, context);
    const finder = new Finder(options, context.baseDir);
    const readers = this.#readers;
    const audience: Audience = {
      notify: (log) => readers.forEach((reader) => reader.notify(log)),
      readTo: (log) => Math.min(...readers.map((reader) => reader.readTo(log) ?? Infinity)),
      onLateSeek: (callback) => readers.forEach((reader) => reader.onFirstSeek(callback)),
      releasedTo: (log) => Math.min(...readers.map((reader) => reader.releasedTo(log))),
    };
    this.#options = options;
    this.#context = context;
    this.#files = files;
    this.#finder = finder;
    this.#batcher = new Batcher(files, options, context, partialLineWaitMs);
    this.#tracker = new Tracker(files, finder, context, audience);
    this.#adopter = new Adopter({ options, context, files, finder, audience, partialLineWaitMs });
    this.#alarm = new Alarm(context.clock, () => this.#scanInBackground());
  }

  reader(wake: () => void): Reader {
    const reader = new FileReader(this.#context, wake);
    this.#readers.push(reader);
    return reader;
  }

  async start(): Promise<void> {
    const { catalog, journal } = this.#files;
    await loadEncoding(this.#options.encoding);
    journal.record({ bootId: this.#context.disk.bootId });
    await this.#scans.run();
    // What existed at the first start cannot be worked out again after a power failure.
    await (this.#options.startAt === 'end' ? this.checkpoint() : journal.sync());
    if (this.#context.once && catalog.logs.size === 0 && this.#watched.size === 0) {
      this.#context.report('left-out', `No file matches ${this.#options.paths.join(', ')}.`);
    }
    const shelf = {
      files: this.#files,
      batcher: this.#batcher,
      rescan: () => this.#scanSoon(),
      isSettled: () => this.#isSettled,
    };
    for (const reader of this.#readers) reader.attach(shelf);
  }

  async reread({ partition, from, to }: Range): Promise<Records | undefined> {
    const log = this.#files.catalog.logs.get(partition);
    // The file may be in the middle of a rotation, or on a share that is catching up.
    for (;;) {
      if (!log || log.gone || (Number(to) > lengthOf(log) && this.#isSettled)) return undefined;
      try {
        if (this.#files.sighting(log).whereabouts === 'missing')
          throw new Moved(`${log.path} cannot be found`);
        const framed = await this.#files.using(log, (content) =>
          this.#batcher.again(log, content, Number(from), Number(to)),
        );
        return framed && { ...framed, origin: originOf(log, this.#context.name) };
      } catch (error) {
        if (!(error instanceof Moved)) throw error;
        await sleep(this.#context.clock, 100);
        await this.#scans.run();
        if (this.#isSettled && !log.gone && this.#files.sighting(log).whereabouts === 'missing') throw error;
      }
    }
  }

  knows(partition: string): boolean {
    return this.#files.catalog.logs.has(partition);
  }

  identityOf(partition: string): PartitionIdentity | undefined {
    const log = this.#files.catalog.logs.get(partition);
    return log && !log.gone ? identityOf(log, this.#context.baseDir) : undefined;
  }

  async recognise(identity: PartitionIdentity): Promise<string | undefined> {
    return (await recognise(this.#files, identity, this.#context.baseDir))?.id;
  }

  checkpoint(): Promise<void> {
    return this.#securing.run();
  }

  catchUp(): Promise<void> {
    return this.#scans.run();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#alarm.cancel();
    await this.#scans.idle();
    this.#watcher.close();
    for (const reader of this.#readers) reader.close();
    try {
      await this.checkpoint();
      this.#files.journal.compact();
    } finally {
      this.#files.close();
    }
  }

  #onChange(path: string, renamed: boolean): void {
    const meaning = this.#watched.get(path);
    if (typeof meaning === 'object') for (const reader of this.#readers) reader.notify(meaning);
    // A file that appears during a scan is in no list yet.
    if (meaning === 'rescan' || (renamed && !this.#context.isOwnFile(realPathOf(path)))) this.#scanSoon();
    else if (meaning === undefined && !this.#isSettled) this.#scanSoon();
  }

  #scanSoon(): void {
    this.#isSettled = false;
    if (!this.#isClosed) this.#alarm.ringWithin(this.#restUntil - this.#context.clock.elapsed());
  }

  #scanInBackground(): void {
    this.#scans.run().catch((error: unknown) => {
      this.#isSettled = true;
      this.#context.reportHealth('scan', error);
      if (!this.#isClosed) this.#alarm.ringWithin(backOffMs(++this.#failures));
    });
  }

  async #scan(): Promise<void> {
    if (this.#isClosed) return;
    if (this.#isSettled && this.#restful?.isCurrent()) return this.#alarm.ringWithin(SCAN_INTERVAL_MS);
    this.#restful = undefined;
    const { clock, once, readOnly, baseDir } = this.#context;
    const { catalog, journal } = this.#files;
    const began = { elapsed: clock.elapsed(), fileTimeMs: Date.now() };
    const watches = !once && !readOnly;
    this.#isSettled = false;
    this.#alarm.cancel();

    const paths = JSON.stringify([this.#options.paths, this.#options.rotatedPaths, this.#options.exclude]);
    if (catalog.beginning && catalog.beginning.baseDir !== baseDir) this.#rebase(catalog.beginning);
    const hasNewPaths = catalog.beginning?.paths !== paths;
    if (hasNewPaths) this.#dropUnwanted();
    const logs = [...catalog.logs.values()].filter((log) => !log.gone);
    const survey = new Survey((folder) => watches && this.#watcher.want(folder), this.#lastNames);
    this.#finder.search(survey, (name) => catalog.hasFamily(name), logs);
    const scan = new Scan(survey, began.elapsed, this.#files, this.#context, this.#candidates);
    await this.#tracker.follow(scan, logs);
    await this.#adopter.adopt(
      scan,
      this.#history(hasNewPaths),
      !catalog.beginning && this.#options.startAt === 'end',
    );
    if (hasNewPaths) journal.record({ beginning: { paths, baseDir, atMs: began.fileTimeMs } });
    scan.tidy();
    this.#watch(survey, watches);

    this.#failures = 0;
    this.#context.reportHealth('scan', survey.problems[0]);
    this.#isSettled = scan.isSettled;
    this.#lastNames = scan.isSettled ? survey.matched : survey.names;
    if (watches && scan.isRestful) this.#restful = survey;
    this.#restUntil = clock.elapsed() + SCAN_REST_FACTOR * (clock.elapsed() - began.elapsed);
    if (!this.#isClosed && (watches || !scan.isSettled)) this.#alarm.ringWithin(scan.nextMs);
    for (const reader of this.#readers) reader.afterScan();
  }

  /** Changed `paths` begin anew only for the files that the earlier ones did not reach. */
  #history(hasNewPaths: boolean): History {
    const { beginning } = this.#files.catalog;
    if (!beginning || !hasNewPaths)
      return { isFirstScan: !beginning, endMsOf: () => beginning?.atMs ?? Infinity };
    const [paths, rotatedPaths, exclude] = JSON.parse(beginning.paths) as [string[], string[], string[]];
    const earlier = new Finder({ ...this.#options, paths, rotatedPaths, exclude }, this.#context.baseDir);
    return {
      isFirstScan: true,
      endMsOf: (name, { path, via }) =>
        earlier.matches(name) && (via === 'nearness' || earlier.isRotatedPath(path))
          ? beginning.atMs
          : Infinity,
    };
  }

  /** The configuration's folder has been moved or copied, and with it the logs that relative `paths` lead to. */
  #rebase(beginning: Beginning): void {
    const { catalog, journal } = this.#files;
    const { baseDir } = this.#context;
    const moved = (path: string): string => resolve(baseDir, relative(beginning.baseDir, path));
    for (const log of catalog.logs.values()) {
      if (this.#finder.matches(log.name) || !this.#finder.matches(moved(log.name))) continue;
      journal.record({ log: { ...log, name: moved(log.name), path: moved(log.path) } });
    }
    journal.record({ beginning: { ...beginning, baseDir, atMs: Date.now() } });
  }

  /** Logs that new `paths` no longer match are remembered but not read. */
  #dropUnwanted(): void {
    for (const log of this.#files.catalog.logs.values()) {
      const isWanted = this.#finder.matches(log.name) || this.#finder.matches(log.path);
      if (!log.gone && !isWanted) this.#files.journal.record({ log: { ...log, gone: true } });
    }
  }

  #watch(survey: Survey, watches: boolean): void {
    const watched = new Map<string, Log | 'rescan'>();
    for (const file of survey.files.values()) {
      const isUndecided = !this.#candidates.get(file.inode)?.passedOverAs;
      if (file.size === 0 ? file.via === 'paths' : isUndecided) watched.set(file.path, 'rescan');
    }
    for (const log of this.#files.catalog.logs.values()) {
      const isPresent = !log.gone && this.#files.sighting(log).whereabouts === 'present';
      if (isPresent && log.inflated === undefined) watched.set(log.path, log);
    }
    // Changes to a linked file are reported in the folder that it really is in.
    for (const link of watches ? survey.links : []) {
      const meaning = watched.get(link);
      if (!meaning) continue;
      const target = realPathOf(link);
      this.#watcher.want(dirname(target));
      watched.set(target, meaning);
    }
    this.#watcher.prune();
    this.#watched = watched;
  }

  async #secure(): Promise<void> {
    const { catalog, journal } = this.#files;
    if (this.#context.readOnly) return;
    const fingerprints = [...catalog.unsecured].map((log) => ({ log, fingerprint: log.fingerprint }));
    const recent = fingerprints.filter(({ log }) => !log.gone && Date.now() - log.mtimeMs < WRITTEN_BACK_MS);
    await inParallel(recent, SYNCS_AT_ONCE, ({ log }) => this.#sync(log));
    if (fingerprints.length > 0)
      journal.record({ secured: fingerprints.map(({ log, fingerprint }) => [log.id, fingerprint]) });
    await journal.sync();
  }

  async #sync(log: Log): Promise<void> {
    const { disk } = this.#context;
    const { handles } = this.#files;
    try {
      await (handles.has(log)
        ? handles.sync(log)
        : holdingFile(disk, this.#files.open(log), (fd) => disk.sync(fd)));
    } catch (cause) {
      // The file is somebody else's. One that has moved, or whose file system cannot sync, must not stop the rest.
      if (isDeviceFailure(cause)) throw new Error(`Cannot sync ${log.path}`, { cause });
    }
  }
}
