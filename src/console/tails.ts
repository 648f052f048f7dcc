// Live tails, kept on the errand thread and read from the main one a call at a time.
import { setTimeout as sleep } from 'node:timers/promises';
import { liveLines, type LiveLines } from '../appenders/file/reading/live-lines.ts';
import { OutputReader } from '../appenders/file/reading/log-files.ts';
import type { Config } from '../config/schema.ts';
import { outputsNamed } from '../service/outputs.ts';

interface OpenTail {
  readonly lines: AsyncGenerator<LiveLines, void, void>;
  readonly reader: OutputReader;
  readonly ending: AbortController;
  next?: Promise<IteratorResult<LiveLines, void>> | undefined;
}

export interface TailWanted {
  readonly lines: number;
  readonly route?: string | undefined;
  readonly filter?: string | undefined;
}

const LONGEST_WAIT_MS = 500;

const tails = new Map<string, OpenTail>();

export async function openTail(
  id: string,
  config: Config,
  appender: string,
  options: TailWanted,
): Promise<void> {
  const [output] = await outputsNamed(config, appender);
  const ending = new AbortController();
  const reader = new OutputReader(output!.settings, output!.stateDir);
  tails.set(id, {
    reader,
    ending,
    lines: liveLines(reader, {
      lines: options.lines,
      filter: options.filter,
      routes: options.route === undefined ? [] : [options.route],
      signal: ending.signal,
    }),
  });
}

/** Undefined if nothing has come for a moment. */
export async function readTail(id: string): Promise<LiveLines | undefined> {
  const tail = tails.get(id);
  if (!tail) throw new Error('The tail was interrupted');
  const result = await Promise.race([(tail.next ??= tail.lines.next()), sleep(LONGEST_WAIT_MS)]);
  if (result) tail.next = undefined;
  return result?.value ?? undefined;
}

export async function closeTail(id: string): Promise<void> {
  const tail = tails.get(id);
  tails.delete(id);
  tail?.ending.abort();
  await tail?.lines.return();
  await tail?.reader[Symbol.asyncDispose]();
}
