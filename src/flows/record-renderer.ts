// The general path: each record becomes a record, passes the stages and is printed.
import { messagesOf, type Oddity } from '../framing/messages.ts';
import { type FlowRecord, hasUnreadTime, readerOf, textOf } from '../layout/flow-record.ts';
import type { Layout } from '../layout/layout.ts';
import type { Records } from '../pipeline/batch.ts';
import type { Encoding, Rendered, Renderer } from '../pipeline/rendering.ts';
import { describeError } from '../platform/errors.ts';
import { initialRecord } from './initial-record.ts';
import type { Guard } from './guard.ts';
import { Output, type Printed } from './output.ts';
import type { Stage } from './stage.ts';
import { allStages } from './stages.ts';

export interface OutputPlan {
  readonly layout: Layout;
  readonly encoding: Encoding;
  readonly thread: string;
  /** Present if the layout or a stage could run away. */
  readonly guard: Guard | undefined;
  /** Present if the records become something other than the layout's text. */
  readonly form?: Form<unknown> | undefined;
}

/** What becomes of the records that pass. */
export interface Form<Item> {
  /** `input` is the message before any step. */
  itemOf(record: FlowRecord, input: string, records: Records): Item;
  begin(
    records: Records,
    scratch: Buffer,
  ): { add(item: Item, oddity: Oddity | undefined, index: number): void; finish(): Rendered };
}

export function textForm({ layout, encoding }: OutputPlan): Form<Printed> {
  const routeReaders = encoding.routeBy?.map(readerOf);
  return {
    itemOf(record) {
      const route = routeReaders?.map((read) => textOf(read(record)));
      return { text: layout.print(record), timestamp: record.timestamp, route };
    },
    begin: (_, scratch) => new Output(scratch, routeReaders !== undefined, encoding.timestamps === true),
  };
}

export function recordRenderer(stages: readonly Stage[], plan: OutputPlan): Renderer['render'] {
  const { thread, guard, form = textForm(plan) } = plan;
  const passes = allStages(stages);

  return (records, arrivalMs, scratch) => {
    const { texts, oddities } = messagesOf(records);
    // These go by index, so that a record which the guard runs again still counts once.
    const unparsed = new Set<number>();
    const failures = new Map<number, string>();

    const print = (index: number): unknown => {
      try {
        const record = initialRecord(records, index, texts[index]!, arrivalMs, thread);
        const kept = passes(record);
        if (record.unparsed || (kept && hasUnreadTime(record))) unparsed.add(index);
        return kept ? form.itemOf(record, texts[index]!, records) : undefined;
      } catch (error) {
        failures.set(index, describeError(error));
        return undefined;
      }
    };

    const gather = (printedAt: typeof print): Rendered => {
      const output = form.begin(records, scratch);
      for (let index = 0; index < texts.length; index++) {
        const printed = printedAt(index);
        if (printed !== undefined) output.add(printed, oddities.get(index), index);
      }
      return output.finish();
    };

    const gatherCarefully = (watch: Guard): Rendered => {
      failures.clear();
      const results = watch.each(texts, print, (index, reason) => failures.set(index, reason));
      return gather((index) => results[index]);
    };

    const rendered = guard
      ? (guard.attempt(texts.length, () => gather(print)) ?? gatherCarefully(guard))
      : gather(print);
    const setAside = Array.from(failures, ([index, reason]) => ({ index, message: texts[index]!, reason }));
    return {
      ...rendered,
      ...(unparsed.size > 0 && { unparsed: unparsed.size }),
      ...(setAside.length > 0 && { setAside }),
    };
  };
}
