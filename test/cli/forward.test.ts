import { expect, test } from 'vitest';
import { skidway, startService } from '../support/command.ts';
import { lines, until, Workspace } from '../support/workspace.ts';

const OUTPUT = ['--file-name', 'out/app.log'];
const ROLLING = [
  ...OUTPUT,
  '--file-pattern',
  'out/app-%i.log.gz',
  '--size-trigger',
  '1KB',
  '--file-index',
  'nomax',
];

test('follows files with no configuration, and keeps its state beside the output', async () => {
  const space = new Workspace();
  const args = [
    'forward',
    'logs/*.log',
    ...ROLLING,
    '--layout',
    '[%X{origin.file}] %m%n',
    '--exclude',
    'debug.*',
    '--exclude',
    'trace.*',
  ];
  space.write('logs/app.log', lines('a', 1, 200));
  space.write('logs/debug.log', 'unwanted\n');
  space.write('logs/trace.log', 'unwanted\n');
  const service = await startService(space, args);
  space.append('logs/app.log', lines('a', 201, 210));
  await until(() => expect(space.read('out/app.log')).toContain('a-210'));
  expect(await service.kill()).toBe(0);

  space.append('logs/app.log', lines('a', 211, 220));
  expect((await skidway(space, [...args, '--once'])).code).toBe(0);
  expect(space.output()).toBe(lines('[app.log] a', 1, 220));
  expect(space.exists('out/app-4.log.gz')).toBe(true);
  expect(space.exists('out/.app.log.skidway/registry')).toBe(true);
});

test('- reads standard input to its end, and each run adds its own', async () => {
  const space = new Workspace();
  expect((await skidway(space, ['forward', '-', ...ROLLING], `${lines('a', 1, 500)}no end`)).code).toBe(0);
  await skidway(space, ['forward', '-', ...ROLLING], lines('a', 1, 500));
  expect(space.output()).toBe(`${lines('a', 1, 500)}no end\n${lines('a', 1, 500)}`);
});

test('standard input in UTF-16 is named as such, also by a preview', async () => {
  const space = new Workspace();
  const input = Buffer.from('hello\r\n', 'utf16le');
  const { stderr } = await skidway(space, ['forward', '-', ...OUTPUT], input);
  expect(stderr).toContain('Standard input looks like utf-16le');
  await skidway(space, ['init']);
  const preview = await skidway(space, ['preview', '--input', '-'], input);
  expect(preview.stderr).toContain('stdin looks like utf-16le');
});

test('F18: what was read from standard input survives a kill, and is not joined to the next input', async () => {
  const space = new Workspace();
  const args = ['forward', '-', ...OUTPUT, '--state-dir', 'state'];
  const service = await startService(space, args);
  service.child.stdin.write('a\nunfinished');
  await until(() => expect(space.output()).toBe('a\n'));
  await service.kill('SIGKILL');
  await skidway(space, args, 'b\n');
  expect(space.output()).toBe('a\nunfinished\nb\n');
  expect(Object.values(space.files('state')).join('')).not.toContain('unfinished');
});

test('standard input that could not be written is kept for the next run', async () => {
  const space = new Workspace();
  const args = ['forward', '-', ...OUTPUT, '--state-dir', 'state'];
  space.write('out/app.log/in-the-way', '');
  const service = await startService(space, args);
  service.child.stdin.write('a\n');
  await until(() => expect(Object.values(space.files('state/sources'))).toContain('a\n'));
  await service.kill('SIGKILL');
  space.remove('out');
  await skidway(space, args, 'b\n');
  expect(space.output()).toBe('a\nb\n');
});

test('numbers and switches mean what they do in a configuration', async () => {
  const space = new Workspace();
  const flags = [
    '--size-trigger',
    '1',
    '--max-files',
    '2',
    '--file-index',
    'min',
    '--compression-level',
    '1',
    '--no-append',
  ];
  space.write('out/app.log', 'from before\n');
  await skidway(
    space,
    ['forward', '-', ...OUTPUT, '--file-pattern', 'out/app-%i.log.zip', ...flags],
    'a\nb\nc\nd\n',
  );
  expect(['app-2.log.zip', 'app-1.log.zip', 'app.log'].map((name) => space.read(`out/${name}`))).toEqual([
    'b\n',
    'c\n',
    'd\n',
  ]);
  expect(space.exists('out/app-3.log.zip')).toBe(false);
});

test.for([
  [['-'], '--file-name'],
  [['-', ...OUTPUT, '--size-trigger', '1MB'], '--size-trigger: this needs a --file-pattern'],
  [['-', ...OUTPUT, '--file-name', 'other.log'], "already has 'out/app.log'"],
  [['-', '--file-name', '--once'], 'Its value is missing'],
  [['-', '--file-name', '-'], 'stdout appender'],
  [['-', ...ROLLING, '--max-files', 'many'], '--max-files'],
  [['-', ...OUTPUT, '--start-at', 'end'], '--start-at is for files'],
])('%j is refused in the words of the command line', async ([args, flag]) => {
  const space = new Workspace();
  expect(await skidway(space, ['forward', args].flat())).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(flag),
  });
  expect(space.names('.')).toEqual([]);
});
