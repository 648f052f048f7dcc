import { expect, test } from 'vitest';
import { skidway } from '../support/command.ts';
import { Workspace } from '../support/workspace.ts';

test('standard input is kept for an appender that is switched off', async () => {
  const space = new Workspace();
  const file = (name, enabled) => ({ type: 'file', fileName: `out/${name}.log`, enabled });
  const run = async (enabled, input) => {
    const appenders = { main: file('main', true), paused: file('paused', enabled) };
    space.configure({
      sources: { app: { type: 'stdin' } },
      forwarders: { all: { sources: ['app'], appenders } },
    });
    expect((await skidway(space, ['run'], input)).code).toBe(0);
  };
  await run(true, 'one\n');
  await run(false, 'two\n');
  await run(true, 'three\n');
  expect(space.files()).toEqual({ 'main.log': 'one\ntwo\nthree\n', 'paused.log': 'one\ntwo\nthree\n' });
});
