import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { TextEncoding } from '../../src/framing/encoding.ts';
import { Framer } from '../../src/framing/framer.ts';
import { BLOCK_BYTES } from '../../src/pipeline/batch.ts';
import { systemDisk } from '../../src/storage/disk.ts';
import { hastyClock } from '../support/clocks.ts';
import { runOnce, startEngine } from '../support/engine.ts';
import { lines, simpleConfig, until, Workspace } from '../support/workspace.ts';

const bracketed = (source = {}) => simpleConfig({ source, appender: { layout: '[%m]%n' } });

async function forwarded(content, source = {}, layout = '[%m]%n') {
  const space = new Workspace();
  space.write('logs/a.log', content);
  const run = await runOnce(space, simpleConfig({ source, appender: { layout } }));
  return { text: space.output(), bytes: space.read('out/app.log', 'latin1'), run };
}

describe('an unfinished last line', () => {
  test('F11: is one record when its writer finishes it after a restart', async () => {
    const space = new Workspace();
    const writer = space.open('logs/a.log');
    writer.write('one\nfirst half, ');
    await runOnce(space, bracketed());
    expect(space.output()).toBe('[one]\n');
    writer.write('second half\n');
    await runOnce(space, bracketed());
    expect(space.output()).toBe('[one]\n[first half, second half]\n');
  });

  test('F11: is one record when its writer finishes it and leaves just after it was read', async () => {
    const space = new Workspace();
    const writer = space.open('logs/a.log');
    writer.write('first half, ');
    space.age('logs/a.log', 3_600_000);
    let [isRead, isFinished] = [false, false];
    const read = (fd, into, at) => ((isRead ||= into.length >= BLOCK_BYTES), systemDisk.read(fd, into, at));
    // The time is next asked for to see how long the line has waited.
    const now = () => {
      if (isRead && !isFinished) {
        writer.write('second half\n');
        writer.close();
        isFinished = true;
      }
      return Date.now();
    };
    await runOnce(space, bracketed(), { clock: { ...hastyClock(), now }, disk: { ...systemDisk, read } });
    expect(space.output()).toBe('[first half, second half]\n');
  });

  test('F11: waits for a writer that cannot be seen and whose clock is behind, as on a share', async () => {
    const space = new Workspace();
    space.write('logs/a.log', 'one\n');
    const clock = hastyClock();
    clock.shiftMs = 3_600_000;
    await startEngine(space, bracketed(), { clock });
    for (const [text, last] of [
      ['', '[one]'],
      ['two\nfirst half, ', '[two]'],
      ['second half\n', 'second half]'],
    ]) {
      space.append('logs/a.log', text);
      await until(() => expect(space.output()).toContain(last));
    }
    expect(space.output()).toBe('[one]\n[two]\n[first half, second half]\n');
  });

  test('F11: goes out alone once nobody writes its file, and its late end is no empty record', async () => {
    const space = new Workspace();
    space.write('logs/a.log', 'no end');
    await runOnce(space, bracketed());
    space.append('logs/a.log', '\r\n\nnext\n');
    await runOnce(space, bracketed());
    expect(space.output()).toBe('[no end]\n[]\n[next]\n');
  });

  test('waits five minutes in the service, by the time of its file', async () => {
    const space = new Workspace();
    space.write('logs/fresh.log', 'fresh');
    space.age('logs/fresh.log', 60_000);
    space.write('logs/stale.log', 'stale');
    space.age('logs/stale.log', 301_000);
    const run = await startEngine(space, bracketed());
    await until(() => expect(space.output()).toBe('[stale]\n'));
    await run.stop();
    expect(space.output()).toBe('[stale]\n');
  });

  test('goes out before the next generation when its file is rotated', async () => {
    const space = new Workspace();
    space.write('logs/a.log', 'one\nlast');
    await startEngine(space, bracketed());
    space.rename('logs/a.log', 'logs/a.log.1');
    space.write('logs/a.log', 'new\n');
    await until(() => expect(space.output()).toBe('[one]\n[last]\n[new]\n'));
  });
});

describe('long lines', () => {
  test('F12: one above the limit is split and counted, and its neighbours arrive once', async () => {
    const space = new Workspace();
    const config = simpleConfig({ source: { maxRecordSize: '1MB' } });
    const mb = (letter) => letter.repeat(1024 ** 2);
    space.write('logs/a.log', `before\n${mb('a')}${mb('b')}cc\nafter\n${mb('d')}\r\n`);
    const run = await runOnce(space, config);
    await runOnce(space, config);
    expect(space.output() === `before\n${mb('a')}\n${mb('b')}\ncc\nafter\n${mb('d')}\n`).toBe(true);
    expect(run.engine.status().sources[0].events['record-split'].count).toBe(2);
  });

  test('a split never falls inside a character', async () => {
    expect((await forwarded(`${'€'.repeat(7)}\n`, { maxRecordSize: 16 })).text).toBe('[€€€€€]\n[€€]\n');
  });
});

