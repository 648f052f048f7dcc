// Checks that a catalogue's lines still follow one another.
import { applyLine, hashOfLine, readSegment, segmentNumbers, segmentPath } from './catalogue-files.ts';
import { Catalogue } from './catalogue.ts';

export interface ChainReport {
  /** The hash of the last line. Undefined if there is no catalogue. */
  readonly head: string | undefined;
  readonly problems: string[];
  /** Whether earlier segments, which the first line refers to, are elsewhere. */
  readonly isPartial: boolean;
  /** Those of the heads asked about that the catalogue has had. */
  readonly found: Set<string>;
}

/** Whether the catalogue has had this head. Segments before `fromSegment` need not be read. */
export function chainHolds(folder: string, head: string, fromSegment: number): boolean {
  return segmentNumbers(folder)
    .filter((number) => number >= fromSegment)
    .some((number) =>
      readSegment(segmentPath(folder, number)).some(
        ({ entry, bytes }) => entry?.previous === head || hashOfLine(bytes) === head,
      ),
    );
}

export function checkChain(folder: string, heads: readonly string[]): ChainReport {
  const [problems, found] = [[] as string[], new Set<string>()];
  let [head, isPartial] = [undefined as string | undefined, false];
  for (const number of segmentNumbers(folder)) {
    const path = segmentPath(folder, number);
    const catalogue = new Catalogue();
    for (const [index, line] of readSegment(path).entries()) {
      const [{ entry }, where] = [line, `line ${index + 1} of ${path}`];
      if (!applyLine(catalogue, line)) problems.push(`${where} cannot be read`);
      else if (head === undefined) isPartial = entry!.previous !== null;
      else if (entry!.previous !== head) problems.push(`what comes before ${where} was changed or removed`);
      if (entry?.type === 'truncated')
        problems.push(`entries before ${where} were found missing at ${entry.time}`);
      if (head === undefined && heads.includes(entry?.previous ?? '')) found.add(entry!.previous!);
      head = hashOfLine(line.bytes);
      if (heads.includes(head)) found.add(head);
    }
  }
  return { head, problems, isPartial, found };
}
