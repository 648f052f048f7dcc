// The path for flows that begin by parsing. The kernel cuts lines into spans, and splices records together from them.
// Strings are made only of the values that a later step or a converter reads, and of lines that the kernel gives up on.
// Recovery may render a slice by the other path, so the two must agree to the byte.
import { ByteSink } from '../../framing/kernel/byte-sink.ts';
import { type FlowRecord, newRecord } from '../../layout/flow-record.ts';
import type { Records } from '../../pipeline/batch.ts';
import type { Rendered, Renderer } from '../../pipeline/rendering.ts';
import type { TimeZone } from '../../platform/time-zone.ts';
import { type OutputPlan, recordRenderer, textForm } from '../record-renderer.ts';
import type { Stage } from '../stage.ts';
import { MISSING, ODD_LINE } from './kernel.ts';
import { laterWorkOf } from './later-work.ts';
import { Sheet } from './sheet.ts';
import { templateOf } from './template.ts';

/** After a slice that did not suit the kernel, so many go by record unasked. */
const SLICES_OF_REST = 15;

/** Renders slices of plain lines as `recordRenderer` does. Gives nothing for a plan that it cannot speed up. */
export function splicingRenderer(
  stages: readonly Stage[],
  plan: OutputPlan,
  zone: TimeZone,
): Renderer['render'] | undefined {
  const { layout, encoding, thread } = plan;
  const [cutter, later] = [stages[0]?.cutter, stages.slice(1)];
  const needsDeadline = layout.guarded || later.some(({ guarded, linear }) => guarded && !linear);
  const isPlainText = !encoding.columns && !encoding.routeBy && !encoding.timestamps;
  const template =
    cutter && layout.parts && isPlainText && !needsDeadline && templateOf(cutter, later, layout.parts);
  const sheet = template && Sheet.for(cutter, template);
  if (!sheet) return undefined;
  const doLaterWork = laterWorkOf(sheet, template, later, zone);
  const printOddLines = oddLinePrinter(sheet, stages, plan);

  const bySpans = ({ bytes, origin }: Records, arrivalMs: number, scratch: Buffer): Rendered | undefined => {
    const blank = (): FlowRecord => newRecord('', arrivalMs, thread, origin);
    if (!sheet.cut(bytes) || !sheet.setPieces(blank()) || doLaterWork?.(bytes, blank) === false)
      return undefined;
    const oddRows = sheet.rowsOf(ODD_LINE);
    if (oddRows.length > sheet.rowCount / 2) return undefined;
    const tally = oddRows.length > 0 ? printOddLines(oddRows, { bytes, origin }, arrivalMs) : {};
    const spliced = tally && sheet.splice();
    if (!spliced) return undefined;
    const sink = new ByteSink(scratch);
    sink.append(spliced.bytes);
    return { ...tally, bytes: sink.bytes(), ends: spliced.ends.slice() };
  };

  const byRecord = recordRenderer(stages, plan);
  let resting = 0;
  return (records, arrivalMs, scratch) => {
    const rendered = resting === 0 ? bySpans(records, arrivalMs, scratch) : undefined;
    if (!rendered) resting = resting === 0 ? SLICES_OF_REST : resting - 1;
    return rendered ?? byRecord(records, arrivalMs, scratch);
  };
}

/** Renders the lines of some rows by record, and puts the results in their places. Gives nothing if they do not fit. */
function oddLinePrinter(
  sheet: Sheet,
  stages: readonly Stage[],
  plan: OutputPlan,
): (rows: readonly number[], slice: Records, arrivalMs: number) => Rendered | undefined {
  const text = textForm(plan);
  let printed: number[] = [];
  const begin: typeof text.begin = (records, scratch) => {
    const output = text.begin(records, scratch);
    printed = [];
    return {
      add(item, oddity, index) {
        printed.push(index);
        output.add(item, oddity, index);
      },
      finish: () => output.finish(),
    };
  };
  const byRecord = recordRenderer(stages, { ...plan, form: { ...text, begin } });

  return (rows, { bytes, origin }, arrivalMs) => {
    const lines = Buffer.concat(rows.map((row) => bytes.subarray(sheet.startOf(row), sheet.endOf(row) + 1)));
    const rendered = byRecord({ bytes: lines, origin }, arrivalMs, sheet.room());
    for (const row of rows) sheet.setKind(row, MISSING);
    const spans = printed.map((index) => rows[index]!);
    return sheet.place(rendered, spans) ? rendered : undefined;
  };
}
