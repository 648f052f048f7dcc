import { describe, expect, test } from 'vitest';
import { launch, skidway, startService } from '../support/command.ts';
import { runOnce } from '../support/engine.ts';
import { lines, rolling, simpleConfig, until, Workspace } from '../support/workspace.ts';

async function forwarded(config, text) {
  const space = new Workspace();
  space.configure(config);
  space.write('logs/app.log', text);
  await runOnce(space, config);
  return { space, tail: async (...args) => (await skidway(space, ['tail', ...args])).stdout };
}

describe.for(
  Object.entries({
    'gzipped archives': rolling(200, '.gz'),
    'zipped archives, newest first': {
      filePattern: 'out/app-%i.log.zip',
      sizeTrigger: 200,
      fileIndex: 'min',
      maxFiles: 99,
    },
    'files written straight to the pattern': { ...rolling(200, '.gz'), fileName: undefined },
  }),
)('over %s', ([, appender]) => {
  test('prints the last lines, or all, in order', async () => {
    const { tail } = await forwarded(simpleConfig({ appender }), lines('a', 1, 300));
    expect(
      await Promise.all([
        tail(),
        tail('archive', '-n', '75'),
        tail('-n', '0'),
        tail('archive/main', '--all'),
      ]),
    ).toEqual([lines('a', 291, 300), lines('a', 226, 300), '', lines('a', 1, 300)]);
  });

  test('-f misses nothing, however fast the rolls come, nor across a crash', async () => {
    const { space } = await forwarded(simpleConfig({ appender }), lines('a', 1, 50));
    const tail = launch(space, ['tail', '-f', '-n', '2']);
    await until(() => expect(tail.stdout).toBe(lines('a', 49, 50)));
    for (const [from, to] of [
      [51, 400],
      [401, 700],
    ]) {
      const service = await startService(space);
      space.append('logs/app.log', lines('a', from, to));
      await until(() => expect(tail.stdout).toBe(lines('a', 49, to)));
      await service.kill('SIGKILL');
    }
  });
});

test.for(['b\n', 'a line that is longer than the first\n'])(
  '-f prints all of %j after append: false has emptied the file',
  async (line) => {
    const config = simpleConfig({ appender: { append: false } });
    const { space } = await forwarded(config, 'the first run\n');
    const tail = launch(space, ['tail', '-f']);
    await until(() => expect(tail.stdout).toBe('the first run\n'));
    space.append('logs/app.log', line);
    await runOnce(space, config);
    await until(() => expect(tail.stdout).toBe(`the first run\n${line}`));
  },
);

test('--route takes the value as the records have it', async () => {
  const appender = {
    flow: 'pairs',
    fileName: 'out/%X{host}.log',
    filePattern: 'out/%X{host}-%i.log.gz',
    sizeTrigger: 1,
  };
  const config = simpleConfig({ appender, flows: { pairs: [{ parse: 'logfmt' }] } });
  const { tail } = await forwarded(config, 'host=web n=1\nhost=web-1 n=2\nhost=web n=3\nhost=web-1 n=4\n');
  expect(await Promise.all([tail('--route', 'web'), tail('--route', 'web-1')])).toEqual([
    'host=web n=1\nhost=web n=3\n',
    'host=web-1 n=2\nhost=web-1 n=4\n',
  ]);
});

test.for([
  [['archive'], 'Name one appender: archive/main, archive/second.'],
  [['nothing'], 'There are: archive/main, archive/second.'],
  [['archive/main', '--route', 'web'], 'archive/main has no routes.'],
  [['archive/main', '-n', 'few'], 'Write a whole number.'],
])('%j is refused', async ([args, reason]) => {
  const [space, config] = [new Workspace(), simpleConfig()];
  Object.assign(config.forwarders.archive.appenders, {
    second: { type: 'file', fileName: 'out/second.log' },
  });
  space.configure(config);
  expect(await skidway(space, ['tail', args].flat())).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(reason),
  });
});
