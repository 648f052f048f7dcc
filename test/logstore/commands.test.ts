import { expect, test } from 'vitest';
import { Refused } from '../support/cloud.ts';
import { launch, skidway, startService, statusOf } from '../support/command.ts';
import { rolling, until } from '../support/workspace.ts';
import { range, setUp } from './support.ts';

test(
  'every log reaches the files once and in the order of its key, through kills, splits and merges',
  { timeout: 180_000 },
  async () => {
    const { space, sls, configWith } = await setUp();
    space.configure(configWith({ appender: { layout: '%X{key} %X{n} %m%n', ...rolling('200KB') } }));
    const KEYS = ['a', 'b', 'c', 'd'];
    const changes = [() => sls.split(0), () => sls.split(1), () => sls.merge(3), () => sls.merge(2)];
    let written = 0;
    for (const round of range(0, 8)) {
      for (const end = written + 1500; written < end; written += 25)
        for (const key of KEYS)
          sls.put(
            range(written, written + 25).map((n) => ({ key, n: String(n) })),
            { hashKey: key },
          );
      changes[(round - 1) / 2]?.();
      // A range that is read again then comes in other pieces.
      sls.mostGroups = 1 + (round % 3) * 2;
      const run = launch(space, ['run']);
      let pulls = 5 + round * 3;
      const killAtLast = (answer) => (
        --pulls === 0 && setTimeout(() => run.child.kill('SIGKILL'), round % 4),
        answer
      );
      const mend = sls.spoil(/type=log/, killAtLast, Infinity);
      await run.exited;
      mend();
      expect(run.stderr).not.toMatch(/possible-repeats|"gap"/);
    }
    expect((await skidway(space, ['run', '--once'])).code).toBe(0);
    const lines = space.output().split('\n').slice(0, -1);
    for (const key of KEYS)
      expect(lines.filter((line) => line.startsWith(key)).map((line) => Number(line.split(' ')[1]))).toEqual(
        range(0, written),
      );
    expect(lines).toHaveLength(KEYS.length * written);
  },
);

test('check uses no network, and with --connect tries the account and the Logstore', async () => {
  const { space, sls, configWith } = await setUp();
  sls.split(0);
  space.configure(configWith());
  expect((await skidway(space, ['check'])).stdout).toContain(
    'It reads the Logstore app of the project shop from its beginning',
  );
  expect(sls.calls).toEqual([]);
  const { stdout, code } = await skidway(space, ['check', '--connect']);
  expect(stdout).toMatch(/Logstores in the project shop: 1[^]*Shards: 3 writable, 1 read-only/);
  expect(code).toBe(0);

  sls.spoil(
    /^GET \/logstores$/,
    new Refused(401, 'Unauthorized', 'denied by sts or ram, action: log:ListLogStores'),
  );
  expect((await skidway(space, ['check', '--connect'])).code).toBe(0);
});

test.for([
  [{ account: { accessKeySecret: 'wr0ng' } }, 'Check accessKeySecret'],
  [{ account: { project: 'other' } }, 'Check project'],
  [{ source: { logstore: 'other' } }, 'Check logstore'],
])('with %o, each command fails, says what to do and shows no secret', async ([changes, advice]) => {
  const { space, sls, configWith } = await setUp();
  sls.keys.token = 't0ken';
  space.configure(configWith(changes));
  for (const args of [['check', '--connect'], ['preview'], ['run', '--once']]) {
    const { code, stdout, stderr } = await skidway(space, args);
    expect(code).toBe(1);
    expect(stdout + stderr).toContain(advice);
    expect(stdout + stderr).not.toMatch(/wr0ng|t0ken|s3cret/);
  }
});

test('preview samples from a time, and saves nothing', async () => {
  const { space, configWith, put } = await setUp({ shards: 1 });
  put(3, { arrivalMs: Date.now() - 7_200_000 });
  put(3);
  space.configure(configWith({ source: { startAt: 'end' } }));
  const outputs = async (...flags) =>
    JSON.parse((await skidway(space, ['preview', '--json', '-n', '2', ...flags])).stdout)[0].records.map(
      ({ output }) => output,
    );
  expect(await outputs()).toEqual(['0\n', '1\n']);
  expect(await outputs('--from', '1h')).toEqual(['3\n', '4\n']);
  expect(space.names('.')).toEqual(['skidway.yaml']);
});

test('status shows lag while stopped, and shards while running', async () => {
  const { space, sls, configWith, numbers } = await setUp({ shards: 1, cursors: 'counting' });
  for (const n of range(0, 100)) sls.put([{ n: String(n), text: 'x'.repeat(1000) }]);
  sls.split(0);
  space.configure(configWith());
  expect((await statusOf(space)).appenders[0].lagBytes / 102_000).toBeCloseTo(1, 1);
  const run = await startService(space);
  await until(() => expect(numbers()).toHaveLength(100));
  const { sources, appenders } = await statusOf(space);
  expect(sources[0].details.shards).toMatchObject([
    { shard: 0, state: 'read-only' },
    { shard: 1, follows: '0' },
    { shard: 2, follows: '0' },
  ]);
  expect(appenders[0].lagBytes).toBe(0);
  expect(await run.kill()).toBe(0);
});
