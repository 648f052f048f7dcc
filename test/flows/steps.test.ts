import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { ARRIVAL, batchOf, compile, linesOf, recordOf, render } from './support.ts';

const json = { parse: 'json' };

describe('where', () => {
  const line =
    '{"level":"WARN","timestamp":"2024-03-05T07:08:09Z","n":404,"s":"404","small":"9","f":1.5,"ok":true,"yes":"true","nil":null,' +
    '"big":9007199254740993,"tags":["a","b"],"req":{"id":"r-1"},"k.e-y":"v","took":"1m30s"}';

  test.for([
    'level == "WARN"',
    'n == 404.0 && s == 404 && n == "404"',
    's >= 400 && small < s',
    'f > 1 && -f < 0 && n / 8 == 50.5 && s % 100 == 4',
    'big > 9007199254740992 && big - 1 == 9007199254740992',
    'ok && yes && yes == true',
    'nil == null && has(nil)',
    '!(gone == 1)',
    '!has(req.gone)',
    'gone > 1 || n > 1',
    'req.id == "r-1" && req["id"].startsWith("r-")',
    'fields["k.e-y"] == "v" && "n" in fields',
    's in [200, 404]',
    '"a" in tags && tags[1] == "b" && size(tags) == 2 && tags == ["a", "b"]',
    'tags.exists(t, t == "b") && tags.all(t, t.size() == 1)',
    'tags.filter(t, t != "a").map(t, t + "!") == ["b!"]',
    'level.lowerAscii().matches(r"^w\\w+$")',
    'origin.file.endsWith(".log")',
    'timestamp > "2024-03-05" && timestamp < timestamp("2024-03-05T07:00:00Z") + duration("9m")',
    'duration(took) == 90000',
    '(ok ? int(f) : 0) == 1u',
    '{"WARN": 2}[level] == 2',
    'string(n).contains("0")',
  ])('%s holds', async (where) => {
    expect(await linesOf([json, { filter: { where } }], [line], 'kept%n')).toEqual(['kept']);
  });

  test.for([
    'gone == 1',
    'gone != 1',
    'gone < 1',
    'gone == null',
    'gone',
    'gone.contains("")',
    'gone in [null]',
    'gone + 1 > 0',
    'req.id > 5',
    'req.id == "R-1"',
    'nil == 0',
    'n / 0 > 1',
    'big == 9007199254740992',
    'has(req.constructor)',
    '"length" in req',
    'n.exists(x, true)',
  ])('%s does not', async (where) => {
    expect(await linesOf([json, { drop: { where } }], [line], 'kept%n')).toEqual(['kept']);
  });
});

describe('timestamp', () => {
  test.for([
    ['dd/MMM/yyyy:HH:mm:ss Z', '05/mar/2024:08:08:09 +0100', '2024-03-05T07:08:09.000Z'],
    ['yyyyMMddHHmmssSSS', '20240305080809012', '2024-03-05T07:08:09.012Z'],
    ['M/d/yy h:mm a', '3/5/24  12:08 AM', '2024-03-04T23:08:00.000Z'],
    ['EEE MMM d HH:mm:ss z yyyy', 'Tue March 5 02:08:09 EST 2024', '2024-03-05T07:08:09.000Z'],
    ['DEFAULT', '2024-07-01 12:00:00,5', '2024-07-01T10:00:00.500Z'],
    ['yyyy.DDD', '2024.060', '2024-02-28T23:00:00.000Z'],
    ['MMM d HH:mm', 'Dec 31 23:00', '2024-12-31T22:00:00.000Z'],
    ['HH:mm', '12:30', '2025-01-15T11:30:00.000Z'],
    ['UNIX_MILLIS', 1000, '1970-01-01T00:00:01.000Z'],
    [undefined, '2024-03-05 08:08:09', '2024-03-05T07:08:09.000Z'],
  ] as const)('%s reads %s', async ([pattern, timestamp, expected]) => {
    const record = await recordOf(
      [json, { timestamp: { pattern, zone: 'Europe/Berlin' } }],
      JSON.stringify({ timestamp }),
    );
    expect([record.timestamp, record.fields, record.unparsed]).toEqual([expected, {}, 0]);
  });

  test.for(['31.02.2024 10:00', '01.02.2024 25:00', '01.02.2024 10:00 extra', undefined])(
    'counts %s as unparsed',
    async (at) => {
      const record = await recordOf(
        [json, { timestamp: { field: 'at', pattern: 'dd.MM.yyyy HH:mm' } }],
        JSON.stringify({ at }),
      );
      expect(record).toMatchObject({ timestamp: '2025-01-15T12:00:00.000Z', unparsed: 1 });
    },
  );
});

