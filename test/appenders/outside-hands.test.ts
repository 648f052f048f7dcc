// What other people and programs do to the output.
import { lstatSync, mkdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { startEngine } from '../support/engine.ts';
import { rolling, until, Workspace } from '../support/workspace.ts';
import { clockAt, configWith, each, expectFilesSoon, forward } from './support.ts';

const MEDDLING = {
  deleted: [(space) => space.remove('out/app.log'), { 'app.log': 'b\n' }],
  'deleted with its folder': [(space) => space.remove('out'), { 'app.log': 'b\n' }],
  moved: [(space) => space.rename('out/app.log', 'out/moved'), { 'app.log': 'b\n', moved: 'a\n' }],
  truncated: [(space) => space.truncate('out/app.log'), { 'app.log': 'b\n' }],
  'appended to': [(space) => space.append('out/app.log', 'theirs\n'), { 'app.log': 'a\ntheirs\nb\n' }],
  'left with half a line': [(space) => space.append('out/app.log', 'half'), { 'app.log': 'a\nhalf\nb\n' }],
  'replaced by a file of the same length': [
    (space) => (space.write('other', 'x\n'), space.rename('other', 'out/app.log')),
    { 'app.log': 'x\nb\n' },
  ],
} as const;

describe.for(Object.entries(MEDDLING))('an output that is %s', ([, [meddle, files]]) => {
  test.for([true, false])(
    'while running is reported and written on (randomAccess: %s)',
    async (randomAccess) => {
      const space = new Workspace();
      space.write('logs/app.log', 'a\n');
      const run = await startEngine(space, configWith({ randomAccess }));
      await expectFilesSoon(space, { 'app.log': 'a\n' });
      meddle(space);
      space.append('logs/app.log', 'b\n');
      await expectFilesSoon(space, files);
      await run.stop();
      expect(run.warnings()).toEqual(['output-changed']);
    },
  );

  test('while stopped is written on, and nothing is sent again', async () => {
    const space = new Workspace();
    await forward(space, configWith({}), 'a\n');
    meddle(space);
    await forward(space, configWith({}), 'b\n');
    expect(space.files()).toEqual(files);
  });
});

test.for(['theirs\n', 'theirs'])(
  "a first start on somebody else's file %j appends on a line of its own",
  async (text) => {
    const space = new Workspace();
    space.write('out/app.log', text);
    const run = await forward(space, configWith({}), 'a\n');
    expect(space.output()).toBe('theirs\na\n');
    expect(run.warnings()).toEqual([]);
  },
);

test('a link as fileName stays a link through rolls', async () => {
  const space = new Workspace();
  mkdirSync(space.path('out'));
  mkdirSync(space.path('volume'));
  space.link('volume/real.log', 'out/app.log');
  await forward(space, configWith(rolling(1, '.gz')), each('ab'));
  await forward(space, configWith(rolling(1, '.gz')), each('c'));
  expect(lstatSync(space.path('out/app.log')).isSymbolicLink()).toBe(true);
  expect(space.files('volume')).toEqual({ 'real.log': 'c\n' });
  expect(space.output()).toBe(each('abc'));
});

test('archives that are taken away are not missed', async () => {
  const space = new Workspace();
  const config = configWith({ filePattern: 'out/app-%i.log.gz', sizeTrigger: 1, maxFiles: 3 });
  await forward(space, config, each('abcd'));
  space.remove('out/app-2.log.gz');
  const run = await forward(space, config, each('e'));
  expect(space.output()).toBe(each('acde'));
  expect(run.warnings()).toEqual([]);
});

test.for(['out', 'out/app.log/in-the-way'])(
  'with a file at %s, the appender waits and then resumes',
  async (obstacle) => {
    const space = new Workspace();
    space.write(obstacle, '');
    space.write('logs/app.log', 'a\n');
    const run = await startEngine(space, configWith({}));
    await until(() =>
      expect(run.engine.status().appenders[0].errors).toEqual([expect.stringContaining('/out')]),
    );
    space.remove('out');
    await expectFilesSoon(space, { 'app.log': 'a\n' });
    await until(() => expect(run.engine.status().appenders[0].errors).toEqual([]));
  },
);

test('an archive folder that cannot be made holds up no writing, and is caught up with', async () => {
  const space = new Workspace();
  space.write('out/2024', 'in the way');
  space.write('logs/app.log', each('abc'));
  const run = await startEngine(space, configWith({ ...rolling(1), filePattern: 'out/%d{yyyy}/%i.log.gz' }), {
    clock: clockAt('2024-05-14'),
  });
  await until(() =>
    expect(run.messages('failed')).toEqual([expect.stringContaining('Cannot make the archive')]),
  );
  expect(space.read('out/app.log')).toBe('c\n');
  space.remove('out/2024');
  await expectFilesSoon(space, { '2024/1.log.gz': 'a\n', '2024/2.log.gz': 'b\n', 'app.log': 'c\n' });
});
