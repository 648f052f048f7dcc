import { fstatSync } from 'node:fs';
import { dirname } from 'node:path';
import type { SourceContext } from '../../pipeline/source.ts';
import { realPathOf } from '../../storage/disk.ts';
import { compare, type Likeness } from '../../tailing/fingerprint.ts';
import { isBeside, isEditorBackup } from '../../tailing/rotation-names.ts';
import type { Candidate } from './candidate.ts';
import type { Log } from './catalog.ts';
import type { Finder } from './finder.ts';
import { isRotated, lengthOf, type LogFiles } from './log-files.ts';
import { LOOK_AGAIN_MS, LOOK_SOON_MS, ROTATED_QUIET_MS, SECOND_LOOK_MS } from './patience.ts';
import { couldBeEarlierCopy, isSameFile, Nominations } from './relocation.ts';
import type { Scan } from './scan.ts';
import type { Found } from './survey.ts';

/** What the readers have done with a log. */
export interface Audience {
  /** There may be more to read, or a wait is over. */
  notify(log: Log): void;
  /** How far the slowest reader has read, of those whose appenders have opened. */
  readTo(log: Log): number;
  /** Calls back as each of the others opens. */
  onLateSeek(callback: () => void): void;
  /** How far the slowest reader's appender has committed. */
  releasedTo(log: Log): number;
}

/** A log whose file is not where it was or, if `likeness` is there, no longer holds its bytes. */
interface Displaced {
  readonly log: Log;
  readonly likeness?: Likeness;
}

/** Follows known logs through renames, copies, compression and deletion. */
export class Tracker {
  readonly #files: LogFiles;
  readonly #finder: Finder;
  readonly #context: SourceContext;
  readonly #audience: Audience;

  constructor(files: LogFiles, finder: Finder, context: SourceContext, audience: Audience) {
    this.#files = files;
    this.#finder = finder;
    this.#context = context;
    this.#audience = audience;
  }

