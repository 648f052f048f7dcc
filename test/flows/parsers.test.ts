import { describe, expect, test } from 'vitest';
import { linesOf, recordOf, render } from './support.ts';

const parsed = (parse, line, options = {}) => recordOf([{ parse }], line, options);

async function expectUnparsed(parse, line) {
  expect(await parsed(parse, line)).toEqual({ ...(await recordOf([], line)), unparsed: 1 });
}

describe('json', () => {
  test('fills the slots, and makes fields of the rest', async () => {
    const line =
      '{"message":"hi","level":30,"logger":"db","thread":null,"timestamp":"2024-03-05T07:08:09.012+01:00","a":{"b":[1]}}';
    expect(await parsed('json', line)).toMatchObject({
      message: 'hi',
      level: '30',
      logger: 'db',
      thread: 'main',
      timestamp: '2024-03-05T06:08:09.012Z',
      fields: { a: { b: [1] } },
    });
  });

  test('keeps the whole line when there is no message key', async () => {
    expect((await parsed('JSON', '{"msg":"hi"}')).message).toBe('{"msg":"hi"}');
  });

  test('keeps the digits of large integers', async () => {
    const line = '{"id":12345678901234567891,"in":[-9007199254740993,"12345678901234567891",1e21]}';
    expect(await linesOf([{ parse: 'json' }], [line], '%X{id} %X{in.0}%n')).toEqual([
      '12345678901234567891 -9007199254740993',
    ]);
    expect((await linesOf([{ parse: 'json' }], [line], { format: 'json' }))[0]).toContain(
      `"fields":${line.replace('1e21', '1e+21')}`,
    );
  });

  test('lets no data reach the origin or a prototype', async () => {
    const line = '{"origin":{"host":"evil"},"origin.host":"evil","__proto__":{"x":1},"a":{}}';
    const layout = '%X{origin.host} [%X{x}%X{constructor}%X{a.toString}] %X{__proto__.x}%n';
    expect(await linesOf([{ parse: 'json' }], [line], layout)).toEqual(['web-1 [] 1']);
  });

  test.for([
    [1_709_622_489, '.000'],
    [1_709_622_489.123, '.123'],
    ['1709622489123', '.123'],
    [1_709_622_489_123_456, '.123'],
    ['1709622489123999999', '.123'],
    ['2024-03-05 08:08:09,5', '.500'],
    ['2024-03-05t02:08:09.123456789 -0500', '.123'],
  ] as const)('reads the timestamp %s', async ([timestamp, fraction]) => {
    const record = await parsed('json', JSON.stringify({ timestamp }), { timeZone: 'Europe/Berlin' });
    expect(record.timestamp).toBe(`2024-03-05T07:08:09${fraction}Z`);
  });

  test.for(['yesterday', '2024-02-30T00:00:00Z', '20240305070809', 1e300])(
    'keeps the timestamp %s as a field',
    async (timestamp) => {
      expect(await parsed('json', JSON.stringify({ timestamp }))).toMatchObject({
        timestamp: '2025-01-15T12:00:00.000Z',
        fields: { timestamp },
        unparsed: 1,
      });
    },
  );

  test.for(['', 'text', '[1]', '{"a":1} x', '{"a":1,}'])('passes on %j unchanged', (line) =>
    expectUnparsed('json', line),
  );

  test('drops what does not parse when told to, and counts it', async () => {
    const { bytes, unparsed } = await render([{ parse: { format: 'json', onError: 'drop' } }], '%m%n', [
      'x',
      '{}',
      'y',
    ]);
    expect([bytes.toString(), unparsed]).toEqual(['{}\n', 2]);
  });

  test('carries a byte that is not UTF-8 from a value to the output', async () => {
    const line = Buffer.from('{"a":"caf\xe9"}', 'latin1');
    expect((await render([{ parse: 'json' }], '%X{a}', [line])).bytes.toString('latin1')).toBe('caf\xe9');
    expect((await parsed('json', line)).fields.a).toBe('caf\udce9');
  });
});

