import { loadCatalogue, nameOfPath, pathOfName, segmentNumbers } from '../../../archives/catalogue-files.ts';
import { type CataloguePlace, CatalogueWriter } from '../../../archives/catalogue-writer.ts';
import { Catalogue } from '../../../archives/catalogue.ts';
import { Ledger } from '../ledger.ts';

/** The catalogue of the name that the appender had before, if the present name has none yet. */
export function inheritedCatalogue({ location }: Ledger, folder: string): Catalogue | undefined {
  const previous = location?.previousFolder;
  if (previous === undefined || segmentNumbers(folder).length > 0) return undefined;
  const { catalogue, segment } = loadCatalogue(previous);
  const summary = catalogue.summary();
  const rebased = (name: string): string => nameOfPath(folder, pathOfName(previous, name));
  const patterns = summary.patterns && { filePattern: rebased(summary.patterns.filePattern) };
  catalogue.apply({
    ...summary,
    patterns,
    archives: summary.archives.map((record) => ({ ...record, name: rebased(record.name) })),
  });
  return segment > 0 ? catalogue : undefined;
}

export function openCatalogue(place: CataloguePlace, ledger: Ledger): CatalogueWriter {
  const inherited = inheritedCatalogue(ledger, place.folder);
  const writer = new CatalogueWriter(place, ledger.catalogue);
  if (inherited)
    writer.add({
      ...inherited.summary(),
      nextSequence: Math.max(inherited.nextSequence, writer.catalogue.nextSequence),
    });
  return writer;
}
