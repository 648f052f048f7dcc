// The general path: each record becomes an entry, passes the stages and is printed.
import { hasUnreadTime, readerOf, textOf } from '../layout/entry.ts';
import type { Layout } from '../layout/layout.ts';
import { unrolled } from '../layout/unrolled.ts';
import type { Encoding, Rendered, Renderer } from '../pipeline/rendering.ts';
import { describeError } from '../platform/errors.ts';
import type { Guard } from './guard.ts';
import { entryAt, messagesOf } from './messages.ts';
import { Output, type Printed } from './output.ts';
import type { Stage } from './stage.ts';

export interface Plan {
  readonly layout: Layout;
  readonly encoding: Encoding;
  readonly thread: string;
  /** Present if the layout or a stage could run away. */
  readonly guard: Guard | undefined;
}

export function recordRenderer(stages: readonly Stage[], plan: Plan): Renderer['render'] {
  const { layout, encoding, thread, guard } = plan;
  const passes = unrolled(
    stages.map((stage) => stage.apply),
    (apply) => `${apply}(entry)`,
    '&&',
  ) as Stage['apply'];
  const routeReaders = encoding.routeBy?.map(readerOf);

  return (records, arrivalMs, scratch) => {
    const { texts, oddities } = messagesOf(records);
    // These go by index, so that a record which the guard runs again still counts once.
    const unparsed = new Set<number>();
    const failures = new Map<number, string>();

    const print = (index: number): Printed | undefined => {
      try {
        const entry = entryAt(records, index, texts[index]!, arrivalMs, thread);
        const kept = passes(entry);
        if (entry.unparsed || (kept && hasUnreadTime(entry))) unparsed.add(index);
        if (!kept) return undefined;
        const route = routeReaders?.map((read) => textOf(read(entry)));
        return { text: layout.print(entry), timestamp: entry.timestamp, route };
      } catch (error) {
        failures.set(index, describeError(error));
        return undefined;
      }
    };

    const gather = (printedAt: typeof print): Rendered => {
      const output = new Output(scratch, routeReaders !== undefined, encoding.timestamps === true);
      for (let index = 0; index < texts.length; index++) {
        const printed = printedAt(index);
        if (printed !== undefined) output.add(printed, oddities.get(index));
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
    const setAside = Array.from(failures, ([index, reason]) => ({ message: texts[index]!, reason }));
    return {
      ...rendered,
      ...(unparsed.size > 0 && { unparsed: unparsed.size }),
      ...(setAside.length > 0 && { setAside }),
    };
  };
}