  async follow(scan: Scan, logs: readonly Log[]): Promise<void> {
    const { survey } = scan;
    const strayed = logs.filter((log) => !survey.files.has(log.inode)).map(({ path }) => path);
    const homes = strayed.flatMap((path) => (survey.links.has(path) ? [path, realPathOf(path)] : path));
    for (const folder of new Set(homes.map((path) => dirname(path)))) survey.examineAllIn(folder);
    const displaced: Displaced[] = [];
    for (const log of logs) {
      const file = survey.files.get(log.inode);
      if (!file || !isSameFile(log, file) || scan.isClaimed(file)) {
        if (!survey.isObscured(log.path)) displaced.push({ log });
      } else if (isEditorBackup(file.path, log.name) && (await this.#followSave(scan, log, file))) {
        scan.claim(file);
      } else if (this.#isUnchanged(log, file)) {
        scan.claim(file);
      } else {
        const likeness = await scan.attempt(file, () => this.#confirm(scan, log, file));
        if (likeness === undefined || likeness === 'same') scan.claim(file);
        else displaced.push({ log, likeness });
      }
    }
    if (displaced.length > 0) {
      const nominations = new Nominations(scan.candidates());
      for (const each of displaced) await this.#seek(scan, each, nominations);
    }
    const newcomers = scan.candidates().filter((candidate) => !candidate.passedOverAs);
    if (newcomers.length === 0 || this.#files.catalog.gone.size === 0) return;
    const nominations = new Nominations(newcomers);
    for (const log of this.#files.catalog.gone) {
      const home = await this.#findHome(scan, log, nominations);
      // A log that `paths` no longer match is there all along, and must stay unread.
      if (home && (home.file.via === 'paths' || this.#finder.matches(log.name)))
        await this.#move(scan, log, home);
    }
  }

  /** An editor saves by renaming a file to its backup and writing it anew. Says whether that is what has happened. */
  async #followSave(scan: Scan, log: Log, backup: Found): Promise<boolean> {
    const saved = scan.candidates().find(({ file }) => file.path === log.name);
    const likeness = saved && (await scan.attempt(saved.file, () => saved.likenessTo(log)));
    const isBeingWritten = likeness === 'shorter' && Date.now() - backup.ctimeMs < LOOK_AGAIN_MS;
    if (likeness === 'same') await this.#move(scan, log, saved!);
    else if (isBeingWritten) {
      scan.claim(saved!.file);
      scan.settleIn(LOOK_SOON_MS);
    }
    return likeness === 'same' || isBeingWritten;
  }

  #isUnchanged(log: Log, file: Found): boolean {
    const { whereabouts, scanned } = this.#files.sighting(log);
    return (
      whereabouts === 'present' &&
      file.path === log.path &&
      file.size === scanned?.size &&
      file.mtimeMs === scanned.mtimeMs
    );
  }

  /** Checks that the file with the log's inode still has its bytes. */
  async #confirm(scan: Scan, log: Log, file: Found): Promise<Likeness> {
    const candidate = scan.candidateFor(file);
    const { wasFound } = this.#files.sighting(log);
    // A file that nobody touched while we were stopped need not be opened until it has something to read.
    const isUntouched = !wasFound && file.size === log.size && file.mtimeMs === log.mtimeMs;
    let likeness = isUntouched ? 'same' : await candidate.likenessTo(log);
    if (likeness === 'same' && log.inflated === undefined && file.size < log.start) likeness = 'shorter';
    if (likeness !== 'same') return likeness;
    if (log.inflated !== undefined && file.size !== log.size) await this.#move(scan, log, candidate);
    if (file.path !== log.path) {
      this.#context.reportHealth(log.path);
      this.#files.journal.record({ log: { ...log, path: file.path } });
    }
    this.#files.see(log, file);
    this.#files.sighting(log).scanned = file;
    this.#files.locate(log, 'present');
    this.#audience.notify(log);
    return 'same';
  }

  async #seek(scan: Scan, { log, likeness }: Displaced, nominations: Nominations): Promise<void> {
    const home = await this.#findHome(scan, log, nominations);
    const isReplaced = home?.file.path === log.path && !isRotated(log);
    if (!likeness && !isReplaced && (await this.#keepDetached(log))) {
      // A writer may still be adding to the deleted file, so its copy must wait.
      if (home) scan.claim(home.file);
      return scan.again(ROTATED_QUIET_MS / 2);
    }
    if (home) return this.#move(scan, log, home);

    const wasDetached = this.#files.sighting(log).whereabouts === 'detached';
    this.#files.locate(log, 'missing');
    const patienceMs = likeness === 'shorter' || likeness === 'blank' ? LOOK_AGAIN_MS : SECOND_LOOK_MS;
    // A long scan has only old news: its copy may have been made since the folder was listed.
    const waitMs = wasDetached ? 0 : patienceMs - (scan.beganAt - this.#files.sighting(log).since);
    const awaitsCopy = scan.undecided.some(({ path }) => isBeside(path, log.name));
    // A listing that was made while its family was being renamed may have missed it.
    const isInFlux = scan.survey.inFlux.has(log.name);
    if (waitMs <= 0 && !awaitsCopy && !isInFlux) return this.#giveUp(log, likeness !== undefined);
    const file = scan.survey.files.get(log.inode);
    if (file && likeness) scan.claim(file);
    // Its file may prove to hold a new generation, which later ones must not overtake.
    if (file && likeness && waitMs > 0) scan.held.add(log.name);
    if (waitMs > 0 || isInFlux) scan.settleIn(Math.min(Math.max(waitMs, LOOK_SOON_MS), 500));
  }

  /** The unclaimed file that has the log's bytes: all of them if possible, else an earlier copy of them. */
  async #findHome(scan: Scan, log: Log, nominations: Nominations): Promise<Candidate | undefined> {
    let earlier: Candidate | undefined;
    for (const candidate of nominations.for(log)) {
      const { file } = candidate;
      // The file that now has the log's name is more likely its successor than the log.
      if (earlier && file.path === log.name) break;
      if (scan.isClaimed(file)) continue;
      const likeness = await scan.attempt(file, async () => {
        const found = await candidate.likenessTo(log);
        if (found !== 'same' && found !== 'shorter') return found;
        if (!(await scan.isReady(candidate))) return undefined;
        const { length } = await candidate.extent();
        return found === 'same' || couldBeEarlierCopy(log, file, length) ? found : undefined;
      });
      if (likeness === 'same') return candidate;
      if (likeness === 'shorter') earlier ??= candidate;
    }
    return earlier;
  }

  async #move(scan: Scan, log: Log, home: Candidate): Promise<void> {
    const { fingerprint, length } = await home.extent();
    const { path } = home.file;
    this.#context.reportHealth(log.path);
    const isFamily = path === log.name || isBeside(path, log.name) || home.file.via !== 'paths';
    if (length < lengthOf(log))
      this.#reportUnread(log, length, `was copied to ${path} and emptied, and the copy lacks`);
    const moved = { ...log, ...home.asPlace(), name: isFamily ? log.name : path, gone: false };
    this.#files.journal.record({
      log: length < log.fingerprint.offset ? { ...moved, fingerprint, secured: fingerprint } : moved,
    });
    this.#files.handles.close(log);
    this.#files.locate(log, 'present');
    scan.claim(home.file);
    this.#audience.notify(log);
  }

  /** Whether a log that has no path any more should still be read through the descriptor that we hold. */
  async #keepDetached(log: Log): Promise<boolean> {
    const files = this.#files;
    if (!files.handles.has(log) || (await compare(log.fingerprint, files.plain(log))) !== 'same')
      return false;
    files.locate(log, 'detached');
    this.#audience.notify(log);
    const isDrained = (): boolean => {
      files.see(log, fstatSync(files.descriptor(log)));
      const isQuiet = this.#context.clock.elapsed() - files.sighting(log).since >= ROTATED_QUIET_MS;
      return isQuiet && this.#audience.releasedTo(log) >= log.size;
    };
    // Looking for a writer takes a while, in which it may add its last lines and leave.
    return !isDrained() || files.hasWriter(log) || !isDrained();
  }

  #giveUp(log: Log, wasTruncated: boolean): void {
    const { report } = this.#context;
    const unseen = `Whatever was written to it after byte ${lengthOf(log)} was never seen.`;
    if (wasTruncated) {
      report(
        'source-truncated',
        `${log.path} was truncated or overwritten, with no copy in reach, and is read again from its start. ${unseen}`,
      );
    } else if (!this.#files.sighting(log).wasFound && !isRotated(log)) {
      report('source-vanished', `${log.path} went away while Skidway was stopped. ${unseen}`);
    }
    this.#reportUnread(
      log,
      0,
      wasTruncated ? 'was emptied with' : 'is gone, and unless it comes back so are',
    );
    this.#files.journal.record({ log: { ...log, gone: true } });
    this.#files.handles.close(log);
    this.#context.reportHealth(log.path);
    this.#audience.notify(log);
  }

  /** Counts the bytes after `keptLength` that some appender had yet to get. */
  #reportUnread(log: Log, keptLength: number, how: string): void {
    const [length, { path }] = [lengthOf(log), log];
    let counted = 0;
    const count = (): void => {
      const lost = length - Math.max(keptLength, this.#audience.readTo(log)) - counted;
      if (lost <= 0) return;
      counted += lost;
      this.#context.report('bytes-lost', `${path} ${how} ${lost} bytes that were not yet forwarded.`, lost);
    };
    count();
    this.#audience.onLateSeek(count);
  }
}
