import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAddress } from '../../src/remote/hosts/address.ts';
import { checkPattern, FileFilter, splitPatterns } from '../../src/tailing/files/filter.ts';
import { fsPath, isBelow, nameFrom } from '../../src/tailing/files/paths.ts';

test.for([
  ['*.log', ['a.log', '.a.log', 'sub/a.log', 'two\nlines.log'], ['a.log.1', 'alog', 'a.LOG']],
  ['app.*', ['app.log'], ['apple']],
  ['app-??.{log,txt}', ['app-01.txt'], ['app-1.log']],
  ['c++*', ['c++.log'], ['cc.log']],
  ['!a', ['!a'], ['b']],
  ['web/*.log', ['web/a.log'], ['a.log', 'db/web/a.log']],
  ['.*\\.log', ['a.log', 'sub/a.log'], ['a.log.1']],
  ['.*log', ['syslog'], ['log.1']],
  ['.*', ['a', '.a'], []],
  ['^app[0-9]+$', ['app12'], ['app']],
  ['access|error', ['error'], ['access.log', 'my-error']],
  ['app[^/]+\\.log', ['sub/app1.log'], ['app.log']],
  ['regex:app.*', ['apple'], ['my-app']],
  ['glob:a|b', ['a|b'], ['a']],
  ['* (1).log', ['a (1).log'], ['a 1.log']],
])('the pattern %s', ([pattern, taken, left]) => {
  const fileFilter = new FileFilter({ filesToInclude: [pattern] });
  expect([taken, left].flat().filter((path) => fileFilter.takesPath(path))).toEqual(taken);
});

test('exclusions win and ignore case, and `.*` excludes only hidden files', () => {
  const fileFilter = new FileFilter({
    filesToInclude: ['*'],
    filesToExclude: ['*.gz', '.*'],
    directoriesToExclude: ['tmp/', 'old\\d'],
  });
  const paths = ['a.log', 'a.GZ', '.a', 'Tmp/a.log', 'x/OLD1/a.log', 'older/a.log'];
  expect(paths.filter((path) => fileFilter.takesPath(path))).toEqual(['a.log', 'older/a.log']);
});

test('splits lists at the commas outside brackets', () => {
  expect(splitPatterns(' *.log, *.{gz,zip},a\\d{1,2},, ')).toEqual(['*.log', '*.{gz,zip}', 'a\\d{1,2}']);
  expect(splitPatterns('')).toEqual([]);
});

test('refuses a broken pattern, and gives up on an endless one', () => {
  expect(() => checkPattern('*.a|*.b')).toThrow('write "glob:*.a|*.b"');
  expect(() => new FileFilter({ filesToInclude: ['(a+)+b'] }).takesPath('a'.repeat(60))).toThrow(
    'takes too long',
  );
});

test('any bytes survive as a name, also through JSON', async () => {
  const survives = (bytes) =>
    Buffer.from(fsPath(JSON.parse(JSON.stringify(nameFrom(Buffer.from(bytes)))))).equals(bytes);
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(0xf0, 0x9f, 0x92, 0x80, 0xed, 0xb2, 0xc3, 0xa9));
  await fc.assert(
    fc.property(
      fc.array(byte).map((list) => Uint8Array.from(list)),
      survives,
    ),
    { seed: 1, numRuns: 2000 },
  );
});

test('only plain relative paths are below a folder', () => {
  const unsafe = [
    '',
    '.',
    '..',
    '../a',
    'a/../../b',
    '/a',
    'a//b',
    'a/',
    'a\0',
    '\ud800',
    '\udcc3\udca9',
    'a'.repeat(5000),
  ];
  expect(unsafe.filter(isBelow)).toEqual([]);
  expect(['a/b', '..a', 'a..', '...', '..\n', 'caf\udce9'].every(isBelow)).toBe(true);
});

test('reads addresses as people write them', () => {
  const texts = [' Web-1 ', 'web-1:9', 'https://web-1/', 'sftp://web-1', '[::1]:9', '::1'];
  expect(texts.map((text) => Object.values(parseAddress(text, 7421)).join(' '))).toEqual([
    'web-1 7421',
    'web-1 9',
    'web-1 443',
    'web-1 22',
    '::1 9',
    '::1 7421',
  ]);
  for (const text of ['', '7421', 'a b', 'a:70000', 'http://a', 'a/b', 'user:secret@a'])
    expect(() => parseAddress(text, 1)).toThrow(/^(?!.*secret).*is not an address/);
});
