import { closeSync, openSync, readSync, statSync, watch, writeSync } from 'node:fs';
import type { Service } from './service.ts';

export const LINES_PER_SECOND = 1000;

/** Lines that go first and are not counted, while the service compiles its hot code. */
const WARM_UP_LINES = LINES_PER_SECOND;

export interface Latency {
  readonly p50Ms: number;
  readonly p99Ms: number;
  readonly maxMs: number;
}

export interface Probe {
  /** A new file that the service follows. */
  readonly input: string;
  /** The file that gets one line for each line of the input. */
  readonly output: string;
  readonly seconds: number;
  readonly nextLine: () => string;
}

/** The time at which each line was first seen in a file. */
function watchLines(path: string): { seenMs: number[]; close(): void } {
  const file = openSync(path, 'r');
  const buffer = Buffer.allocUnsafe(64 * 1024);
  const seenMs: number[] = [];
  function read(): void {
    for (let length = readSync(file, buffer); length > 0; length = readSync(file, buffer)) {
      const nowMs = performance.now();
      for (let at = 0; at < length; at++) if (buffer[at] === 0x0a) seenMs.push(nowMs);
    }
  }
  const watcher = watch(path, read);
  read();
  return {
    seenMs,
    close() {
      watcher.close();
      closeSync(file);
    },
  };
}

/** Times lines from just before they are appended to the input until this process has read them from the output. */
export async function measureLatency(
  service: Service,
  { input, output, seconds, nextLine }: Probe,
): Promise<Latency> {
  const file = openSync(input, 'a');
  const sentMs: number[] = [];
  function send(): void {
    const line = nextLine();
    sentMs.push(performance.now());
    writeSync(file, line);
  }

  send();
  await service.until('the first line', () => Boolean(statSync(output, { throwIfNoEntry: false })?.size));
  const watched = watchLines(output);
  const startMs = performance.now();
  const total = WARM_UP_LINES + seconds * LINES_PER_SECOND;
  // Writing goes on past the last counted line, which a multiline source holds until the next one comes.
  const writer = setInterval(() => {
    while (sentMs.length < ((performance.now() - startMs) * LINES_PER_SECOND) / 1000) send();
  }, 1);
  try {
    await service.until('every line', () => watched.seenMs.length >= total);
  } finally {
    clearInterval(writer);
    watched.close();
    closeSync(file);
  }

  const delays = watched.seenMs.slice(0, total).map((seenMs, index) => seenMs - sentMs[index]!);
  const sorted = delays.slice(WARM_UP_LINES).sort((a, b) => a - b);
  const at = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1]!;
  return { p50Ms: at(0.5), p99Ms: at(0.99), maxMs: at(1) };
}
