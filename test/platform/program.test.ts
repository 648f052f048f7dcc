import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { runProgram } from '../../src/platform/program.ts';
import { until, Workspace } from '../support/workspace.ts';

const shell = (script, launch = {}) =>
  runProgram(['sh', '-c', script], { cwd: tmpdir(), timeoutMs: 30_000, ...launch });

test('a program gets its input and environment, and its last words are kept', async () => {
  const exit = await shell('cat >&2; echo "$WORD" >&2; exit 3', { input: 'in ', env: { WORD: '$(id)' } });
  expect(exit).toEqual({ code: 3, description: 'sh exited with 3: in $(id)' });
});

test('a program need not read its input', async () => {
  expect((await shell('exit 0', { input: Buffer.alloc(1 << 22) })).code).toBe(0);
});

test('a stop ends the program and its children', async () => {
  const space = new Workspace();
  const stop = new AbortController();
  const exit = shell('sleep 100 & echo $! > pid; wait', { cwd: space.root, signal: stop.signal });
  await until(() => expect(space.read('pid')).toMatch(/\d\n/));
  stop.abort();
  expect(await exit).toEqual({ code: undefined, description: 'sh was stopped' });
  const stateOfChild = () => spawnSync('ps', ['-o', 'state=', space.read('pid').trim()]).stdout.toString();
  await until(() => expect(stateOfChild()).toMatch(/^(Z\n)?$/));
});

test('a timeout is named', async () => {
  expect((await shell('sleep 100', { timeoutMs: 20 })).description).toBe('sh took longer than 20ms');
});

test('a missing program is an error that leaves its arguments out', async () => {
  const error = await runProgram(['./none', 'secret'], { cwd: tmpdir(), timeoutMs: 1000 }).catch((e) => e);
  expect(`${error.message}: ${error.cause.message}`).toBe('Cannot run ./none: spawn ./none ENOENT');
});
