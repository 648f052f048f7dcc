// A tail for people to watch. Output can come a thousand times faster than a page can show it, and following all of
// it would slow the forwarding, so a flood is skipped. Only the lines that pass the filter count towards one.
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { OutputReader } from './log-files.ts';
import { Tail, type TailOptions } from './tail.ts';

export type LiveLines = { readonly lines: string[] } | { readonly skipped: true };

const LINES_PER_SECOND = 2000;
const LINES_AFTER_SKIP = 50;
const PAUSE_AFTER_SKIP_MS = 2000;
const LONGEST_LINE = 4000;

export const tailFilter = (text: string): RegExp => new RegExp(RegExp.escape(text), 'i');

const shortened = (line: string): string =>
  line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line;

/** Ends when it has been given more than `allowance` lines beyond what the rate permits. */
async function* untilFlood(
  tail: Tail,
  allowance: number,
  writesLines: boolean,
  filter: RegExp | undefined,
): AsyncGenerator<LiveLines, void, void> {
  const decoder = new StringDecoder();
  let [rest, lastMs] = ['', performance.now()];
  for await (const { bytes: chunk } of tail) {
    const all = (rest + decoder.write(chunk)).split('\n');
    rest = writesLines || all.at(-1) === '' ? all.pop()!.slice(0, LONGEST_LINE + 1) : '';
    const lines = filter ? all.filter((line) => filter.test(line)) : all;
    const earned = ((performance.now() - lastMs) * LINES_PER_SECOND) / 1000;
    [allowance, lastMs] = [Math.min(allowance + earned, LINES_PER_SECOND) - lines.length, performance.now()];
    // So many are unseen that the lines shown after the skip repeat none.
    if (allowance < 0 && lines.length >= LINES_AFTER_SKIP) return yield { skipped: true };
    if (lines.length > 0) yield { lines: lines.map(shortened) };
  }
}

export async function* liveLines(
  reader: OutputReader,
  options: Omit<TailOptions, 'follow'> & {
    readonly signal: AbortSignal;
    readonly filter?: string | undefined;
  },
): AsyncGenerator<LiveLines, void, void> {
  let [lines, allowance] = [options.lines, LINES_PER_SECOND];
  const filter = options.filter ? tailFilter(options.filter) : undefined;
  while (!options.signal.aborted) {
    const tail = new Tail(reader, { ...options, lines, follow: true });
    yield* untilFlood(tail, allowance, reader.settings.writesLines, filter);
    [lines, allowance] = [LINES_AFTER_SKIP, LINES_AFTER_SKIP];
    await sleep(PAUSE_AFTER_SKIP_MS);
  }
}
