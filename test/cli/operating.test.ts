import { statSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { skidway, startService, statusOf } from '../support/command.ts';
import { runOnce, startEngine } from '../support/engine.ts';
import { rolling, simpleConfig, until, Workspace } from '../support/workspace.ts';

async function forwarded(config = simpleConfig(), text = 'a\nb\n') {
  const space = new Workspace();
  space.configure(config);
  space.write('logs/app.log', text);
  await runOnce(space, config);
  return space;
}

describe('status', () => {
  test('of a stopped service gives the lag of each file and the last roll, and changes nothing', async () => {
    const space = await forwarded(simpleConfig({ appender: rolling(1) }));
    space.append('logs/app.log', 'c\n');
    space.write('logs/new.log', 'new\n');
    const state = space.files('.skidway');
    const { running, sources, appenders } = await statusOf(space);
    expect({ running, sources }).toMatchObject({
      running: false,
      sources: [{ name: 'app', errors: [], bytesLost: 0 }],
    });
    expect(appenders).toMatchObject([{ name: 'archive/main', errors: [], lagBytes: 6 }]);
    expect(Object.fromEntries(appenders[0].lag.map(({ name, bytes }) => [name, bytes]))).toEqual({
      [space.path('logs/app.log')]: 2,
      [space.path('logs/new.log')]: 4,
    });
    expect(Date.parse(appenders[0].lastRollAt)).toBeCloseTo(Date.now(), -5);
    expect((await skidway(space, ['status'])).stdout).toMatch(
      /^Not running[^]*main: ok, 6 B behind, last rolled at/,
    );
    expect(space.files('.skidway')).toEqual(state);
  });

  test.for(['.skidway', `${'long/'.repeat(30)}state`])(
    'asks a running service through a private socket (%#)',
    async (stateDir) => {
      const space = await forwarded(simpleConfig({ stateDir }));
      const service = await startService(space);
      expect(await statusOf(space)).toMatchObject({
        running: true,
        pid: service.child.pid,
        appenders: [{ lagBytes: 0 }],
      });
      expect(statSync(space.path(`${stateDir}/control.sock`)).mode & 0o777).toBe(0o600);
      await service.kill('SIGKILL');
      expect(await statusOf(space)).toMatchObject({ running: false, appenders: [{ lagBytes: 0 }] });
    },
  );

  test('counts what was lost for an appender that opens only later', async () => {
    const space = await forwarded();
    space.rename('out', 'kept');
    space.write('out', 'in the way');
    space.append('logs/app.log', 'never sent\n');
    await runOnce(space, simpleConfig());
    space.remove('logs/app.log');
    const { engine, messages } = await startEngine(space, simpleConfig());
    await until(() => expect(messages('source-vanished')).toHaveLength(1));
    space.remove('out');
    await until(() => expect(engine.status().sources[0].bytesLost).toBe(11));
  });

  test('remembers lost bytes and errors after a stop', async () => {
    const space = await forwarded();
    space.rename('out', 'kept');
    space.write('out', 'in the way');
    space.append('logs/app.log', 'never sent\n');
    await runOnce(space, simpleConfig());
    expect((await statusOf(space)).appenders).toMatchObject([
      { errors: [expect.stringContaining('/out')], lagBytes: 11 },
    ]);

    space.remove('logs/app.log');
    space.remove('out');
    await runOnce(space, simpleConfig());
    expect(await statusOf(space)).toMatchObject({
      sources: [{ bytesLost: 11 }],
      appenders: [{ errors: [] }],
    });
  });
});

describe.for(['', '.gz', '.zip', '.zst'])('verify, of .log%s archives', (suffix) => {
  const verdicts = async (space) => {
    const { code, stdout } = await skidway(space, ['verify', '--json']);
    const results = JSON.parse(stdout).archives.map(({ path, result }) => [
      /\d+(?=\.log)/.exec(path)[0],
      result,
    ]);
    return { code, ...Object.fromEntries(results) };
  };

  test('follows renumbering, and finds what is cut, swapped or gone', async () => {
    const config = simpleConfig({
      appender: { filePattern: `out/app-%i.log${suffix}`, sizeTrigger: 1, maxFiles: 4 },
    });
    const space = await forwarded(config, 'a\nb\nc\nd\ne\n');
    const archive = (index) => `out/app-${index}.log${suffix}`;
    space.append('logs/app.log', 'f\ng\n');
    await runOnce(space, config);
    expect(await verdicts(space)).toEqual({ code: 0, 1: 'ok', 2: 'ok', 3: 'ok', 4: 'ok' });

    space.truncate(archive(1), Math.floor(statSync(space.path(archive(1))).size / 2));
    space.copy(archive(4), archive(2));
    space.remove(archive(3));
    expect(await verdicts(space)).toEqual({ code: 1, 1: 'damaged', 2: 'damaged', 3: 'missing', 4: 'ok' });
  });
});

test("verify tells somebody else's archive from a damaged one", async () => {
  const space = await forwarded(simpleConfig({ appender: rolling(1, '.gz') }));
  space.write('out/app-7.log.gz', gzipSync('theirs\n'));
  expect(await skidway(space, ['verify', 'archive'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('1 ok, 0 damaged, 0 missing, 1 inserted,'),
  });
});

describe('replay', () => {
  function twoOfEach() {
    const config = simpleConfig();
    Object.assign(config.forwarders.archive.appenders, {
      second: { type: 'file', fileName: 'out/second.log' },
    });
    return config;
  }

  test.for(['stopped', 'running'])('sends one file to one appender again, once, while %s', async (state) => {
    const space = await forwarded(twoOfEach(), 'a\n');
    space.write('logs/other.log', 'b\n');
    await runOnce(space, twoOfEach());
    const service = state === 'running' ? await startService(space) : undefined;
    expect((await skidway(space, ['replay', 'logs/app.log', '--to', 'archive/main'])).code).toBe(0);
    await until(() => expect(space.output()).toBe('a\nb\na\n'));
    await service?.kill('SIGKILL');
    await runOnce(space, twoOfEach());
    expect(space.files()).toEqual({ 'app.log': 'a\nb\na\n', 'second.log': 'a\nb\n' });
  });

  test('sends a source to all its appenders', async () => {
    const space = await forwarded(twoOfEach());
    await skidway(space, ['replay', 'app']);
    expect(space.files()).toEqual({ 'app.log': 'a\nb\na\nb\n', 'second.log': 'a\nb\na\nb\n' });
  });

  test('does not empty the output of a stopped service under append: false', async () => {
    const space = await forwarded(simpleConfig({ appender: { append: false } }));
    await skidway(space, ['replay', 'app']);
    expect(space.output()).toBe('a\nb\na\nb\n');
  });

  test.for([
    ['nothing', 'neither a file nor a source'],
    ['skidway.yaml', 'There is nothing to replay'],
  ])('of %s is refused', async ([what, reason]) => {
    const space = await forwarded();
    expect(await skidway(space, ['replay', what])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(reason),
    });
    expect(space.output()).toBe('a\nb\n');
  });
});
