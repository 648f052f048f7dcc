// What the kernel cannot do for the lines that it has cut: the later steps, and the computed pieces.
import { type FlowRecord, hasUnreadTime } from '../../layout/flow-record.ts';
import type { FieldValue } from '../../platform/record.ts';
import type { TimeZone } from '../../platform/time-zone.ts';
import { Section } from '../output.ts';
import type { Stage } from '../stage.ts';
import { allStages } from '../stages.ts';
import { writerOf, writingAll } from '../writers.ts';
import { ASCII_LINE, MISSING, ODD_LINE, SPAN_WORDS, valueOf } from './kernel.ts';
import type { Sheet } from './sheet.ts';
import type { Template } from './template.ts';

/** `blank` makes a record of the slice. False if the computed pieces do not fit the sheet. */
type LaterWork = (lines: Buffer, blank: () => FlowRecord) => boolean;

/** Whatever is out of the ordinary makes its line an odd one, so that it is counted and reported in one place. */
export function laterWorkOf(
  sheet: Sheet,
  template: Template,
  later: readonly Stage[],
  zone: TimeZone,
): LaterWork | undefined {
  const computed = template.pieces.filter(({ kind }) => kind === 'computed');
  if (later.length === 0 && computed.length === 0) return undefined;
  const keys = template.keys.filter((key) => template.read.includes(key));
  const offsets = keys.map((key) => SPAN_WORDS * (1 + template.keys.indexOf(key)));
  const writeValues = writingAll(keys.map((key) => writerOf(key, zone)));
  const readsMessage = template.read.includes('message');
  const passes = allStages(later);
  const values: (FieldValue | undefined)[] = keys.map(() => undefined);
  const texts = computed.map(() => '');

  return (lines, blank) => {
    const latin1 = lines.toString('latin1');
    const section = new Section(sheet.room());
    const spans: number[] = [];

    /** Nothing, if it may hold bytes that are not UTF-8. */
    const textOf = (span: number, isAscii: boolean): string | undefined => {
      if (isAscii) return latin1.slice(sheet.startOf(span), sheet.endOf(span));
      const text = lines.toString('utf8', sheet.startOf(span), sheet.endOf(span));
      return text.includes('\ufffd') ? undefined : text;
    };

    /** Returns the row's new kind. */
    const work = (row: number, rowKind: number): number => {
      const record = blank();
      const line = readsMessage ? textOf(row, rowKind === ASCII_LINE) : '';
      if (line === undefined) return ODD_LINE;
      record.message = line;
      for (let index = 0; index < offsets.length; index++) {
        const span = row + offsets[index]!;
        const kind = sheet.kindOf(span);
        const source = kind === MISSING ? '' : textOf(span, rowKind === ASCII_LINE);
        if (source === undefined) return ODD_LINE;
        values[index] = kind === MISSING ? undefined : valueOf(source, kind);
      }
      writeValues(record, values);
      const isKept = passes(record);
      if (record.unparsed || hasUnreadTime(record)) return ODD_LINE;
      if (!isKept) return MISSING;
      for (let index = 0; index < computed.length; index++) {
        texts[index] = computed[index]!.printer.print(record);
        // How half a character is encoded depends on the rest of the record.
        if (!texts[index]!.isWellFormed()) return ODD_LINE;
      }
      for (let index = 0; index < computed.length; index++) {
        section.add(texts[index]!, undefined);
        spans.push(row + SPAN_WORDS * computed[index]!.span);
      }
      return rowKind;
    };

    for (let row = 0; row < sheet.rowCount * sheet.rowWords; row += sheet.rowWords) {
      const kind = sheet.kindOf(row);
      try {
        if (kind !== ODD_LINE) sheet.setKind(row, work(row, kind));
      } catch {
        sheet.setKind(row, ODD_LINE);
      }
    }
    section.flush();
    return sheet.place({ bytes: section.sink.bytes(), ends: section.ends }, spans);
  };
}
