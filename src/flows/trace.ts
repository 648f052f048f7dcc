// Runs a plan with no shortcuts, noting what each step does.
import { messagesOf } from '../framing/messages.ts';
import { hasUnreadTime, isoTime, jsonOf, readerOf, textOf, type FlowRecord } from '../layout/flow-record.ts';
import { compileLayout } from '../layout/layout.ts';
import type { Records } from '../pipeline/batch.ts';
import { describeError } from '../platform/errors.ts';
import type { Fields } from '../platform/record.ts';
import { timeZoneNamed } from '../platform/time-zone.ts';
import { initialRecord } from './initial-record.ts';
import { objectStages } from './objects.ts';
import type { RenderPlan } from './render-plan.ts';
import type { Stage } from './stage.ts';
import { compileStages } from './stages.ts';

export type StepTrace = {
  readonly step: string;
  readonly outcome: 'kept' | 'dropped';
  readonly unparsed: boolean;
  /** The slots and fields that got a new value. */
  readonly set: Fields;
  readonly removed: string[];
};

export type RecordTrace = {
  readonly input: string;
  readonly steps: StepTrace[];
  /** What the layout printed, or `null` if the record did not get there. */
  output: string | null;
  /** The values that choose its file. */
  route: Fields;
  /** Whether its `timestamp` could not be read. */
  unreadTime: boolean;
  /** Why the record would be set aside. */
  setAside: string | null;
};

/** `onPrinted` gets each record that passes, as the layout saw it. */
type Tracer = (
  records: Records,
  arrivalMs: number,
  onPrinted?: (index: number, record: FlowRecord) => void,
) => RecordTrace[];

export async function compileTracer(plan: RenderPlan): Promise<Tracer> {
  const { steps, encoding, forwarder, baseDir } = plan;
  const zone = timeZoneNamed(plan.timeZone);
  const layout = compileLayout(encoding.layout, zone);
  const stages = await compileStages(steps, { wanted: 'all', zone, baseDir });
  const [readObject, ...forObjects] = objectStages(steps, stages, { wanted: 'all', zone, baseDir });
  const guard = new (await import('./guard.ts')).Guard();

  const follow = (record: FlowRecord, route: readonly Stage[], trace: RecordTrace): void => {
    for (const [index, stage] of route.entries()) {
      const before = valuesOf(record);
      record.unparsed = false;
      const outcome = stage.apply(record) ? 'kept' : 'dropped';
      const step = Object.keys(steps[index]!).join();
      trace.steps.push({ step, outcome, unparsed: record.unparsed, ...changes(before, valuesOf(record)) });
      if (outcome === 'dropped') return;
    }
    trace.route = Object.fromEntries(
      encoding.routeBy?.map((name) => [name, textOf(readerOf(name)(record))]) ?? [],
    );
    trace.unreadTime = hasUnreadTime(record);
    trace.output = layout.print(record);
  };

  return (records, arrivalMs, onPrinted) => {
    const { texts } = messagesOf(records);
    const traces: RecordTrace[] = [];
    const run = (index: number): void => {
      const trace: RecordTrace = {
        input: texts[index]!,
        steps: [],
        output: null,
        route: {},
        unreadTime: false,
        setAside: null,
      };
      traces[index] = trace;
      try {
        const record = initialRecord(records, index, trace.input, arrivalMs, forwarder);
        if (records.objectTimes) readObject!.apply(record);
        follow(record, records.objectTimes ? forObjects : stages, trace);
        if (trace.output !== null) onPrinted?.(index, record);
      } catch (error) {
        trace.setAside = describeError(error);
      }
    };
    guard.each(texts, run, (index, reason) => (traces[index]!.setAside = reason));
    return traces;
  };
}

/** A `timestamp` field is a time that could not be read, and hides the slot here as it does in `%X{timestamp}`. */
function valuesOf({ timestamp, level, logger, thread, message, fields }: FlowRecord): Fields {
  return { timestamp: isoTime(timestamp), level, logger, thread, message, ...fields };
}

function changes(before: Fields, after: Fields): Pick<StepTrace, 'set' | 'removed'> {
  const changed = Object.entries(after).filter(
    ([name, value]) => !Object.hasOwn(before, name) || jsonOf(value) !== jsonOf(before[name] ?? null),
  );
  return {
    set: Object.fromEntries(changed),
    removed: Object.keys(before).filter((name) => !Object.hasOwn(after, name)),
  };
}