describe('F13: encodings', () => {
  const text = `héllo 🚀\r\n\r\n\u0A0A\u0100\u0A00\n${lines('a', 1, 40_000)}`;
  const wide = Buffer.from(`\uFEFF${text}`, 'utf16le');

  test.for([
    ['UTF-8 with a mark', Buffer.from(`\uFEFF${text}`), {}],
    ['UTF-16LE with a mark', wide, {}],
    ['UTF-16BE with a mark, whatever is configured', Buffer.from(wide).swap16(), { encoding: 'latin1' }],
    ['UTF-16LE with no mark', wide.subarray(2), { encoding: 'UTF-16LE' }],
  ])('%s', async ([, content, source]) => {
    const { text: output, run } = await forwarded(content, source, '%m%n');
    expect([output === text.replaceAll('\r', ''), run.warnings()]).toEqual([true, []]);
  });

  test.for([
    ['UTF-16LE with no mark', Buffer.from('hello\n', 'utf16le'), '`encoding: utf-16le`'],
    ['UTF-16BE with no mark', Buffer.from('hello\n', 'utf16le').swap16(), '`encoding: utf-16be`'],
    ['CR alone', 'one\rtwo\rthree\r', 'CR alone'],
    ['CR alone in UTF-16', Buffer.from('\uFEFFone\rtwo\rthree\r', 'utf16le'), 'CR alone'],
  ])('%s is named as the cause of odd records', async ([, content, cause]) => {
    const { run } = await forwarded(content, { partialLineWait: '10ms' });
    const { message } = run.events.find(({ name }) => name === 'misread');
    expect(message).toContain('logs/a.log ');
    expect(message).toContain(cause);
  });

  test('legacy code pages', async () => {
    expect((await forwarded(Buffer.of(0x80, 0xe9, 10), { encoding: 'windows-1252' })).text).toBe('[€é]\n');
    expect((await forwarded(Buffer.of(0x83, 0x5c, 13, 10), { encoding: 'shift_jis' })).text).toBe('[ソ]\n');
  });

  test('bad bytes, lone CRs and single NULs pass unchanged', async () => {
    expect((await forwarded(Buffer.from('\0a\xff\xc3\rb\0c\n', 'latin1'))).bytes).toBe(
      '[\0a\xff\xc3\rb\0c]\n',
    );
  });
});

describe('multiline', () => {
  const multiline = { start: '^\\d{4}-', wait: '100s' };

  test('F14: a trace that is half collected at a stop is one record, not mixed with another file', async () => {
    const space = new Workspace();
    space.write('logs/a.log', '2024-1 ok\n2024-2 boom\n  at one\n');
    const first = await startEngine(space, bracketed({ multiline }));
    await until(() => expect(space.output()).toBe('[2024-1 ok]\n'));
    await first.stop();
    space.write('logs/b.log', '2024-3 other\n');
    space.age('logs/b.log', 200_000);
    await startEngine(space, bracketed({ multiline }));
    await until(() => expect(space.output()).toContain('other'));
    space.append('logs/a.log', '  at two\r\n2024-4 next\n');
    await until(() =>
      expect(space.output()).toBe('[2024-1 ok]\n[2024-3 other]\n[2024-2 boom\n  at one\n  at two]\n'),
    );
  });

  test('F14: the last record goes out after the wait, though its writer keeps the file open', async () => {
    const space = new Workspace();
    space.open('logs/a.log').write('2024-1 boom\n  at one\n');
    await startEngine(space, bracketed({ multiline: { start: multiline.start } }));
    await until(() => expect(space.output()).toBe('[2024-1 boom\n  at one]\n'));
  });

  test('a line that makes the pattern run away stops nothing', async () => {
    const hostile = `${'a'.repeat(60)}!`;
    const { text } = await forwarded(`aa\n${hostile}\naaa\n`, { multiline: { start: '^(?=a)(a+)+$' } });
    expect(text).toBe(`[aa]\n[${hostile}]\n[aaa]\n`);
  });

  test('a size roll never falls inside a record', async () => {
    const space = new Workspace();
    space.write('logs/a.log', '2024-1 a\n b\n c\n2024-2 d\n e\n');
    await runOnce(
      space,
      simpleConfig({
        source: { multiline: { start: multiline.start } },
        appender: { filePattern: 'out/app-%i.log', sizeTrigger: 4 },
      }),
    );
    expect(space.files()).toEqual({ 'app-1.log': '2024-1 a\n b\n c\n', 'app.log': '2024-2 d\n e\n' });
  });
});

