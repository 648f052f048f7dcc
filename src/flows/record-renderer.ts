// The general path: each record becomes an entry, passes the stages and is printed.
import { ByteSink } from '../framing/kernel/byte-sink.ts';
import { readerOf, textOf } from '../layout/entry.ts';
import type { Layout } from '../layout/layout.ts';
import type { Encoding, Renderer, Run } from '../pipeline/rendering.ts';
import { describeError } from '../platform/errors.ts';
import type { Guard } from './guard.ts';
import { entryAt, messagesOf, type Messages } from './messages.ts';
import { writeKeepingBytes } from './raw-bytes.ts';
import type { Stage } from './stage.ts';

export interface Plan {
  readonly layout: Layout;
  readonly encoding: Encoding;
  readonly thread: string;
  /** Present if the layout or a stage is guarded. */
  readonly guard: Guard | undefined;
}

/** ASCII records are encoded together, in pieces small enough for V8's young heap. */
const PIECE_LENGTH = 32 * 1024;

export function recordRenderer(stages: readonly Stage[], plan: Plan): Renderer['render'] {
  const { layout, encoding, thread, guard } = plan;
  const steps = stages.map((stage) => stage.apply);
  const routeReaders = encoding.routeBy?.map(readerOf);

  return (records, arrivalMs, scratch) => {
    const { texts, special } = messagesOf(records);
    // Results are stored by index, so handling a record a second time does no harm.
    const printed = new Array<string | undefined>(texts.length);
    const routes = new Array<string[]>(routeReaders ? texts.length : 0);
    const times = new Float64Array(encoding.timestamps ? texts.length : 0);
    const unparsed = new Set<number>();
    const failures = new Map<number, string>();

    const giveUp = (index: number, reason: string): void => {
      printed[index] = undefined;
      failures.set(index, reason);
    };
    const run = (index: number): void => {
      try {
        const entry = entryAt(records, index, texts[index]!, arrivalMs, thread);
        let step = 0;
        while (step < steps.length && steps[step]!(entry)) step++;
        if (entry.unparsed) unparsed.add(index);
        if (step < steps.length) return;
        if (routeReaders) routes[index] = routeReaders.map((read) => textOf(read(entry)));
        if (encoding.timestamps) times[index] = entry.timestamp;
        printed[index] = layout.print(entry);
      } catch (error) {
        giveUp(index, describeError(error));
      }
    };
    if (guard) guard.run({ count: texts.length, run, giveUp, lengthOf: (index) => texts[index]!.length });
    else for (let index = 0; index < texts.length; index++) run(index);

    const kept: number[] = [];
    for (let index = 0; index < texts.length; index++) if (printed[index] !== undefined) kept.push(index);
    const { order, runs } = routeReaders ? groupByRoute(kept, routes) : { order: kept, runs: undefined };
    const sink = new ByteSink(scratch);
    const ends = encode(order, printed as string[], special, sink);
    return {
      bytes: sink.bytes(),
      ends,
      ...(runs && { runs }),
      ...(encoding.timestamps && { timestamps: Float64Array.from(order, (index) => times[index]!) }),
      ...(unparsed.size > 0 && { unparsed: unparsed.size }),
      ...(failures.size > 0 && {
        setAside: Array.from(failures, ([index, reason]) => ({ message: texts[index]!, reason })),
      }),
    };
  };
}

function groupByRoute(
  kept: readonly number[],
  routes: readonly string[][],
): { order: number[]; runs: Run[] } {
  const groups = new Map<string, { route: string[]; members: number[] }>();
  for (const index of kept) {
    const route = routes[index]!;
    const key = route.length === 1 ? route[0]! : JSON.stringify(route);
    const group = groups.get(key);
    if (group) group.members.push(index);
    else groups.set(key, { route, members: [index] });
  }
  const order: number[] = [];
  for (const { members } of groups.values()) for (const index of members) order.push(index);
  return {
    order,
    runs: Array.from(groups.values(), ({ route, members }) => ({ route, count: members.length })),
  };
}

/** Writes the printed records in `order`, and returns where each ends. */
function encode(
  order: readonly number[],
  printed: readonly string[],
  special: Messages['special'],
  sink: ByteSink,
): Uint32Array {
  const ends = new Uint32Array(order.length);
  for (let at = 0; at < order.length;) {
    const [first, start] = [at, sink.length];
    let piece = '';
    for (; at < order.length && piece.length < PIECE_LENGTH && !special.has(order[at]!); at++) {
      piece += printed[order[at]!]!;
      ends[at] = start + piece.length;
    }
    if (at > first && sink.write(piece) === piece.length) continue;
    // The message is not ASCII, or a step or the layout added text that is not: lengths must be measured.
    sink.length = start;
    const end = Math.max(at, first + 1);
    for (at = first; at < end; at++) {
      const index = order[at]!;
      if (special.get(index) === 'raw') writeKeepingBytes(printed[index]!, sink);
      else sink.write(printed[index]!);
      ends[at] = sink.length;
    }
  }
  return ends;
}