describe('set, rename and remove', () => {
  const line = '{"msg":"hi","a":1,"b":2,"user":{"name":"ann","pin":7},"user.pin":7}';

  test('set takes values as they are, and patterns when marked', async () => {
    const set = { level: 'WARN', share: '100%m', tag: { pattern: '%p/%X{a}' }, 'user.pin': 0 };
    expect(await recordOf([json, { set }], line)).toMatchObject({
      level: 'WARN',
      fields: { share: '100%m', tag: 'WARN/1', user: { pin: 0 }, 'user.pin': 0 },
    });
  });

  test('rename fills slots, swaps names and passes over missing ones', async () => {
    const steps = [json, { rename: { msg: 'message', a: 'b', b: 'a', gone: 'level', 'user.name': 'who' } }];
    const { message, level, fields } = await recordOf(steps, line);
    expect([message, level, fields]).toEqual([
      'hi',
      'INFO',
      { a: 2, b: 1, who: 'ann', user: { pin: 7 }, 'user.pin': 7 },
    ]);
    expect(await linesOf(steps, [line], '%m %X{who}%n')).toEqual(['hi ann']);
  });

  test('remove reaches flat and nested names, and empties a slot', async () => {
    const { message, fields } = await recordOf(
      [json, { remove: ['a', 'msg', 'user.pin', 'message', 'gone.x'] }],
      line,
    );
    expect([message, fields]).toEqual(['', { b: 2, user: { name: 'ann' } }]);
  });

  test("no step changes the source's own details", async () => {
    const details = [{ fields: { user: { pin: 7, mail: 'a@b.org' } } }];
    const renderer = await compile([{ remove: 'user.pin' }, { mask: { kinds: 'email' } }], '%X');
    expect(renderer.render(batchOf(['x'], { details }), ARRIVAL, Buffer.alloc(0)).bytes.toString()).toBe(
      '{user={"mail":"***"}}',
    );
    expect(details).toEqual([{ fields: { user: { pin: 7, mail: 'a@b.org' } } }]);
  });
});

describe('mask', () => {
  test.for([
    ['email', 'to <zoë.b+c@mail.example.org>, ?u=a%40b.org me@home', 'to <***>, ?u=*** me@home'],
    ['card', '4111-1111-1111-1111 12 25, 378282246310005', '*** 12 25, ***'],
    ['card', 'order 7 4111 1111 1111 1111 5500 0000 0000 0004', 'order 7 *** ***'],
    ['card', '4111111111111112 at 1709622489012', '4111111111111112 at 1709622489012'],
    ['ipv4', 'from 10.0.0.1:80. Not 1.2.3.4.5 or 300.1.1.1', 'from ***:80. Not 1.2.3.4.5 or 300.1.1.1'],
    [
      'ipv6',
      '[2001:db8::1]:80 ip:fe80::1 ::1: at 12:30:45 std::map',
      '[***]:80 ip:*** ***: at 12:30:45 std::map',
    ],
    [
      'secret',
      'password=a&b=c "api_key": "x y" Authorization: Bearer abc',
      'password=***&b=c "api_key": "***" Authorization: ***',
    ],
    ['secret', String.raw`pg://u:pw@db {\"token\":\"a b\"}`, String.raw`pg://u:***@db {\"token\":\"***\"}`],
  ])('%s in %s', async ([kinds, line, expected]) => {
    expect(await linesOf([{ mask: { kinds } }], [line])).toEqual([expected]);
  });

  test('covers the message, slots and nested fields alike', async () => {
    const line =
      '{"thread":"a@b.org","to":[{"mail":"a@b.org"}],"card":4111111111111111,"n":5,"db":{"Password":{"v":1}},"id":"u-77"}';
    const record = await recordOf(
      [json, { mask: { kinds: ['email', 'card', 'secret'], matches: 'u-\\d+', with: '$&' } }],
      line,
    );
    expect(record.fields).toEqual({
      to: [{ mail: '$&' }],
      card: '$&',
      n: 5,
      db: { Password: '$&' },
      id: '$&',
    });
    expect(JSON.stringify(record)).not.toMatch(/a@b|4111|u-77/);
  });
});

