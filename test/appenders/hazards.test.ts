// Ways in which Log4j loses data or surprises its users, and what happens here instead.
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { parsed } from '../support/engine.ts';
import { Workspace } from '../support/workspace.ts';
import { configWith, each, forward } from './support.ts';

const NOON = '2024-05-14T12:00:00Z';
const direct = (filePattern, more = {}) => configWith({ fileName: undefined, filePattern, ...more });

describe('no archive is overwritten', () => {
  test.for(['', '.gz', '.zip'])(
    'F22: a size trigger with a date-only pattern adds a counter (.log%s)',
    async (suffix) => {
      const space = new Workspace();
      const config = configWith({ filePattern: `out/app-%d.log${suffix}`, sizeTrigger: 1 });
      await forward(space, config, each('abc'), NOON);
      await forward(space, config, each('d'), NOON);
      expect(space.files()).toEqual({
        [`app-2024-05-14.log${suffix}`]: 'a\n',
        [`app-2024-05-14.1.log${suffix}`]: 'b\n',
        [`app-2024-05-14.2.log${suffix}`]: 'c\n',
        'app.log': 'd\n',
      });
    },
  );

  test('F22: rolls that come faster than compression each get a name', async () => {
    const space = new Workspace();
    const text = Array.from({ length: 150 }, (_, index) => `${index}\n`).join('');
    await forward(
      space,
      configWith({ filePattern: 'out/app-%i.log.gz', sizeTrigger: 1, maxFiles: 500 }),
      text,
    );
    expect(space.names()).toHaveLength(150);
    expect(space.output()).toBe(text);
  });

  test('F22: written straight to a pattern with no index, the file still rolls', async () => {
    const space = new Workspace();
    await forward(space, direct('out/app-%d.log.gz', { sizeTrigger: 1 }), each('abc'), NOON);
    expect(space.files()).toEqual({
      'app-2024-05-14.log.gz': 'a\n',
      'app-2024-05-14.1.log.gz': 'b\n',
      'app-2024-05-14.2.log': 'c\n',
    });
  });

  test.for([
    ['HH-mm', '2024-05-15T10:30:00Z', '10-30'],
    ['yyyy-MM-dd-hh', '2024-05-14T22:30:00Z', '2024-05-14-10'],
  ])('a name that comes round again under %s gets a counter', async ([format, again, name]) => {
    const space = new Workspace();
    const config = configWith({ filePattern: `out/app-%d{${format}}.log`, timeTrigger: 1 });
    await forward(space, config, 'first\n', '2024-05-14T10:30:00Z');
    await forward(space, config, 'second\n', again);
    await forward(space, config, '', '2024-05-16T00:00:00Z');
    expect(space.files()).toEqual({
      [`app-${name}.log`]: 'first\n',
      [`app-${name}.1.log`]: 'second\n',
      'app.log': '',
    });
  });

  test('an index that exists only compressed is not used again', async () => {
    const space = new Workspace();
    space.write('out/app-3.log.gz', gzipSync('old\n'));
    await forward(space, direct('out/app-%i.log.gz', { sizeTrigger: 1, maxFiles: 5 }), each('ab'));
    expect(space.files()).toEqual({ 'app-3.log.gz': 'old\n', 'app-4.log.gz': 'a\n', 'app-5.log': 'b\n' });
  });

  test('a folder or a link with the name of an archive is stepped over', async () => {
    const space = new Workspace();
    space.write('out/app-1.log/note', 'mine\n');
    space.write('precious', 'precious\n');
    space.link('precious', 'out/app-2.log');
    await forward(
      space,
      configWith({ filePattern: 'out/app-%i.log', sizeTrigger: 1, maxFiles: 2 }),
      each('abcd'),
    );
    expect(Object.values(space.files())).toEqual(['mine\n', 'precious\n', 'b\n', 'c\n', 'd\n']);
  });
});

describe('nothing else is lost', () => {
  test('append: false leaves no tail of a longer file that was written straight to the pattern', async () => {
    const space = new Workspace();
    space.write('out/app-1.log', 'a much longer line from before\n');
    await forward(
      space,
      direct('out/app-%i.log', { sizeTrigger: '1MB', append: false, maxFiles: 5 }),
      'new\n',
    );
    expect(space.files()).toEqual({ 'app-1.log': 'new\n' });
  });

  test('retention leaves the neighbours of archives alone', async () => {
    const space = new Workspace();
    const names = ['app-1.log.bak', 'app-1.log.gz.bak', 'app-1.log', 'app-old.log.gz', 'my-app-1.log.gz'];
    for (const name of names) space.write(`out/${name}`, name.endsWith('.gz') ? gzipSync(name) : name);
    await forward(
      space,
      configWith({ filePattern: 'out/app-%i.log.gz', sizeTrigger: 1, maxFiles: 1 }),
      each('abcd'),
    );
    expect(space.files()).toEqual({
      ...Object.fromEntries(names.map((name) => [name, name])),
      'app-1.log.gz': 'c\n',
      'app.log': 'd\n',
    });
  });

  test('"no max" deletes nothing', async () => {
    const space = new Workspace();
    const config = configWith({ filePattern: 'out/app-%i.log', sizeTrigger: 1, fileIndex: 'no max' });
    await forward(space, config, each('abcdefghijklmn'));
    expect(space.output()).toBe(each('abcdefghijklmn'));
  });
});