describe('regex and grok', () => {
  test('named groups take text that is not ASCII, and a whole stack trace', async () => {
    const pattern = String.raw`^(?P<word>\S+) (?<absent>\d)?(?<message>.*)$`;
    const record = await parsed({ format: 'regex', pattern }, 'voilà boom\n\tat Main');
    expect([record.message, record.fields]).toEqual(['boom\n\tat Main', { word: 'voilà' }]);
  });

  test('reads the origin path, and a field of an earlier step', async () => {
    const steps = [
      { parse: { format: 'regex', from: 'origin.path', pattern: '/log/(?<service>[^/]+)/' } },
      { parse: 'json' },
      { parse: { format: 'logfmt', from: 'inner.log' } },
    ];
    expect(await linesOf(steps, ['{"inner":{"log":"a=1"}}'], '%X{service} %X{a}%n')).toEqual(['shop 1']);
  });

  test('grok converts types and takes definitions', async () => {
    const pattern =
      '%{TIMESTAMP_ISO8601:timestamp} %{LOGLEVEL:level} %{IP:client.ip} %{ORDER:order} %{NUMBER:s:float} %{INT:n:int} (?<rest>.*)';
    const record = await parsed(
      { format: 'grok', pattern, definitions: { ORDER: 'o-%{INT}' } },
      '2024-03-05 07:08:09,012 Warning fe80::1 o-7 0.25 -3 done',
    );
    expect(record).toMatchObject({ timestamp: '2024-03-05T07:08:09.012Z', level: 'Warning' });
    expect(record.fields).toEqual({ 'client.ip': 'fe80::1', order: 'o-7', s: 0.25, n: -3, rest: 'done' });
  });

  test.for([
    ['IP', '10.0.0.255'],
    ['IP', '::ffff:10.0.0.1'],
    ['IP', '2001:db8:0:0:0:0:2:1'],
    ['HOSTPORT', 'db-1.example.org:5432'],
    ['URI', 'https://u:p@example.org:8443/a/b?c=d'],
    ['UUID', '123e4567-e89b-12d3-a456-426614174000'],
    ['QS', String.raw`"a \" b"`],
    ['EMAILADDRESS', 'a.b+c@example.org'],
    ['MAC', '00:1a:2b:3c:4d:5e'],
    ['PATH', String.raw`C:\logs\a.log`],
    ['DATESTAMP', '31.12.2024 23:59:60'],
    ['SYSLOGBASE', 'Jan  5 01:02:03 web-1 sshd[42]:'],
    ['JAVACLASS', 'a.b.C$D'],
    ['COMBINEDAPACHELOG', '::1 - - [05/Mar/2024:07:08:09 +0000] "GET / HTTP/1.1" 200 - "-" "curl"'],
  ])('%s matches %s', async ([name, text]) => {
    expect((await parsed({ format: 'grok', pattern: `%{${name}:all}` }, text)).fields.all).toBe(text);
  });
});

describe('logfmt', () => {
  test('reads bare, quoted and empty values, and flags', async () => {
    const record = await parsed('logfmt', String.raw` level=warn  a="x \"y\"\n\u00e9" b= c url=/?q=1 `);
    expect([record.level, record.fields]).toEqual(['warn', { a: 'x "y"\né', b: '', c: true, url: '/?q=1' }]);
  });

  test.for(['', 'just words', 'a=1 b="open', '=1'])('passes on %j unchanged', (line) =>
    expectUnparsed('logfmt', line),
  );
});

describe('csv', () => {
  const csv = { format: 'csv', columns: ['a', '', 'message'] };

  test('reads quotes, and leaves out the header', async () => {
    const rows = ['A, skipped ,"Message"', '1,2,"x, ""y"""', ' 1 , 2, " z " ,,', ',,'];
    expect(await linesOf([{ parse: csv }], rows, '%X{a}|%m%n')).toEqual(['1|x, "y"', '1| z ', '|']);
  });

  test('takes another delimiter', async () => {
    expect(await linesOf([{ parse: { ...csv, delimiter: '\\t' } }], ['1,5\t\t"x"'], '%X{a}|%m%n')).toEqual([
      '1,5|x',
    ]);
  });

  test.for(['1;2;3', 'message,x,a', '1,2', '1,2,3,4', '1,2,"open', '1,2,"a"b'])(
    'passes on %j unchanged',
    (line) => expectUnparsed(csv, line),
  );
});

