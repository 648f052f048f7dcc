import { statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { launch, skidway, startService } from '../support/command.ts';
import { lines, rolling, simpleConfig, until, Workspace } from '../support/workspace.ts';

function configured(config = simpleConfig(), text = 'a\nb\n') {
  const space = new Workspace();
  space.configure(config);
  space.write('logs/app.log', text);
  return space;
}

describe('run', () => {
  test.for(['SIGTERM', 'SIGINT'])(
    '%s forwards what the sources hold, finishes the archives and exits 0',
    async (signal) => {
      const space = configured(
        simpleConfig({ appender: rolling('500KB', '.gz'), forwarder: { schedule: '1h' } }),
        '',
      );
      const service = await startService(space);
      space.write('logs/new.log', lines('a', 1, 100_000));
      expect(await service.kill(signal)).toBe(0);
      expect(space.names()).toEqual(['app-1.log.gz', 'app-2.log.gz', 'app.log']);
      expect(space.output() === lines('a', 1, 100_000)).toBe(true);
    },
  );

  test('logs JSON to standard error and to a private state folder, and nothing to standard output', async () => {
    const space = configured(simpleConfig({ appender: rolling(1, '.gz') }));
    const service = await startService(space);
    await service.logged('Archived');
    await service.kill();
    const logged = service.stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(logged.map(({ event }) => event).sort()).toEqual(['archived', 'started', 'stopped']);
    expect(logged).toContainEqual(
      expect.objectContaining({
        level: 'info',
        component: 'archive/main',
        pid: service.child.pid,
        time: expect.any(String),
      }),
    );
    expect(space.read('.skidway/log/skidway.log')).toBe(service.stderr);
    expect(statSync(space.path('.skidway')).mode & 0o777).toBe(0o700);
    expect(service.stdout).toBe('');
  });

  test("relative paths start at the configuration's folder, and --state-dir at the current one", async () => {
    const space = new Workspace();
    space.write('site/my.yaml', JSON.stringify(simpleConfig()));
    space.write('site/logs/app.log', 'a\n');
    await skidway(space, ['run', '--once', '-c', 'site/my.yaml', '--state-dir', 'state']);
    expect(space.names('site')).toEqual(['logs/app.log', 'my.yaml', 'out/app.log']);
    expect(space.read('site/out/app.log')).toBe('a\n');
    expect(space.exists('state/registry')).toBe(true);
  });
});

describe('run --once', () => {
  test('ends with a summary', async () => {
    const space = configured(simpleConfig({ appender: { ...rolling(1), layout: '> %m%n' } }));
    const { code, stdout, stderr } = await skidway(space, ['run', '--once']);
    expect(stderr).toMatch(/^Read 4 B and wrote 8 B in [\d.]+ s, with 1 roll\.\n$/);
    expect([code, stdout, space.output()]).toEqual([0, '', '> a\n> b\n']);
  });

  test('--quiet silences success', async () => {
    const space = configured();
    expect(await skidway(space, ['run', '--once', '--quiet'])).toEqual({ code: 0, stdout: '', stderr: '' });
    expect(space.output()).toBe('a\nb\n');
  });

  test('exits 1 if a part fails, says so even under --quiet, and still does the rest', async () => {
    const config = simpleConfig();
    Object.assign(config.forwarders.archive.appenders, { broken: { type: 'file', fileName: 'logs' } });
    const space = configured(config);
    const { code, stderr } = await skidway(space, ['run', '--once', '--quiet']);
    expect(stderr).toMatch(/logs is not a regular file[^]*Some parts failed/);
    expect([code, space.output()]).toEqual([1, 'a\nb\n']);
  });

  test.for([
    [['run', '--onse'], 'Did you mean --once?'],
    [['run', '--once', '--watch-config'], 'cannot be used with'],
    [['run', '--once', '-c', 'absent.yaml'], 'absent.yaml'],
    [['run', '--once'], 'fileName'],
    [['launch'], 'unknown command'],
  ])('exits 2 for %j with a wrong command line or configuration', async ([args, reason]) => {
    const space = configured(simpleConfig({ appender: { filename: 'x' } }));
    expect(await skidway(space, args)).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(reason),
    });
    expect(space.exists('.skidway')).toBe(false);
  });
});

describe('the stdout appender', () => {
  const toStdout = (more = {}) =>
    simpleConfig({ forwarder: { appenders: { main: { type: 'stdout', layout: '%c %m%n' } } }, ...more });

  test('prints each record once over several runs, more than a pipe holds', async () => {
    const space = configured(toStdout(), lines('a', 1, 50_000));
    const { stdout } = await skidway(space, ['run', '--once']);
    expect(stdout === lines('app a', 1, 50_000)).toBe(true);
    space.append('logs/app.log', 'b\n');
    expect((await skidway(space, ['run', '--once'])).stdout).toBe('app b\n');
  });

  test('keeps what a closed pipe did not take for the next run', async () => {
    const space = configured(toStdout());
    const run = launch(space, ['run', '--once']);
    run.child.stdout.destroy();
    await run.exited;
    expect(run.stderr).toContain('Cannot write to standard output');
    expect((await skidway(space, ['run', '--once'])).stdout).toBe('app a\napp b\n');
  });

  test('passes standard input through, and ends with it', async () => {
    const space = configured(toStdout({ sources: { app: { type: 'stdin' } } }));
    const service = await startService(space);
    service.child.stdin.write('a\r\n');
    await until(() => expect(service.stdout).toBe('app a\n'));
    service.child.stdin.end('no end');
    expect([await service.exited, service.stdout]).toEqual([0, 'app a\napp no end\n']);
  });
});

describe('check', () => {
  test('explains rolling, its clock and retention, and writes nothing', async () => {
    const appender = {
      filePattern: 'out/app-%d{yyyy-MM-dd-HH}-%i.log.gz',
      sizeTrigger: '10MiB',
      timeTrigger: 3,
      maxAge: '7d',
    };
    const space = configured(simpleConfig({ appender }));
    const { code, stdout } = await skidway(space, ['check']);
    expect(stdout).toContain(
      'It rolls once it is larger than 10 MB, and every 3 hours, going by the time at which records are forwarded.',
    );
    expect(stdout).toMatch(/Old archives are deleted 7 ?d(ays)? after their last write\./);
    expect([code, space.names('.')]).toEqual([0, ['logs/app.log', 'skidway.yaml']]);
  });

  test("says when the records' own clock applies", async () => {
    const appender = { flow: 'json', filePattern: 'out/app-%d.log', timeTrigger: 1, rollBy: 'record' };
    const space = configured(simpleConfig({ appender, flows: { json: [{ parse: 'json' }] } }));
    expect((await skidway(space, ['check'])).stdout).toContain(
      "every day, going by the records' own timestamps",
    );
  });

  test('foresees a refusal to start', async () => {
    const table = { type: 'table', warehouse: 'lake', database: 'logs', table: 'app', createTable: false };
    const space = configured(simpleConfig({ forwarder: { appenders: { main: table } } }));
    const { code, stdout } = await skidway(space, ['check', '--json']);
    expect(JSON.parse(stdout)).toMatchObject({
      ok: false,
      components: [
        { name: 'app' },
        { name: 'archive/main', refusal: expect.stringContaining('There is no table') },
      ],
    });
    expect(code).toBe(2);
  });
});