describe('sample', () => {
  const lines = Array.from({ length: 5000 }, (_, index) => `user=${index % 100} n=${index}`);

  test('keeps its share, and always the same records', async () => {
    const kept = await linesOf([{ sample: { rate: '10%' } }], lines);
    expect(Math.abs(kept.length - 500)).toBeLessThan(60);
    expect(kept.slice(0, 3)).toMatchInlineSnapshot(`
      [
        "user=2 n=2",
        "user=22 n=22",
        "user=24 n=24",
      ]
    `);
  });

  test('keeps or drops all records that share a value', async () => {
    const users = await linesOf(
      [{ parse: 'logfmt' }, { sample: { rate: 0.5, by: 'user' } }],
      lines,
      '%X{user}%n',
    );
    expect(users.length).toBe(new Set(users).size * 50);
    expect(new Set(users).size).toBeGreaterThan(30);
  });
});

describe('module', () => {
  const baseDir = mkdtempSync(join(tmpdir(), 'skidway-module-'));
  afterAll(() => rmSync(baseDir, { recursive: true }));
  let count = 0;
  const stepOf = (source, options = {}) => {
    const path = `step-${count++}.mjs`;
    writeFileSync(join(baseDir, path), `export default ${source}`);
    return { module: { path, options } };
  };

  test('changes, replaces and drops records', async () => {
    const step = stepOf(
      `(record, { tag }) => {
        record.origin.host = 'other';
        if (record.message === 'drop') return null;
        if (record.message === 'new') return { message: 'made', timestamp: new Date(0) };
        record.fields.tag = { tag, skipped: undefined };
      }`,
      { tag: 7 },
    );
    const { bytes } = await render([step], '%d{yyyy} %X{origin.host} %X %m%n', ['keep', 'drop', 'new'], {
      baseDir,
    });
    expect(bytes.toString()).toBe('2025 web-1 {tag={"tag":7}} keep\n1970 web-1 {} made\n');
  });

  test.for([
    ['throw new Error("boom")', 'boom'],
    ['for (;;);', 'ran for more than'],
    ['record.fields.self = record.fields', 'holds itself'],
    ['record.timestamp = "soon"', 'timestamp'],
    ['return "text"', 'not a record'],
    ['return Promise.reject(new Error())', 'promise'],
  ])('sets aside a record on which it does: %s', async ([body, reason]) => {
    const step = stepOf(`(record) => { if (record.message === 'bad') { ${body} } }`);
    const { bytes, setAside } = await render([step], '%m%n', ['a', 'bad', 'b'], { baseDir });
    expect([bytes.toString(), setAside]).toEqual([
      'a\nb\n',
      [{ index: 1, message: 'bad', reason: expect.stringContaining(reason) }],
    ]);
  });

  test('blames no record for time in which the thread did not run', async () => {
    const step = stepOf(
      `(record) => void (record.message === 'slow' && Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400))`,
    );
    const { bytes, setAside } = await render([step], '%m%n', ['a', 'slow', 'b'], { baseDir });
    expect([bytes.toString(), setAside]).toEqual(['a\nslow\nb\n', undefined]);
  });

  test('says why it cannot be loaded', async () => {
    await expect(compile([{ module: './gone.js' }], '%m', { baseDir })).rejects.toThrow('There is no module');
    await expect(compile([stepOf('5')], '%m', { baseDir })).rejects.toThrow('must have a function');
    await expect(compile([stepOf('async () => {}')], '%m', { baseDir })).rejects.toThrow('must not be async');
  });
});

describe('a regex that runs away', () => {
  const pattern = '^(?<run>a+)+$';
  const hostile = (index) => `${'a'.repeat(50)}!${index}`;

  test.for([
    [[{ filter: { matches: pattern } }], '%m%n'],
    [[{ filter: { where: `message.matches("${pattern}")` } }], '%m%n'],
    [[{ parse: { format: 'grok', pattern } }], '%m%n'],
    [[{ mask: { matches: pattern, with: 'aa' } }], '%m%n'],
    [[], `%replace{%m}{${pattern}}{aa}%n`],
  ] as const)('in %j %s costs only its record', async ([steps, layout]) => {
    const renderer = await compile(steps, layout);
    const { bytes, setAside } = renderer.render(batchOf(['aa', hostile(0), 'aa']), ARRIVAL, Buffer.alloc(0));
    expect([renderer.cost, bytes.toString(), setAside?.map(({ message }) => message)]).toEqual([
      'guarded',
      'aa\naa\n',
      [hostile(0)],
    ]);
  });

  test('gets through a flood, and still lets a huge honest record pass', async () => {
    const lines = [
      ...Array.from({ length: 200 }, (_, index) => (index % 2 ? 'aa' : hostile(index))),
      'b'.repeat(16 << 20),
    ];
    const { ends, setAside, unparsed } = await render(
      [{ parse: { format: 'regex', pattern: `${pattern}|c` } }],
      '%m%n',
      lines,
    );
    expect([ends?.length, setAside?.length, unparsed]).toEqual([101, 100, 1]);
  });
});