describe('no surprises', () => {
  test('letters in quotes do not count towards the unit', async () => {
    const space = new Workspace();
    const config = configWith({ filePattern: "out/app-%d{yyyy-MM-dd'.sys'}.log", timeTrigger: 1 });
    await forward(space, config, 'a\n', NOON);
    await forward(space, config, 'b\n', '2024-05-14T18:00:00Z');
    await forward(space, config, 'c\n', '2024-05-15T00:00:00Z');
    expect(space.files()).toEqual({ 'app-2024-05-14.sys.log': 'a\nb\n', 'app.log': 'c\n' });
  });

  test('written straight to the pattern, a new date starts at index 1 and the file from before is compressed', async () => {
    const space = new Workspace();
    const config = direct('out/app-%d-%i.log.gz', { sizeTrigger: 1, timeTrigger: 1 });
    await forward(space, config, each('ab'), NOON);
    await forward(space, config, each('c'), '2024-05-15T12:00:00Z');
    expect(space.files()).toEqual({
      'app-2024-05-14-1.log.gz': 'a\n',
      'app-2024-05-14-2.log.gz': 'b\n',
      'app-2024-05-15-1.log': 'c\n',
    });
  });

  test("a plain file that somebody else's run left under the pattern is compressed", async () => {
    const space = new Workspace();
    space.write('out/app-2024-05-10.log', 'left\n');
    space.setTime('out/app-2024-05-10.log', Date.parse('2024-05-10T12:00:00Z'));
    await forward(space, direct('out/app-%d.log.gz', { timeTrigger: 1, maxFiles: 5 }), 'a\n', NOON);
    expect(space.files()).toEqual({ 'app-2024-05-10.log.gz': 'left\n', 'app-2024-05-14.log': 'a\n' });
  });

  test('gaps and a lowered maxFiles still give indexes from 1 to maxFiles, the newest highest', async () => {
    const space = new Workspace();
    for (const index of [1, 4, 7, 9]) space.write(`out/app-${index}.log`, `old ${index}\n`);
    await forward(
      space,
      configWith({ filePattern: 'out/app-%i.log', sizeTrigger: 1, maxFiles: 3 }),
      each('ab'),
    );
    expect(space.files()).toEqual({
      'app-1.log': 'old 7\n',
      'app-2.log': 'old 9\n',
      'app-3.log': 'a\n',
      'app.log': 'b\n',
    });
  });

  test('a restart inside a long period does not move its end', async () => {
    const space = new Workspace();
    const config = configWith({ filePattern: 'out/app-%d{HH}.log', timeTrigger: 3 });
    await forward(space, config, 'a\n', '2024-05-14T10:15:00Z');
    await forward(space, config, 'b\n', '2024-05-14T12:45:00Z');
    await forward(space, config, 'c\n', '2024-05-14T13:00:00Z');
    expect(space.files()).toEqual({ 'app-12.log': 'a\nb\n', 'app.log': 'c\n' });
  });

  test('with only a size trigger, the date is that of the data and not of the roll', async () => {
    const space = new Workspace();
    const config = configWith({ filePattern: 'out/app-%d-%i.log', sizeTrigger: 1 });
    await forward(space, config, 'a\n', NOON);
    await forward(space, config, 'b\n', '2024-05-20T12:00:00Z');
    expect(space.files()).toEqual({ 'app-2024-05-14-1.log': 'a\n', 'app.log': 'b\n' });
  });

  test('a coarser date at the end does not hide a finer one', async () => {
    const space = new Workspace();
    const config = configWith({ filePattern: 'out/%d{dd}/app-%d{yyyy-MM}.log', timeTrigger: 1 });
    await forward(space, config, 'a\n', NOON);
    await forward(space, config, 'b\n', '2024-05-15T12:00:00Z');
    expect(space.files()).toEqual({ '14/app-2024-05.log': 'a\n', 'app.log': 'b\n' });
  });

  test('a zone in the pattern sets the moment of the roll as well as the name', async () => {
    const space = new Workspace();
    const config = configWith({ filePattern: 'out/app-%d{yyyy-MM-dd}{Asia/Tokyo}.log', timeTrigger: 1 });
    await forward(space, config, 'a\n', '2024-05-14T14:59:00Z');
    await forward(space, config, 'b\n', '2024-05-14T15:00:00Z');
    expect(space.files()).toEqual({ 'app-2024-05-14.log': 'a\n', 'app.log': 'b\n' });
  });

  test.for([
    [{ filePattern: 'out/app-%i.log', timeTrigger: 1 }, 'add one to filePattern'],
    [{ filePattern: 'out/%i/app.log', sizeTrigger: '1MB' }, 'not of a folder'],
    [{ filePattern: 'out/app-%i.log', sizeTrigger: '1,5MB' }, 'ambiguous'],
    [{ filePattern: 'out/app.log', sizeTrigger: '1MB' }, 'make the two differ'],
  ])('%o is refused up front', async ([appender, advice]) => {
    await expect(async () => parsed(new Workspace(), configWith(appender))).rejects.toThrow(advice);
  });
});
