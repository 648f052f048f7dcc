// What another process costs. The figures come from /proc, so they are undefined outside Linux.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;
const SAMPLE_MS = 25;

export interface Timing {
  readonly seconds: number;
  readonly cpuSeconds: number | undefined;
  readonly peakBytes: number | undefined;
}

export interface Started {
  readonly child: ChildProcess;
  /** Rejects, with the end of what the process said, unless it exits with 0. */
  readonly exited: Promise<void>;
}

function readProc(pid: number, name: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    return undefined;
  }
}

/** A count from a table such as `status` or `io`, in bytes. */
export function procBytes(pid: number, table: string, key: string): number | undefined {
  const [, count, unit] =
    new RegExp(String.raw`^${key}:\s*(\d+)( kB)?`, 'm').exec(readProc(pid, table) ?? '') ?? [];
  return count === undefined ? undefined : Number(count) * (unit ? 1024 : 1);
}

/** User and system time of a process itself, or of its children that have ended. */
export function cpuSecondsOf(pid: number, whose: 'own' | 'children'): number | undefined {
  const fields = readProc(pid, 'stat')?.split(') ').at(-1)?.split(' ');
  const first = whose === 'own' ? 11 : 13;
  return fields && (Number(fields[first]) + Number(fields[first + 1])) / TICKS_PER_SECOND;
}

export function start(command: readonly string[], signal?: AbortSignal): Started {
  const [program = '', ...args] = command;
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'] });
  const kill = (): boolean => child.kill('SIGKILL');
  if (signal?.aborted) kill();
  signal?.addEventListener('abort', kill);
  let said = '';
  child.stdout.resume();
  child.stderr.setEncoding('utf8').on('data', (text: string) => (said = (said + text).slice(-4000)));
  const exited = once(child, 'close').then(() => {
    signal?.removeEventListener('abort', kill);
    if (child.exitCode === 0) return;
    throw new Error(
      `${command.join(' ')} ended with ${child.exitCode ?? child.signalCode}\n${said.trimEnd()}`,
    );
  });
  // The caller may be busy with the process when it fails.
  exited.catch(() => {});
  return { child, exited };
}

/** Runs a command to its end. No other child of this process may end meanwhile, or its time would be counted. */
export async function timed(
  command: readonly string[],
  options: { signal?: AbortSignal; onSample?: (pid: number) => void } = {},
): Promise<Timing> {
  const cpuBefore = cpuSecondsOf(process.pid, 'children');
  const startMs = performance.now();
  const { child, exited } = start(command, options.signal);
  let peakBytes: number | undefined;
  const sampler = setInterval(() => {
    if (child.pid === undefined) return;
    peakBytes = procBytes(child.pid, 'status', 'VmHWM') ?? peakBytes;
    options.onSample?.(child.pid);
  }, SAMPLE_MS);
  await exited.finally(() => clearInterval(sampler));
  const seconds = (performance.now() - startMs) / 1000;
  const cpuAfter = cpuSecondsOf(process.pid, 'children');
  const cpuSeconds = cpuBefore === undefined || cpuAfter === undefined ? undefined : cpuAfter - cpuBefore;
  return { seconds, cpuSeconds, peakBytes };
}
