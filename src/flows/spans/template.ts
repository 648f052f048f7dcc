// Decides how much of a flow and layout can be done without making strings.
import { joined, type Printer } from '../../layout/converters.ts';
import { allOf, type Names, ORIGIN_NAMES } from '../../layout/flow-record.ts';
import type { Stage } from '../stage.ts';
import { keysFor } from '../writers.ts';
import type { Cutter } from './cutter.ts';

/** A part of a record: a value as it stands in the line, text that is the same for a whole batch, or anything else. */
export interface Piece {
  readonly kind: 'spliced' | 'constant' | 'computed';
  readonly printer: Printer;
  /** Which span of a row holds its text, or 0 for a constant. */
  readonly span: number;
}

export interface Template {
  readonly pieces: readonly Piece[];
  /** The keys to cut, of which the first `splicedKeys` are those of spliced pieces. */
  readonly keys: readonly string[];
  readonly splicedKeys: number;
  /** The names that the later steps and the computed pieces read. */
  readonly read: readonly string[];
}

function keysIn(names: Names): string[] | undefined {
  const keys = keysFor(names === 'all' ? names : names.filter((name) => !ORIGIN_NAMES.includes(name)));
  return keys === 'all' ? undefined : [...keys];
}

/** `later` are the stages after the cutter's. Gives nothing if there would be nothing to splice. */
export function templateOf(
  cutter: Cutter,
  later: readonly Stage[],
  parts: readonly Printer[],
): Template | undefined {
  const changed = keysIn(allOf(later.map(({ changes }) => changes ?? 'all')));
  if (!changed) return undefined;
  const isCut = (key: string): boolean => cutter.keys === 'all' || cutter.keys.includes(key);
  const isSpliced = ({ name }: Printer): boolean =>
    name !== undefined &&
    name !== 'timestamp' &&
    !name.includes('.') &&
    isCut(name) &&
    !changed.includes(name);
  const varies = (key: string): boolean => key === 'message' || isCut(key) || changed.includes(key);

  const pieces: Omit<Piece, 'span'>[] = [];
  const between: Printer[] = [];
  const closeRun = (): void => {
    if (between.length === 0) return;
    const printer = joined(between.splice(0));
    pieces.push({ kind: keysIn(printer.reads)?.some(varies) === false ? 'constant' : 'computed', printer });
  };
  for (const printer of parts) {
    if (isSpliced(printer)) {
      closeRun();
      pieces.push({ kind: 'spliced', printer });
    } else between.push(printer);
  }
  closeRun();

  const computed = pieces.filter(({ kind }) => kind === 'computed').map(({ printer }) => printer);
  const read = keysIn(allOf([...later, ...computed].map(({ reads }) => reads)));
  const spliced = new Set(parts.filter(isSpliced).map(({ name }) => name!));
  if (!read || spliced.size === 0) return undefined;
  const keys = [...new Set([...spliced, ...read.filter(isCut)])];
  const spanOf = ({ kind, printer }: Omit<Piece, 'span'>): number =>
    1 + (kind === 'computed' ? keys.length + computed.indexOf(printer) : keys.indexOf(printer.name ?? ''));
  const placed = pieces.map((piece) => ({ ...piece, span: piece.kind === 'constant' ? 0 : spanOf(piece) }));
  return { pieces: placed, keys, splicedKeys: spliced.size, read };
}
