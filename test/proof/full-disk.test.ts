// F20 on a real file system. The service runs in a mount namespace of its own, where `disk` is a small tmpfs.
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventsOf, launch, skidway, startService } from '../support/command.ts';
import { lines, simpleConfig, until, Workspace } from '../support/workspace.ts';

const ON_SMALL_DISK = [
  'unshare',
  '-rm',
  'sh',
  '-c',
  'mount -t tmpfs -o size=2m tmpfs disk && exec "$@"',
  'sh',
];

test.for([
  ['the output', '.skidway'],
  ['the output and the state', 'disk/state'],
])('when the disk of %s fills, work pauses and then resumes unaided', async ([, stateDir], context) => {
  const space = new Workspace();
  mkdirSync(space.path('disk'));
  if (spawnSync(ON_SMALL_DISK[0], [...ON_SMALL_DISK.slice(1), 'true'], { cwd: space.root }).status !== 0)
    context.skip('this user may not mount a tmpfs: `unshare -rm` is refused');

  const appender = {
    fileName: 'disk/app.log',
    filePattern: 'disk/app-%i.log.gz',
    sizeTrigger: '200KB',
    maxFiles: 4,
  };
  space.configure(simpleConfig({ appender, stateDir }));
  const service = await startService(space, ['run'], ON_SMALL_DISK);
  // From out here, `out` is the service's view of its disk.
  const inside = `/proc/${service.child.pid}/root${space.root}`;
  symlinkSync(`${inside}/disk`, space.path('out'));
  const archives = () => space.names().filter((name) => name.endsWith('.gz'));
  const errors = async () => {
    const { stdout } = await skidway(space, ['status', '--json', '--state-dir', `${inside}/${stateDir}`]);
    return JSON.parse(stdout).appenders[0].errors;
  };

  space.write('logs/app.log', lines('a', 1, 30_000));
  await until(() => expect(eventsOf(service, 'archived')).toHaveLength(2));
  await until(() => expect(space.names().filter((name) => name.endsWith('-rolled'))).toEqual([]));
  const before = space.output();
  expect(() => space.write('out/ballast', Buffer.alloc(2 * 1024 ** 2))).toThrow('ENOSPC');

  space.append('logs/app.log', lines('a', 30_001, 60_000));
  await until(async () => expect((await errors()).join()).toMatch(/ENOSPC|minFreeSpace/));
  expect(archives()).toEqual(['app-1.log.gz', 'app-2.log.gz']);
  expect(space.output().startsWith(before)).toBe(true);

  space.remove('out/ballast');
  await until(() => expect(space.output() === lines('a', 1, 60_000)).toBe(true));
  await until(async () => expect(await errors()).toEqual([]));
  expect(archives()).toHaveLength(4);
  expect(service.stderr).not.toMatch(/possible-repeats|tail-cut|bytes-lost/);
  expect(await service.kill()).toBe(0);
});

test.for([
  ['with a limit, it drains', { maxTotalSize: '500KB' }, 0],
  ['with none, the run fails every time', {}, 1],
  ['with no minFreeSpace either, likewise', { minFreeSpace: 0 }, 1],
] as const)('a backlog many times the size of the disk: %s', async ([, limits, code], context) => {
  const space = new Workspace();
  mkdirSync(space.path('disk'));
  if (spawnSync(ON_SMALL_DISK[0], [...ON_SMALL_DISK.slice(1), 'true'], { cwd: space.root }).status !== 0)
    context.skip('this user may not mount a tmpfs: `unshare -rm` is refused');
  const appender = {
    fileName: 'disk/app.log',
    filePattern: 'disk/app-%i.log.gz',
    sizeTrigger: '1MB',
    ...limits,
  };
  space.configure(simpleConfig({ appender }));
  space.write('logs/app.log', randomBytes(20_000_000).toString('base64').replaceAll(/.{99}/g, '$&\n'));
  const run = launch(
    space,
    ['run', '--once'],
    ON_SMALL_DISK.map((word) => word.replace('2m', '12m')),
  );
  expect(await run.exited, run.stderr).toBe(code);
});
