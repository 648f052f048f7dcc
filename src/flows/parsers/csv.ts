import type { StageContext } from '../stage.ts';
import { wantedWriterOf, writingAll } from '../writers.ts';
import type { ParseOptions } from './options.ts';
import type { Parser } from './parser.ts';

/** A row must have a cell for each column. It may have more only if they are empty, as spreadsheets leave them. */
export function csvParser(options: Extract<ParseOptions, { format: 'csv' }>, context: StageContext): Parser {
  const { columns, delimiter, skipHeader } = options;
  const writeCells = writingAll(
    columns.map((name) => (name === '' ? undefined : wantedWriterOf(name, context))),
  );
  const header = columns.map(plain);
  const longest = Math.max(...columns.map((name) => name.length)) + 8;
  const nameOf = (cell: string): string => (cell.length <= longest ? plain(cell) : '');
  const isHeader = (cells: readonly string[]): boolean =>
    header.every((name, index) => name === '' || name === nameOf(cells[index]!));
  const hasEveryName = (cells: readonly string[]): boolean =>
    header.every((name) => name === '' || cells.some((cell) => nameOf(cell) === name));
  const firstName = header.find((name) => name !== '') ?? '';
  const mayBeHeader = new RegExp(
    Array.from(firstName, (letter) => RegExp.escape(letter)).join('[\\s_-]*'),
    'i',
  );
  return (text, record) => {
    const cells = cellsOf(text, delimiter, columns.length);
    if (cells?.length !== columns.length) return false;
    // The rows after a header in another order will be misread, so that one is counted as not parsing.
    if (skipHeader && mayBeHeader.test(text) && hasEveryName(cells)) return isHeader(cells) && 'skip';
    writeCells(record, cells);
    return true;
  };
}

function plain(name: string): string {
  return name.toLowerCase().replaceAll(/[\s_-]/g, '');
}

/** Spaces around a cell are dropped, unless they are inside its quotes. */
function cellsOf(row: string, delimiter: string, most: number): string[] | undefined {
  const cells: string[] = [];
  for (let at = 0; at <= row.length;) {
    while (at < row.length && row[at] === ' ' && row[at] !== delimiter) at++;
    const quoted = at < row.length && row[at] === '"';
    const afterQuote = quoted ? closingQuote(row, at) + 1 : at;
    if (quoted && afterQuote === 0) return undefined;
    const next = row.indexOf(delimiter, afterQuote);
    const end = next < 0 ? row.length : next;
    const bare = row.slice(afterQuote, end).trim();
    if (quoted && bare !== '') return undefined;
    const cell = quoted ? undoubled(row.slice(at + 1, afterQuote - 1)) : bare;
    if (cells.length < most) cells.push(cell);
    else if (cell !== '') return undefined;
    at = end + 1;
  }
  return cells;
}

function closingQuote(row: string, open: number): number {
  let at = row.indexOf('"', open + 1);
  while (at >= 0 && row.startsWith('"', at + 1)) at = row.indexOf('"', at + 2);
  return at;
}

function undoubled(text: string): string {
  return text.includes('"') ? text.replaceAll('""', '"') : text;
}