describe('container logs', () => {
  const layout = '%d{HH:mm:ss.SSS}{UTC} %X{stream} %m%n';

  test('cri: split lines are joined, each stream apart', async () => {
    const log = [
      '01.123456789Z stdout P één, ',
      '02Z stderr F oops',
      '03Z stdout F two',
      '04+01:00 stdout F',
    ];
    const { text } = await forwarded(
      log.map((line) => `2024-05-14T10:00:${line}\n`).join(''),
      { format: 'cri' },
      layout,
    );
    expect(text).toBe('10:00:02.000 stderr oops\n10:00:01.123 stdout één, two\n09:00:04.000 stdout \n');
  });

  test('docker: multiline applies to what is inside, and other lines pass as they are', async () => {
    const wrapped = (log) => `${JSON.stringify({ log, stream: 'stdout', time: '2024-05-14T10:00:00Z' })}\n`;
    const content = `${['E bö', 'om\r\n', '  at one\n'].map(wrapped).join('')}E not JSON\n`;
    const { text } = await forwarded(content, { format: 'docker', multiline: { start: '^E' } });
    expect(text).toBe('[E böom\n  at one]\n[E not JSON]\n');
  });

  test('multiline joins within each stream', async () => {
    const log = ['stderr F Error', 'stdout F GET /', 'stderr F  at one', 'stdout F  200', 'stderr F  at two'];
    const content = log.map((line) => `2024-05-14T10:00:00Z ${line}\n`).join('');
    const { text } = await forwarded(content, { format: 'cri', multiline: { start: '^\\S', wait: '50ms' } });
    expect(text).toBe('[Error\n at one\n at two]\n[GET /\n 200]\n');
  });

  test('the last record of a quiet stream does not hold back a busy one', () => {
    const log = ['00Z stderr F Error', '01Z stdout F one', '03Z stdout F two', '04Z stdout F three'];
    const content = Buffer.from(log.map((line) => `2024-05-14T10:00:${line}\n`).join(''));
    const framer = new Framer({ maxRecordSize: 99, format: 'cri', multiline: { start: '^\\S', wait: 2000 } });
    expect(String(framer.frame(content, new TextEncoding('utf-8'), 'nothing').bytes)).toBe(
      'Error\none\ntwo\n',
    );
  });
});

describe('records that end in NUL', () => {
  test.for([
    ['alone', Buffer.from('{"a":1}\0{"b":\n2}\0')],
    ['before a line feed', Buffer.from('{"a":1}\0\n{"b":\n2}\0\n')],
    ['after CRLF', Buffer.from('{"a":1}\r\n\0{"b":\r\n2}\r\n\0')],
    ['in UTF-16', Buffer.from('\uFEFF{"a":1}\0{"b":\n2}\0', 'utf16le')],
  ])('are split with recordEnd: %s', async ([, content]) => {
    const { text, run } = await forwarded(content, { recordEnd: 'nul', partialLineWait: '10ms' });
    expect([text, run.warnings()]).toEqual(['[{"a":1}]\n[{"b":\n2}]\n', []]);
  });

  test('are reported as misread without it', async () => {
    const { run } = await forwarded('{"a":1}\0'.repeat(50), { partialLineWait: '10ms' });
    expect(run.messages('misread')[0]).toContain('`recordEnd: nul`');
  });
});

test('records do not depend on where reads fall, and each batch can be framed again from its range', async () => {
  const pieces = ['\n', '\r\n', '\r', '\0', 'S', 'xyz', 'é🚀', '\u0A00\u0100', 'long'.repeat(9)];
  const cri = ['stdout P ', 'stdout F ', 'stderr P ', 'stderr F '].map(
    (tag) => `\n2024-05-14T10:00:00Z ${tag}`,
  );
  const recordsOf = ({ bytes, ends }) =>
    ends
      ? Array.from<number>(ends).map((end, at) => bytes.toString('utf8', ends[at - 1], end))
      : (bytes.toString().match(/[^\n]*\n/g) ?? []);
  const setting = fc.record({
    text: fc
      .array(fc.constantFrom(...pieces, ...cri), { maxLength: 40, size: 'max' })
      .map((parts) => parts.join('')),
    reads: fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 }),
    name: fc.constantFrom('utf-8', 'utf-16le'),
    recordEnd: fc.constantFrom('newline', 'newline', 'nul'),
    format: fc.constantFrom('lines', 'cri'),
    multiline: fc.constantFrom(undefined, { start: '^S' }),
    maxRecordSize: fc.constantFrom(16, 81, 10_000),
  });
  const property = fc.property(setting, ({ text, reads, name, recordEnd, ...options }) => {
    fc.pre(recordEnd === 'newline' || options.format === 'lines');
    const [framer, encoding, source] = [
      new Framer(options),
      new TextEncoding(name, undefined, recordEnd),
      Buffer.from(text, name),
    ];
    const frame = (from, to, release) =>
      framer.frame(Buffer.from(source.subarray(from, to)), encoding, release);
    const readIn = (sizes) => {
      const records = [];
      for (let [from, to, turn] = [0, 0, 0]; from < source.length; turn++) {
        const release = to >= source.length ? 'everything' : 'nothing';
        to += sizes[turn % sizes.length];
        const batch = frame(from, to, release);
        expect(recordsOf(frame(from, from + batch.used, 'everything'))).toEqual(recordsOf(batch));
        records.push(...recordsOf(batch));
        from += batch.used;
      }
      return records;
    };
    const records = readIn(reads);
    expect(records).toEqual(readIn([source.length]));
    if (recordEnd === 'newline' && options.format === 'lines' && options.maxRecordSize === 10_000) {
      expect(records.join('')).toBe(text.replaceAll('\r\n', '\n').replace(/(?<=[^\n])$/, '\n'));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 800 });
});
