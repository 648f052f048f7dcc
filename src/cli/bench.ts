import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describeError, UsageError } from '../platform/errors.ts';
import { formatSize, parseSize } from '../platform/units.ts';
import { type Latency, LINES_PER_SECOND, measureLatency } from './bench/latency.ts';
import { writeLog } from './bench/log-lines.ts';
import { timed, type Timing } from './bench/process-usage.ts';
import type { Input } from './bench/sample.ts';
import { runCommand, withService } from './bench/service.ts';
import { configuredTrials, machineTrials, type Trial } from './bench/trials.ts';

const LATENCY_SECONDS = 3;

interface Result extends Timing {
  readonly name: string;
  readonly input: 'sampled' | 'generated';
  readonly bytes: number;
  readonly bytesPerSecond: number;
  readonly latency: Latency | undefined;
}

function configOf(trial: Trial, input: Input, log: string, moreAppenders: object = {}): object {
  return {
    timeZone: trial.timeZone,
    sources: { app: { type: 'file', paths: [log], ...input.source } },
    flows: trial.flows,
    forwarders: { [trial.name]: { sources: ['app'], appenders: { ...trial.appenders, ...moreAppenders } } },
  };
}

/** A flow may drop or reshape lines, so they are timed at one more appender, which copies them all. */
function latencyOf(trial: Trial, input: Input, folder: string, signal: AbortSignal): Promise<Latency> {
  const probe = {
    input: join(folder, 'app.log'),
    output: join(folder, 'probe.log'),
    seconds: LATENCY_SECONDS,
  };
  const config = configOf(trial, input, 'app.log', {
    'latency.probe': { type: 'file', fileName: 'probe.log' },
  });
  return withService(
    runCommand(folder, config),
    (service) => measureLatency(service, { ...probe, nextLine: input.nextLine }),
    signal,
  );
}

async function measure(trial: Trial, size: number, folder: string, signal: AbortSignal): Promise<Result> {
  const input = await trial.input();
  const command = runCommand(folder, configOf(trial, input, 'app.log'), '--once', '--quiet');
  const bytes = writeLog(join(folder, 'app.log'), size, input.nextLine);
  const timing = await timed(command, { signal });
  return {
    name: trial.name,
    input: input.isSampled ? 'sampled' : 'generated',
    bytes,
    bytesPerSecond: Math.round(bytes / timing.seconds),
    ...timing,
    latency: trial.isOnArrival ? await latencyOf(trial, input, join(folder, 'latency'), signal) : undefined,
  };
}

function describe({
  name,
  input,
  bytes,
  bytesPerSecond,
  seconds,
  cpuSeconds,
  peakBytes,
  latency,
}: Result): string {
  const lines = input === 'sampled' ? 'your own lines' : 'made-up lines';
  const speed = `${(bytesPerSecond / 1024 ** 2).toFixed(0)} MB/s`;
  const rows = [
    `${name}: ${speed} (${formatSize(bytes)} of ${lines} in ${seconds.toFixed(2)} s, start-up included)`,
  ];
  if (cpuSeconds !== undefined && peakBytes !== undefined) {
    rows.push(`${cpuSeconds.toFixed(2)} s of CPU, ${formatSize(peakBytes)} of memory at most`);
  }
  if (latency) {
    const [p50, p99] = [latency.p50Ms.toFixed(2), latency.p99Ms.toFixed(2)];
    rows.push(`latency at ${LINES_PER_SECOND} lines/s: ${p50} ms at p50, ${p99} ms at p99`);
  }
  return rows.join('\n  ');
}

function sizeFrom(text: string): number {
  try {
    const bytes = parseSize(text);
    if (bytes < 1024 ** 2) throw new Error(`"${text}" is too little to time: give at least 1MB`);
    return bytes;
  } catch (error) {
    throw new UsageError(`--size: ${describeError(error)}`);
  }
}

/** Measures this machine, or each forwarder of a configuration. It writes only to a temporary folder. */
export async function bench(options: { config?: string; size: string; json?: boolean }): Promise<number> {
  const size = sizeFrom(options.size);
  const trials = options.config === undefined ? machineTrials() : await configuredTrials(options.config);
  if (trials.length === 0) throw new UsageError(`${options.config} has no enabled forwarder to measure`);

  const interruption = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interruption.abort());
  const scratch = mkdtempSync(join(tmpdir(), 'skidway-bench-'));
  if (!options.json) console.error(`Measuring in ${scratch}. Set TMPDIR to measure another disk.`);
  const results: Result[] = [];
  try {
    for (const trial of trials) {
      const folder = join(scratch, trial.name);
      const result = await measure(trial, size, folder, interruption.signal);
      rmSync(folder, { recursive: true });
      results.push(result);
      if (!options.json) console.log(describe(result));
    }
  } catch (error) {
    if (!interruption.signal.aborted) throw error;
    console.error('Interrupted.');
    return 1;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  if (options.json) console.log(JSON.stringify({ results }, undefined, 2));
  return 0;
}