describe('syslog', () => {
  test('reads RFC 5424', async () => {
    const line = String.raw`<163>1 2024-03-05T07:08:09.012Z web-2 shop 42 ID7 [a@1 x="q\"\]" x="2"][b] ${'\ufeff'}it broke`;
    const record = await parsed('syslog', line);
    expect(record).toMatchObject({
      timestamp: '2024-03-05T07:08:09.012Z',
      level: 'ERROR',
      logger: 'shop',
      message: 'it broke',
    });
    expect(record.fields).toEqual({
      facility: 'local4',
      severity: 'err',
      host: 'web-2',
      app: 'shop',
      pid: '42',
      msgid: 'ID7',
      data: { 'a@1': { x: ['q"]', '2'] }, b: {} },
    });
    expect(await parsed('syslog', '<14>1 - - - - - -')).toMatchObject({ message: '', unparsed: 0 });
  });

  test.for([
    ['<36>Jan  5 01:02:03 web-2 sshd[42]: no: way', '2025-01-05T01:02:03 WARN web-2 sshd 42 no: way'],
    ['Dec 31 23:59:59 ::1 kernel: x', '2024-12-31T23:59:59 INFO ::1 kernel  x'],
    ['<14>Feb 29 00:00:00 cron[7]: x', '2024-02-29T00:00:00 INFO  cron 7 x'],
    [
      '2024-03-05T08:08:09.5+01:00 web-2 last message repeated',
      '2024-03-05T07:08:09 INFO web-2   last message repeated',
    ],
  ])('reads %s', async ([line, expected]) => {
    expect(
      await linesOf(
        [{ parse: 'syslog' }],
        [line],
        "%d{yyyy-MM-dd'T'HH:mm:ss} %p %X{host} %X{app} %X{pid} %m%n",
      ),
    ).toEqual([expected]);
  });

  test.for(['hello', '<999>Jan  5 01:02:03 h a: x', 'Foo  5 01:02:03 h a: x', '<14>1 - h a - - [open'])(
    'passes on %j unchanged',
    (line) => expectUnparsed('syslog', line),
  );
});

describe('combined', () => {
  test('reads a combined line with more after it', async () => {
    const line = String.raw`10.0.0.1 - ann [05/Mar/2024:08:08:09 +0100] "GET /a?b HTTP/2.0" 404 17 "-" "x \"y\"" 0.003`;
    const record = await parsed('combined', line);
    expect(record).toMatchObject({ timestamp: '2024-03-05T07:08:09.000Z', message: line });
    expect(record.fields).toEqual({
      client: '10.0.0.1',
      user: 'ann',
      request: 'GET /a?b HTTP/2.0',
      method: 'GET',
      path: '/a?b',
      protocol: 'HTTP/2.0',
      status: 404,
      bytes: 17,
      agent: String.raw`x \"y\"`,
    });
  });

  test('reads a common line whose request is junk', async () => {
    const { fields } = await parsed(
      'combined',
      String.raw`::1 - - [05/Mar/2024:08:08:09 +0100] "\x16\x03" 400 -`,
    );
    expect(fields).toEqual({ client: '::1', request: String.raw`\x16\x03`, status: 400, bytes: 0 });
  });
});

describe('xml', () => {
  test('reads attributes, children, lists and references', async () => {
    const line = `<?xml version="1.0"?><l:event xmlns:l="urn:x" level='WARN' n = "&#233;&#x1F680;"><!-- <x> --><l:message> a &lt; <![CDATA[<b>&amp;]]></l:message ><t>1</t><t k="v">2</t><e/></l:event>`;
    const record = await parsed('xml', line);
    expect(record).toMatchObject({ level: 'WARN', message: 'a < <b>&amp;' });
    expect(record.fields).toEqual({ n: 'é🚀', t: ['1', { k: 'v', '#text': '2' }], e: '' });
    expect((await parsed('xml', '<log>own text</log>')).message).toBe('own text');
  });

  test.for([
    '',
    'text',
    '<a>',
    '<a></b>',
    '</>',
    '<a/><a/>',
    'x<a/>',
    '<a/>x',
    '<a b=1/>',
    '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>',
  ])('passes on %j unchanged', (line) => expectUnparsed('xml', line));
});

// Quadratic time on half a megabyte would run far past the test's own limit.
test.for([
  ...['json', 'logfmt', 'syslog', 'combined', 'xml', { format: 'csv', columns: ['a', 'b'] }].map((parse) => ({
    parse,
  })),
  { mask: { kinds: ['email', 'card', 'ipv4', 'ipv6', 'secret'] } },
  { timestamp: { field: 'message' } },
  { timestamp: { field: 'message', pattern: " MMM  d ' ' HH:mm " } },
  { drop: { where: 'message > 5 || duration(message) > 5' } },
])('%j gets through hostile lines', async (step) => {
  const starts = [
    '',
    '{"a":',
    '<a>',
    '<a b="',
    'Jan  5 01:02:03 ',
    '<1>1 - - - - - [a',
    'a b c [05/Mar/2024:08:08:09 +0100] "',
  ];
  const fillers = [
    ' ',
    'a',
    '1',
    '"',
    '\\"',
    '[',
    ',',
    '<a/>',
    '<!--',
    ' a="b"',
    'a@',
    'a.',
    '4111 ',
    ':',
    'token="',
  ];
  const lines = starts.flatMap((start, index) =>
    fillers.map((filler) => `${start}${filler.repeat((index === 0 ? 500_000 : 100_000) / filler.length)}!`),
  );
  const { ends, setAside } = await render([step], '%.1X%n', lines);
  expect([ends?.length, setAside]).toEqual([lines.length, undefined]);
});
