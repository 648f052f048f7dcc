// Runs the built command as users do.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { builtFile } from '../../src/platform/built.ts';
import { until } from './workspace.ts';

/** `wrapper` is a command line that runs ours, such as a shell that first sets a limit. */
export function launch(space, args, wrapper = []) {
  const [program, ...rest] = [...wrapper, process.execPath, builtFile('skidway.cjs'), ...args];
  const child = spawn(program, rest, { cwd: space.root });
  const run = {
    child,
    stdout: '',
    stderr: '',
    exited: once(child, 'close').then(([code]) => code),
    kill: (signal = 'SIGTERM') => (child.kill(signal), run.exited),
    logged: (text) =>
      until(() => {
        if (!run.stderr.includes(text)) throw new Error(`"${text}" is not in: ${run.stderr}`);
      }),
  };
  child.stdin.on('error', () => {});
  child.stdout.setEncoding('utf8').on('data', (text) => (run.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (run.stderr += text));
  space.cleanUps.push(() => run.kill('SIGKILL'));
  return run;
}

export async function skidway(space, args, input = '') {
  const run = launch(space, args);
  run.child.stdin.end(input);
  const code = await run.exited;
  return { code, stdout: run.stdout, stderr: run.stderr };
}

export async function startService(space, args = ['run'], wrapper = []) {
  const run = launch(space, args, wrapper);
  await run.logged('Started');
  return run;
}

export const statusOf = async (space) => JSON.parse((await skidway(space, ['status', '--json'])).stdout);

/** What a run has logged under one event name. */
export const eventsOf = (run, name) =>
  run.stderr
    .split('\n')
    .filter((line) => line.includes(`"event":"${name}"`))
    .map((line) => JSON.parse(line));

/** Sends SIGHUP and waits for the outcome, which it returns as logged. */
export async function reload(run) {
  const outcomes = () => run.stderr.match(/^.*"event":"reload.*\n/gm) ?? [];
  const before = outcomes().length;
  run.child.kill('SIGHUP');
  await until(() => {
    if (outcomes().length === before) throw new Error(`No reload is in: ${run.stderr}`);
  });
  return JSON.parse(outcomes()[before]);
}
