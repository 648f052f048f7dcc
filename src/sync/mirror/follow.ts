// `continuous`: a node's watches say what has changed, and scans make up for what they miss.
import { Signal } from '../../platform/async.ts';
import { Alarm, backOffMs, type Clock } from '../../platform/clock.ts';
import { type Generation, isGone } from '../../repository/generation.ts';
import type { ListedFile } from '../../tailing/files/transport.ts';
import { checkCopies, checksumsDueInMs } from './checksums.ts';
import { fetchAll } from './fetch.ts';
import type { NodeMirror } from './node.ts';
import { looksUnchanged } from './sighting.ts';
import { pause } from './throttle.ts';
import type { Visit } from './visit.ts';

/** A directory with many files is listed less often, both when it is quiet and when changes keep asking. */
const SCAN_EVERY_MS = { least: 5000, most: 60_000, perFile: 2 };
const SCAN_GAP_MS_PER_FILE = 0.02;
const EXPIRE_EVERY_MS = 60_000;

interface Watched {
  readonly visit: Visit;
  readonly changed: Map<string, ListedFile>;
  scanAt: number;
  /** The earliest that a change can bring on a scan. */
  restedAt: number;
  failures: number;
  checking?: Promise<unknown> | undefined;
}

/** Keeps a node's directories up to date until their signal aborts. */
export async function follow(mirror: NodeMirror, visits: readonly Visit[]): Promise<void> {
  const { signal, context, options } = visits[0]!.session;
  const { clock } = context;
  const news = new Signal();
  const wake = (): void => news.notify();
  const alarm = new Alarm(clock, wake);
  const ending = new AbortController();
  const all: Watched[] = visits.map((visit) => ({
    visit,
    changed: new Map(),
    scanAt: 0,
    restedAt: 0,
    failures: 0,
  }));
  const watches = all.map((each) => watch(each, clock, ending.signal, wake));
  signal.addEventListener('abort', wake);
  try {
    for (let expireAt = 0; !signal.aborted;) {
      for (const each of all) await attendTo(mirror, each, clock);
      if (clock.elapsed() >= expireAt) {
        await mirror.expire(visits);
        expireAt = clock.elapsed() + Math.min(options.timeToKeep ?? Infinity, EXPIRE_EVERY_MS);
      }
      const waitMs = Math.min(expireAt, ...all.map(({ scanAt }) => scanAt)) - clock.elapsed();
      if (signal.aborted || waitMs <= 0 || all.some(({ changed }) => changed.size > 0)) continue;
      alarm.ringWithin(waitMs);
      await news.wait();
    }
  } finally {
    signal.removeEventListener('abort', wake);
    alarm.cancel();
    ending.abort();
    await Promise.allSettled([...watches, ...all.flatMap(({ checking }) => checking ?? [])]);
  }
}

function askForScan(watched: Watched): void {
  watched.scanAt = Math.min(watched.scanAt, watched.restedAt);
}

async function attendTo(mirror: NodeMirror, watched: Watched, clock: Clock): Promise<void> {
  const files = [...watched.changed.values()];
  watched.changed.clear();
  if (files.length > 0 && watched.failures === 0 && watched.scanAt > clock.elapsed()) {
    if (!(await mirror.attempt(watched.visit, () => catchUp(watched, files)))) askForScan(watched);
  }
  if (watched.scanAt <= clock.elapsed()) await scanNow(mirror, watched, clock);
}

/** Fetches what known files have grown by, with no listing. Any other change takes a scan. */
async function catchUp(watched: Watched, files: readonly ListedFile[]): Promise<void> {
  const { session, directory } = watched.visit;
  const grown: Generation[] = [];
  for (const file of files) {
    const known = session.repository.inventory.ownerOf(`${directory.home}/${file.path}`);
    const isSame = known?.directory === directory.key && known.inode === file.inode && !isGone(known);
    if (isSame && looksUnchanged(known, file)) continue;
    if (isSame && isPlainLog(known)) grown.push(known);
    else askForScan(watched);
  }
  const { moved, damaged } = await fetchAll(watched.visit, grown);
  if (moved.length + damaged.length > 0) askForScan(watched);
}

function isPlainLog({ id, log, isCompressed, length, fingerprint }: Generation): boolean {
  return log === id && !isCompressed && length > 0 && length === fingerprint.offset;
}

async function scanNow(mirror: NodeMirror, watched: Watched, clock: Clock): Promise<void> {
  const { visit } = watched;
  watched.scanAt = Infinity;
  watched.failures = (await mirror.scan(visit, undefined)) ? 0 : watched.failures + 1;
  const [files, now] = [visit.generations().length, clock.elapsed()];
  watched.restedAt = now + files * SCAN_GAP_MS_PER_FILE;
  if (watched.failures > 0) {
    watched.scanAt = now + backOffMs(watched.failures);
    return;
  }
  if (checksumsDueInMs(visit) <= 0) {
    // It fails only when the run is ending.
    watched.checking ??= mirror
      .attempt(visit, () => checkCopies(visit, clock.now()))
      .catch(() => {})
      .finally(() => (watched.checking = undefined));
  }
  const { least, most, perFile } = SCAN_EVERY_MS;
  const checkInMs = watched.checking ? visit.session.node.checksum!.interval : checksumsDueInMs(visit);
  const restMs = Math.min(Math.max(files * perFile, least), most, checkInMs);
  // What the watch asked for during the scan stands.
  watched.scanAt = Math.max(Math.min(watched.scanAt, visit.patience.dueAt, now + restMs), watched.restedAt);
}

async function watch(watched: Watched, clock: Clock, signal: AbortSignal, wake: () => void): Promise<void> {
  const { folder, session } = watched.visit;
  for (let failures = 0; !signal.aborted; await pause(clock, backOffMs(failures++), signal)) {
    try {
      for await (const { files, relist } of session.transport.watch(folder, signal)) {
        failures = 0;
        if (relist) askForScan(watched);
        for (const file of files) watched.changed.set(file.path, file);
        wake();
      }
    } catch {
      // The scan that this brings on says what is wrong.
      if (watched.failures === 0) askForScan(watched);
      wake();
    }
  }
}
