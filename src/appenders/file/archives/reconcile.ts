// The folder is the truth about which archives exist. This works out the entries that bring the catalogue into line.
import { resolve } from 'node:path';
import type { ArchiveRecord, CatalogueEntry, Patterns } from '../../../archives/catalogue-entries.ts';
import { nameOfPath, pathOfName } from '../../../archives/catalogue-files.ts';
import { Catalogue } from '../../../archives/catalogue.ts';
import { isTaken } from '../../../storage/disk.ts';
import { Ledger } from '../ledger.ts';
import type { Settings } from '../settings.ts';
import { type Facts, factsOf, groupOf, type NamedFile, namesOnDisk } from './listing.ts';

export interface Reconciled {
  /** Archive names that are held by something else: a folder, a link, or a file that is not yet finished. */
  readonly otherNames: NamedFile[];
}

export function patternsOf({
  options: { fileName, filePattern },
  baseDir,
  outputFolder,
}: Settings): Patterns | undefined {
  const relativeName = (name: string): string => nameOfPath(outputFolder, resolve(baseDir, name));
  return filePattern === undefined
    ? undefined
    : { fileName: fileName && relativeName(fileName), filePattern: relativeName(filePattern) };
}

/** The files that are on their way to being archives, under every name that they may have. */
function unfinishedPaths({ files, plan }: Ledger): Set<string> {
  const placed = plan?.moves.length === 0 ? plan.placements.flatMap(({ to }) => to ?? []) : [];
  return new Set([...[...files.values()].map(({ path }) => path), ...placed]);
}

/** Oldest first. Times place each series, but copying disturbs times, so indexes rule within one. */
function inOrder<T extends NamedFile & Facts>(files: readonly T[], newestIsFirst: boolean): T[] {
  const byTime = files.toSorted((a, b) => a.lastWriteMs - b.lastWriteMs || (a.path < b.path ? -1 : 1));
  const series = Map.groupBy(byTime, ({ name }) => groupOf(name));
  for (const members of series.values())
    members.sort((a, b) => (newestIsFirst ? a.name.index - b.name.index : b.name.index - a.name.index));
  return byTime.map(({ name }) => series.get(groupOf(name))!.pop()!);
}

/** `add` must apply each entry to the catalogue. */
export function reconcile(
  settings: Settings,
  ledger: Ledger,
  catalogue: Catalogue,
  add: (entry: CatalogueEntry) => void,
): Reconciled {
  const { naming, outputFolder, retention } = settings;
  const patterns = patternsOf(settings);
  const isNewPattern = patterns !== undefined && patterns.filePattern !== catalogue.patterns?.filePattern;
  const unfinished = unfinishedPaths(ledger);
  const missing = new Map(Array.from(catalogue.missing, (record) => [record.name, record]));
  const take = (
    path: string,
    route: string,
    { size, lastWriteMs }: Facts,
    more: Partial<ArchiveRecord>,
  ): void => {
    const [sequence, name] = [catalogue.nextSequence, naming.archiveName(path)];
    const archive = {
      sequence,
      name: nameOfPath(outputFolder, path),
      route,
      bytes: size,
      modifiedMs: lastWriteMs,
      ...more,
    };
    add({ type: 'archived', archive, series: name && [groupOf(name), name.index] });
  };

  const [seen, otherNames, unknown] = [
    new Set<ArchiveRecord>(),
    [] as NamedFile[],
    [] as (NamedFile & Facts)[],
  ];
  for (const file of namesOnDisk(naming)) {
    const name = nameOfPath(outputFolder, file.path);
    const record = file.isFile ? catalogue.named(name) : undefined;
    if (record) seen.add(record);
    else if (!file.isFile || unfinished.has(file.path) || !patterns) otherNames.push(file);
    else if (!ledger.formatOneArchives.has(file.path)) {
      const [facts, known] = [factsOf(file.path), missing.get(name)];
      if (facts && known) add({ type: 'renamed', names: [[known.sequence, name]] });
      if (facts && known) seen.add(known);
      else if (facts) unknown.push({ ...file, ...facts });
    }
  }
  for (const record of catalogue.records.values().filter((each) => !each.local && !seen.has(each))) {
    if (!isTaken(pathOfName(outputFolder, record.name))) add({ type: 'missing', sequence: record.sequence });
  }
  for (const file of inOrder(unknown, retention.numbering === 'min'))
    take(file.path, file.name.route, file, { origin: isNewPattern ? 'found' : 'inserted' });
  for (const [path, { id, checksum, length, dateMs }] of [...ledger.formatOneArchives].sort(
    ([, a], [, b]) => a.id - b.id,
  )) {
    const facts = catalogue.named(nameOfPath(outputFolder, path)) ? undefined : factsOf(path);
    const route = naming.archiveName(path)?.route ?? naming.otherRoute;
    if (facts)
      take(path, route, facts, { fileId: id, adler32: checksum, textBytes: length, periodMs: dateMs });
  }
  // Last, so that after a crash the rest still count as found.
  if (patterns && JSON.stringify(patterns) !== JSON.stringify(catalogue.patterns))
    add({ type: 'configured', patterns });
  return { otherNames };
}

/** Limits go by each file's size and time as they are now. */
export function observeFiles({ outputFolder }: Settings, catalogue: Catalogue): void {
  for (const record of catalogue.records.values()) {
    const facts = record.local ? undefined : factsOf(pathOfName(outputFolder, record.name));
    if (facts) catalogue.observe(record, { bytes: facts.size, modifiedMs: facts.lastWriteMs });
  }
}
