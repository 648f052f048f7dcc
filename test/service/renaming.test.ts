import { expect, test } from 'vitest';
import { reload, skidway, startService } from '../support/command.ts';
import { runOnce } from '../support/engine.ts';
import { until, Workspace } from '../support/workspace.ts';

const file = (name) => ({ type: 'file', fileName: `out/${name}` });
const named = (
  { source = 'app', forwarder = 'archive', appender = 'main' },
  appenders = { [appender]: file('app.log') },
) => ({
  sources: { [source]: { type: 'file', paths: ['logs/*.log'] } },
  forwarders: { [forwarder]: { sources: [source], appenders } },
});

test.for([
  { source: 'new' },
  { forwarder: 'new' },
  { appender: 'new' },
  { source: 'x', forwarder: 'y', appender: 'z' },
])('renaming %o sends nothing again, on a reload or at a start', async (names) => {
  const space = new Workspace();
  space.configure(named({}));
  space.write('logs/app.log', 'a\n');
  const service = await startService(space);
  await until(() => expect(space.output()).toBe('a\n'));
  space.configure(named(names));
  await reload(service);
  await service.logged('carries on where');
  space.append('logs/app.log', 'b\n');
  await until(() => expect(space.output()).toContain('b\n'));
  await service.kill('SIGKILL');

  space.configure(named({}));
  space.append('logs/app.log', 'c\n');
  await skidway(space, ['run', '--once']);
  expect(space.output()).toBe('a\nb\nc\n');
});

/** Each set of appenders gets one run, with one new line. */
async function filesAfter(...runs) {
  const space = new Workspace();
  for (const [index, appenders] of runs.entries()) {
    space.append('logs/app.log', `${index + 1}\n`);
    await runOnce(space, named({}, appenders));
  }
  return space.files();
}

test('two appenders that swap names each keep their own place', async () => {
  expect(
    await filesAfter({ a: file('x'), b: file('y') }, { a: file('x') }, { b: file('x'), a: file('y') }),
  ).toEqual({
    x: '1\n2\n3\n',
    y: '1\n2\n3\n',
  });
});

test('an appender that is given a new file carries on there', async () => {
  expect(await filesAfter({ a: file('x') }, { a: file('y') })).toEqual({ x: '1\n', y: '2\n' });
});

test('an appender that is new gets everything, and one that was disabled gets what it missed', async () => {
  const runs = [{ a: file('x') }, { a: { ...file('x'), enabled: false }, b: file('y') }, { a: file('x') }];
  expect(await filesAfter(...runs)).toEqual({ x: '1\n2\n3\n', y: '1\n2\n' });
});
