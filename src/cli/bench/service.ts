import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isSea } from 'node:sea';
import { setTimeout as sleep } from 'node:timers/promises';
import { builtFile } from '../../platform/built.ts';
import { start } from './process-usage.ts';

const PATIENCE_MS = 60_000;

export interface Service {
  readonly pid: number;
  /** Waits for a condition. It throws if the service ends first, or after a minute. */
  until(what: string, condition: () => boolean): Promise<void>;
}

/** Saves a configuration in `folder`, where its state will also go, and returns the command that runs it. */
export function runCommand(folder: string, config: object, ...flags: string[]): string[] {
  const file = join(folder, 'skidway.yaml');
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, JSON.stringify(config, undefined, 2));
  // The packaged command is Node and the script in one.
  const script = isSea() ? [] : [builtFile('skidway.cjs')];
  return [process.execPath, ...script, 'run', ...flags, '-c', file];
}

/** Runs a service for as long as `use` takes. */
export async function withService<T>(
  command: readonly string[],
  use: (service: Service) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const { child, exited } = start(command, signal);
  async function until(what: string, condition: () => boolean): Promise<void> {
    const deadlineMs = performance.now() + PATIENCE_MS;
    while (!condition()) {
      if (child.exitCode !== null || child.signalCode !== null) await exited;
      if (performance.now() > deadlineMs) throw new Error(`Gave up waiting for ${what}`);
      await sleep(20);
    }
  }
  try {
    return await use({ pid: child.pid!, until });
  } finally {
    child.kill('SIGKILL');
    await exited.catch(() => {});
  }
}
