import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { skidway } from '../support/command.ts';
import { lines } from '../support/workspace.ts';
import { openMirror } from './support.ts';

test('a record says its node, and its name before rotation', async () => {
  const layout = '%X{origin.source} %X{origin.host} %X{origin.path} %X{origin.file} %m%n';
  const { space, syncAndForward } = await openMirror({ appender: { layout } });
  space.write('logs/shop/app.log.1.gz', gzipSync('old\n'));
  space.write('logs/shop/app.log', 'new\n');
  const origin = `mirrored web ${space.path('logs/shop/app.log')} app.log`;
  expect(await syncAndForward()).toBe(`${origin} old\n${origin} new\n`);
});

test('a last line with no end waits until the mirror has seen the source rest, or rotate', async () => {
  const { space, syncAndForward, forward, clock } = await openMirror({ task: { partialLineWait: '1h' } });
  space.write('logs/app.log', 'one\ntw');
  expect(await syncAndForward()).toBe('one\n');
  clock.shiftMs += 3_600_000;
  expect(await forward()).toBe('one\n');
  expect(await syncAndForward()).toBe('one\ntw\n');
  space.append('logs/app.log', '\r\nthree');
  space.rename('logs/app.log', 'logs/app.log.1');
  space.write('logs/app.log', 'four\n');
  expect(await syncAndForward()).toBe('one\ntw\nthree\nfour\n');
});

test('archives and other binary files are mirrored and never forwarded', async () => {
  const { space, syncAndForward, messages } = await openMirror();
  space.write('text', lines('inside', 1, 50));
  execFileSync('tar', ['-czf', space.path('logs/all.tar.gz'), '-C', space.root, 'text']);
  space.write('logs/a.zip', `PK\x03\x04${lines('zip', 1)}`);
  space.write(
    'logs/core',
    Buffer.concat(Array.from({ length: 99 }, (_, at) => createHash('md5').update(`${at}`).digest())),
  );
  space.write('logs/app.log', '8=FIX\x019=5\x0135=0\x0110=1\x01\x1B[31m\n');
  await syncAndForward();
  expect(await syncAndForward()).toBe(space.read('logs/app.log'));
  expect([space.names('repo').length, messages('left-out').length]).toEqual([4, 3]);
  expect(messages('left-out').join()).toContain('a.zip is not forwarded: of compressed files, only gzip');
});

test.for([
  ['CRLF behind a mark', {}, '\uFEFFé\r\n\r\nb\r\n', 'é\n\nb\n'],
  ['UTF-16', {}, Buffer.from('\uFEFFé\r\nb\n', 'utf16le'), 'é\nb\n'],
  ['an encoding', { encoding: 'windows-1252' }, Buffer.from('\x80 \xE9 sold\n', 'latin1'), '€ é sold\n'],
  ['long lines', { maxRecordSize: 16 }, `a\n${'x'.repeat(20)}\nb\n`, `a\n${'x'.repeat(16)}\nxxxx\nb\n`],
  ['a line longer than a block', {}, `${'x'.repeat(5e6)}\nb\n`, `${'x'.repeat(5e6)}\nb\n`],
  [
    'container logs',
    { format: 'cri' },
    '2024-01-01T00:00:00Z stdout P a\n2024-01-01T00:00:00Z stdout F b\n',
    'ab\n',
  ],
])('frames %s, wherever a transfer ends', async ([, source, content, expected]) => {
  const { space, syncAndForward } = await openMirror({ source });
  const bytes = Buffer.from(content);
  for (const [from, to] of [[0, 1], [1, 5], [5, bytes.length - 1], [bytes.length - 1]]) {
    space.append('logs/app.log', bytes.subarray(from, to));
    await syncAndForward();
  }
  expect(space.read('out/app.log') === expected, space.read('out/app.log').slice(0, 99)).toBe(true);
});

test('lines that end in CR alone are named as the cause of the wait', async () => {
  const { space, syncAndForward, messages } = await openMirror();
  space.write('logs/app.log', 'one\rtwo\rthree\r');
  await syncAndForward();
  expect(messages('misread')[0]).toContain('app.log seems to end its lines with CR alone');
});

test('multiline joins a stack trace', async () => {
  const { space, syncAndForward } = await openMirror({
    source: { multiline: { start: '^\\S' } },
    appender: { layout: '[%m]%n' },
  });
  space.write('logs/app.log', 'one\n at a\ntwo\n at b\n');
  expect(await syncAndForward()).toBe('[one\n at a]\n[two\n at b]\n');
});

test('preview, status and replay work on it', async () => {
  const { space, config, sync, close } = await openMirror({ task: { schedule: 'manual' } });
  space.write('logs/app.log', 'one\n');
  await sync();
  await close();
  space.configure(config);
  expect((await skidway(space, ['preview'])).stdout).toContain('one');
  expect((await skidway(space, ['status', '--json'])).stdout).toContain('repo/web/app.log');
  await skidway(space, ['run', '--once']);
  await skidway(space, ['replay', 'mirrored']);
  expect(space.read('out/app.log')).toBe('one\none\n');
});
