import { loadCatalogue } from '../../../archives/catalogue-files.ts';
import { checkChain } from '../../../archives/chain.ts';
import { digestOf, sha256Of, textMismatch } from '../../../archives/checksums.ts';
import type { LogFile, OpenFile } from '../../../archives/log-files.ts';
import { inParallel } from '../../../platform/async.ts';
import { codeOf, describeError, UsageError } from '../../../platform/errors.ts';
import { Unreachable } from '../../../remote/unreachable.ts';
import { patternsOf } from '../archives/reconcile.ts';
import { readLedger } from '../location.ts';
import { OutputReader } from './log-files.ts';

export interface Verdict {
  readonly path: string;
  /** `unrecorded`: it can be read, but has no checksum yet. `inserted`: somebody else put it among the archives. */
  readonly result: 'ok' | 'unrecorded' | 'damaged' | 'missing' | 'inserted';
  readonly reason?: string;
  /** As recorded or, failing that, as found. */
  readonly sha256?: string;
}

export interface Verification {
  readonly archives: Verdict[];
  /** The hash of the catalogue's last line. */
  readonly head: string | null;
  readonly chainProblems: string[];
  readonly isPartial: boolean;
  /** Those of the heads asked about that this catalogue has had. */
  readonly foundHeads: string[];
}

const AT_ONCE = 4;

async function judge(opened: OpenFile, { path, record, compression }: LogFile): Promise<Verdict> {
  if (record?.sha256 !== undefined) {
    const { sha256, wasChanged, bytes, origin } = record;
    if (opened.size !== bytes)
      return { path, sha256, result: 'damaged', reason: `it has ${opened.size} bytes, not ${bytes}` };
    if ((await sha256Of(opened.read)) !== sha256)
      return { path, sha256, result: 'damaged', reason: 'its SHA-256 has changed' };
    if (wasChanged)
      return { path, sha256, result: 'damaged', reason: 'it was changed before its SHA-256 was taken' };
    // What others made may have been broken from the start.
    if (origin && compression) await digestOf(opened, compression);
    return { path, sha256, result: 'ok' };
  }
  const digest = await digestOf(opened, compression, { wantsAdler: record?.adler32 !== undefined });
  const [reason, { sha256 }] = [record && textMismatch(record, digest), digest];
  if (reason) return { path, result: 'damaged', reason };
  return { path, sha256, result: record?.textBytes === undefined ? 'unrecorded' : 'ok' };
}

async function verdictOn(
  reader: OutputReader,
  listed: LogFile,
  isInserted: boolean,
): Promise<Verdict | undefined> {
  const { path } = listed;
  if (isInserted) return { path, result: 'inserted', reason: 'Skidway did not make it' };
  try {
    // An archive that is renumbered meanwhile is followed; one that a limit takes needs no verdict.
    const opened = await reader.open(listed);
    return opened && (await judge(opened, opened.file).finally(() => opened.close()));
  } catch (error) {
    if (['ENOENT', 'NoSuchKey'].includes(codeOf(error) ?? '')) return { path, result: 'missing' };
    const isUnreadable =
      error instanceof Unreachable ||
      error instanceof UsageError ||
      ['AccessDenied', 'EACCES'].includes(codeOf(error) ?? '');
    if (isUnreadable) throw new Error(`Cannot read ${path}`, { cause: error });
    return { path, result: 'damaged', reason: describeError(error) };
  }
}

/** Holds the archives that exist now against the catalogue, and the catalogue against its own chain. */
export async function verifyOutput(
  reader: OutputReader,
  { heads, skipsUploaded }: { heads: readonly string[]; skipsUploaded: boolean },
): Promise<Verification> {
  const { settings, stateDir } = reader;
  const { location, catalogue: saved } = readLedger(settings, stateDir);
  const { patterns } = loadCatalogue(settings.outputFolder).catalogue;
  const { files, missing } = await reader.inventory();
  const archives = files.filter(
    ({ state }) => state === 'archived' || (state === 'uploaded' && !skipsUploaded),
  );
  const isCatalogued = patterns !== undefined && patterns.filePattern === patternsOf(settings)?.filePattern;
  const verdicts = new Map<LogFile, Verdict | undefined>();
  await inParallel(archives, AT_ONCE, async (file) => {
    const isInserted = file.record
      ? file.record.origin === 'inserted'
      : isCatalogued && file.key.startsWith('@');
    verdicts.set(file, await verdictOn(reader, file, isInserted));
  });

  const ownHead = saved?.outputId === location?.id ? saved?.head : undefined;
  const {
    head = null,
    problems,
    isPartial,
    found,
  } = checkChain(settings.outputFolder, [...heads, ownHead ?? '-']);
  if (ownHead && !found.has(ownHead))
    problems.push(
      head
        ? 'the end of the catalogue was changed or removed'
        : `the catalogue in ${settings.outputFolder} is gone`,
    );
  return {
    archives: [
      ...missing.map((path): Verdict => ({ path, result: 'missing' })),
      ...archives.flatMap((file) => verdicts.get(file) ?? []),
    ],
    head,
    chainProblems: problems,
    isPartial,
    foundHeads: heads.filter((each) => found.has(each)),
  };
}
