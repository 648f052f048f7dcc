// Lines as real programs write them.
import { describe, expect, test } from 'vitest';
import { linesOf, parseSteps, recordOf } from './support.ts';

const raw = String.raw;
const json = { parse: 'json' };

async function expectUnparsed(parse, line) {
  expect(await recordOf([{ parse }], line)).toEqual({ ...(await recordOf([], line)), unparsed: 1 });
}

describe('syslog', () => {
  const ARRIVED = '25-01-15 12:00:00.000';
  const CONFIG = '%SYS-5-CONFIG_I: done';

  test.for([
    ['<13>Jan  4 14:03:14.123 web1 app[7]: hello', '25-01-04 14:03:14.123|notice|web1|app|7|hello'],
    [
      'Jan  4 13:17:42 router daemon.err dnsmasq[812]: failed',
      '25-01-04 13:17:42.000|err|router|dnsmasq|812|failed',
    ],
    ['Thu Jan  4 13:17:42 2024 kern.warn kernel: [1.5] x', '24-01-04 13:17:42.000|warning||kernel||[1.5] x'],
    ['Jan  4 13:17:42 <auth.info> bsd sshd[1]: x', '25-01-04 13:17:42.000|info|bsd|sshd|1|x'],
    ['Jan  4 13:17:42 aix daemon:err|error app[1]: x', '25-01-04 13:17:42.000|err|aix|app|1|x'],
    ['<13>Jan 04 14:03:14 web1 app[7]:hello', '25-01-04 14:03:14.000|notice|web1|app|7|hello'],
    ['<13>Jan 4 14:03:14 app[7]:hello you', '25-01-04 14:03:14.000|notice||app|7|hello you'],
    ['<13>Jan  4 14:03:14 web1 app:hello', '25-01-04 14:03:14.000|notice|web1|app||hello'],
    ['<13>Jan  4 14:03:14 CRON: x', '25-01-04 14:03:14.000|notice||CRON||x'],
    ['<13>Jan  4 14:03:14 fw CEF:0|A|B c|', '25-01-04 14:03:14.000|notice|fw|||CEF:0|A|B c|'],
    ['<13>Jan  4 14:03:14 a=1 b=2', '25-01-04 14:03:14.000|notice||||a=1 b=2'],
    ['<13>2024-01-04 14:03:14 nas a/b[7]: x', '24-01-04 14:03:14.000|notice|nas|a/b|7|x'],
    ['<13>Jan  4 14:03:14 Message forwarded from aix: a: x', '25-01-04 14:03:14.000|notice|aix|a||x'],
    ['<11>text', `${ARRIVED}|err||||text`],
    ['<11>error: disk full', `${ARRIVED}|err||||error: disk full`],
    ['<11>1 apple left', `${ARRIVED}|err||||1 apple left`],
    ['<11>app[7]: x', `${ARRIVED}|err||app|7|x`],
    [`<189>83: *Jan  8 00:20:10.663: ${CONFIG}`, `25-01-08 00:20:10.663|notice||||${CONFIG}`],
    [`<189>83: r1: .Jan  8 2024 01:20:10 CET: ${CONFIG}`, `24-01-08 00:20:10.000|notice|r1|||${CONFIG}`],
    [`<189>83: 000080: Jan  8 00:20:10 NewYork: ${CONFIG}`, `25-01-08 00:20:10.000|notice||||${CONFIG}`],
    [`<189>83: r1: 000080: 2y10w: ${CONFIG}`, `${ARRIVED}|notice|r1|||${CONFIG}`],
    [`<189>83: 00:20:10: ${CONFIG}`, `${ARRIVED}|notice||||${CONFIG}`],
    [`<189>: 2024 Jan  8 00:20:10 UTC: ${CONFIG}`, `24-01-08 00:20:10.000|notice||||${CONFIG}`],
    [
      `<189>9: r1 RP/0/CPU0:Jan  8 00:20:10.1 UTC: cfg[6]: ${CONFIG}`,
      `25-01-08 00:20:10.100|notice|r1|cfg|6|${CONFIG}`,
    ],
    [`<189>Jan 08 2024 00:20:10 fw1 : ${CONFIG}`, `24-01-08 00:20:10.000|notice|fw1|||${CONFIG}`],
    [`<189>Jan 08 2024 00:20:10: ${CONFIG}`, `24-01-08 00:20:10.000|notice||||${CONFIG}`],
    [`<189>Jan  8 00:20:10 UTC: ${CONFIG}`, `25-01-08 00:20:10.000|notice||||${CONFIG}`],
    [`<189>${CONFIG}`, `${ARRIVED}|notice||||${CONFIG}`],
    [`*Jan  8 00:20:10.663: ${CONFIG}`, `25-01-08 00:20:10.663|||||${CONFIG}`],
    ['<191>83: *Jan  8 00:20:10: ICMP: sent', '25-01-08 00:20:10.000|debug||||ICMP: sent'],
    [
      '<40>1 2024-01-04T14:03:14+00:00 h heroku web.3 - State up',
      '24-01-04 14:03:14.000|emerg|h|heroku|web.3|State up',
    ],
  ])('%s', async ([line, expected]) => {
    const layout = '%d{yy-MM-dd HH:mm:ss.SSS}|%X{severity}|%X{host}|%X{app}|%X{pid}|%m%n';
    expect(await linesOf([{ parse: 'syslog' }], [line], layout)).toEqual([expected]);
  });

  test('a priority in words gives the level, and Cisco a sequence number and a message id', async () => {
    const lines = ['Jan  4 13:17:42 r daemon.err a: x', `<189>83: *Jan  8 00:20:10: ${CONFIG}`];
    expect(await linesOf([{ parse: 'syslog' }], lines, '%p %X{facility,sequence,msgid}%n')).toEqual([
      'ERROR {facility=daemon}',
      'INFO {facility=local7, sequence=83, msgid=SYS-5-CONFIG_I}',
    ]);
  });

  test.for(['2025-01-06T00:00:00.000Z INFO [main] a - b', '2025-01-06 00:00:00 web1 a: b', '83: apples'])(
    '%s is not parsed',
    (line) => expectUnparsed('syslog', line),
  );
});

describe('access logs', () => {
  const rest = '[05/Mar/2024:08:08:09 +0100] "GET / HTTP/1.1" 200 5 "-" "curl"';

  test.for([
    ['www.example.org:443 192.0.2.1 - -', '{vhost=www.example.org, port=443, client=192.0.2.1}'],
    ['www.example.org 2001:db8::1 - ann', '{vhost=www.example.org, client=2001:db8::1, user=ann}'],
    ['localhost:80 gw - -', '{vhost=localhost, port=80, client=gw}'],
    ['192.0.2.1, 10.0.0.1, 10.0.0.2 - -', '{client=192.0.2.1, proxies=10.0.0.1, 10.0.0.2}'],
    ['gw.example.org - ann lee', '{client=gw.example.org, user=ann lee}'],
    ['192.0.2.1 root ann', '{client=192.0.2.1, ident=root, user=ann}'],
  ])('%s', async ([start, expected]) => {
    const layout = '%X{vhost,port,client,proxies,ident,user} %X{status}%n';
    expect(await linesOf([{ parse: 'combined' }], [`${start} ${rest}`], layout)).toEqual([`${expected} 200`]);
  });

  test.for(['05/Mar/2024:08:08:09.000 +0100', '05/Mar/2024 07:08:09', '2024-03-05T08:08:09+01:00'])(
    'the time %s, and a path with a space',
    async (time) => {
      expect(
        await recordOf([{ parse: 'combined' }], `a - - [${time}] "GET /a b HTTP/1.0" 400 -`),
      ).toMatchObject({
        timestamp: '2024-03-05T07:08:09.000Z',
        fields: { path: '/a b', protocol: 'HTTP/1.0' },
      });
    },
  );

  test.for(['10.0.0.1 192.0.2.1 - -', '192.0.2.1 - - -', 'a b 192.0.2.1 - -', 'h 192.0.2.1 -'])(
    'other columns, as in %s, are not parsed',
    (start) => expectUnparsed('combined', `${start} ${rest}`),
  );
});

test.for([
  [raw`\U000e0041 \U0001F680`, '\u{e0041} 🚀'],
  [raw`\x1b[0m \033 \a\b\f\v\x00`, '\x1b[0m \x1b \x07\b\f\v\0'],
  [raw`\xc3\xa9 \303\251 \ud83d\ude80 \\x41`, 'é é 🚀 \\x41'],
  [raw`C:\Users\bin`, raw`C:\Users\bin`],
  [raw`\U00110000`, raw`\U00110000`],
])('logfmt reads "%s"', async ([written, value]) => {
  expect((await recordOf([{ parse: 'logfmt' }], `msg="${written}"`)).fields.msg).toBe(value);
});

describe('grok', () => {
  const fieldsOf = async (pattern, line) => {
    const { fields, message, unparsed } = await recordOf([{ parse: { format: 'grok', pattern } }], line);
    return { ...fields, message, unparsed };
  };

  test.for([
    [
      '%{LOGLEVEL:[log][level]} (?<[a][b]>.) %{INT:[n]:long}',
      'WARN x 7',
      { 'log.level': 'WARN', 'a.b': 'x', n: 7 },
    ],
    [
      '%{HTTPD_COMBINEDLOG}',
      '::1 - a@b.org [05/Mar/2024:07:08:09 +0000] "GET / HTTP/1.1" 200 - "-" "curl"',
      { clientip: '::1', auth: 'a@b.org', verb: 'GET', response: '200', agent: '"curl"' },
    ],
    [
      '%{HTTPD_ERRORLOG}',
      '[Tue Mar 05 07:08:09.123456 2024] [core:error] [pid 7:tid 8] [client 192.0.2.1:5] AH00128: no: file',
      { module: 'core', loglevel: 'error', clientip: '192.0.2.1', errorcode: 'AH00128', message: 'no: file' },
    ],
    ['%{HTTPD_ERRORLOG}', '[Tue Mar 05 07:08:09 2024] [error] gone', { loglevel: 'error', message: 'gone' }],
    [
      '%{JAVASTACKTRACEPART}',
      '\tat java.base/java.lang.Thread.<init>(Thread.java:83)',
      { class: 'java.lang.Thread', method: '<init>', line: '83' },
    ],
    ['%{CATALINALOG}', 'Mar 5, 2024 7:08:09 AM a.B init', { class: 'a.B', logmessage: 'init' }],
    [
      '%{CATALINALOG}',
      '05-Mar-2024 07:08:09.123 INFO [main] a.B.log up',
      { method: 'log', logmessage: 'up' },
    ],
    ['%{TOMCATLOG}', '2024-03-05 07:08:09,123 -0800 | ERROR | a.B - x', { class: 'a.B', logmessage: 'x' }],
    ['%{SYSLOGLINE}', 'Mar  5 07:08:09 h sshd[7]: x', { logsource: 'h', program: 'sshd', message: 'x' }],
    ['%{CRONLOG}', 'Mar  5 07:08:09 h CRON[7]: (root) CMD (a (b))', { action: 'CMD', message: 'a (b)' }],
    [
      '%{SYSLOGPAMSESSION}',
      'Mar  5 07:08:09 h su: pam_unix(su:session): session opened for user root(uid=0) by ann',
      { pam_session_state: 'opened', username: 'root', pam_by: 'ann' },
    ],
    [
      '%{SYSLOG5424LINE}',
      '<13>1 2024-03-05T07:08:09Z h app - ID [a b="]"] x',
      { syslog5424_app: 'app', syslog5424_sd: '[a b="]"]', syslog5424_msg: 'x' },
    ],
  ] as const)('%s reads %s', async ([pattern, line, fields]) => {
    expect(await fieldsOf(pattern, line)).toMatchObject(fields);
  });

  test.for([
    ['EMAILLOCALPART', 'a.b+c'],
    ['BASE16FLOAT', '0x1f.8'],
    ['URN', 'urn:isbn:0451450523'],
    ['CISCOMAC', '001a.2b3c.4d5e'],
    ['WINDOWSMAC', '00-1A-2B-3C-4D-5E'],
    ['TTY', '/dev/pts/3'],
    ['URIQUERY', 'a=1&b=2'],
    ['MONTHNUM2', '03'],
    ['ISO8601_SECOND', '60'],
    ['DATESTAMP_RFC822', 'Tue Mar 5 2024 07:08:09 UTC'],
    ['DATESTAMP_RFC2822', 'Tue, 5 Mar 2024 07:08:09 +0100'],
    ['DATESTAMP_OTHER', 'Tue Mar  5 07:08:09 CET 2024'],
    ['DATESTAMP_EVENTLOG', '20240305070809'],
    ['SYSLOGFACILITY', '<4.6>'],
    ['JAVATHREAD', 'TP-Processor12'],
  ])('%s matches %s', async ([name, text]) => {
    expect((await fieldsOf(`%{${name}:all}`, text)).all).toBe(text);
  });
});

describe('times', () => {
  const zoned = 'yyyy-MM-dd HH:mm:ss z';

  test.for([
    ['2026-03-29T02:59:33,492', { zone: 'Europe/Madrid' }, '2026-03-29T01:59:33.492Z'],
    ['2026-03-29T02:59:33,492', { zone: 'Europe/Madrid', pattern: 'ISO8601' }, '2026-03-29T01:59:33.492Z'],
    ['2026-07-04 10:00:00 CDT', { zone: 'America/Chicago', pattern: zoned }, '2026-07-04T15:00:00.000Z'],
    ['2026-11-01 01:30:00 CST', { zone: 'America/Chicago', pattern: zoned }, '2026-11-01T07:30:00.000Z'],
    ['2026-07-04 10:00:00 CST', { zone: 'Asia/Shanghai', pattern: zoned }, '2026-07-04T02:00:00.000Z'],
    ['2026-07-04 10:00:00 IST', { zone: 'Europe/Dublin', pattern: zoned }, '2026-07-04T09:00:00.000Z'],
    ['2026-07-04 10:00:00 BST', { zone: 'Europe/London', pattern: zoned }, '2026-07-04T09:00:00.000Z'],
    ['Di., 5. März 2024', { locale: 'de_DE.UTF-8', pattern: 'EEE, d. MMM yyyy' }, '2024-03-05T00:00:00.000Z'],
    ['05 Okt 2024', { locale: 'de', pattern: 'dd MMM yyyy' }, '2024-10-05T00:00:00.000Z'],
    ['5 JUIL. 2024', { locale: 'fr', pattern: 'd MMM yyyy' }, '2024-07-05T00:00:00.000Z'],
    ['5 Dec 2024', { locale: 'es', pattern: 'd MMM yyyy' }, '2024-12-05T00:00:00.000Z'],
    ['5 марта 2024', { locale: 'ru', pattern: 'd MMMM yyyy' }, '2024-03-05T00:00:00.000Z'],
    ['11月 05, 2024 1:00 下午', { locale: 'zh', pattern: 'MMM dd, yyyy h:mm a' }, '2024-11-05T13:00:00.000Z'],
    ['Sept 5, 2024 1:00\u202fPM', { pattern: 'MMM d, yyyy h:mm a' }, '2024-09-05T13:00:00.000Z'],
  ] as const)('%s with %j', async ([at, options, expected]) => {
    const record = await recordOf([json, { timestamp: { field: 'at', ...options } }], JSON.stringify({ at }));
    expect([record.timestamp, record.unparsed]).toEqual([expected, 0]);
  });

  test('an abbreviation that the zone does not settle is not read', async () => {
    const steps = [{ timestamp: { field: 'message', pattern: zoned } }];
    expect((await recordOf(steps, '2026-07-04 10:00:00 CST')).unparsed).toBe(1);
  });

  test('an unknown locale is refused', () => {
    expect(() => parseSteps([{ timestamp: { pattern: 'MMM', locale: 'German' } }])).toThrow(
      'not a known locale',
    );
  });
});

describe('conditions', () => {
  const keptBy = (where, name, values) =>
    linesOf(
      [json, { filter: { where } }],
      values.map((value) => JSON.stringify({ [name]: value })),
      `%X{${name}}%n`,
    );
  const LEVELS = [
    'trace',
    'DEBUG',
    30,
    'Information',
    'notice',
    'W',
    'Warning',
    40,
    'ERROR',
    3,
    'crit',
    'FATAL',
    'odd',
  ];

  test.for([
    ['level >= "WARN"', 'W Warning 40 ERROR 3 crit FATAL'],
    ['"info" > level.upperAscii()', 'trace DEBUG'],
    ['level == "warn"', 'W Warning 40'],
    ['level in ["ERROR", "odd"]', 'ERROR 3 odd'],
    ['level != "INFO" && level < "WARN"', 'trace DEBUG notice'],
    ['level >= 50', 'ERROR crit FATAL'],
  ])('%s', async ([where, kept]) => {
    expect((await keptBy(where, 'level', LEVELS)).join(' ')).toBe(kept);
  });

  test('a field that is named like a level compares as one, and a misspelt level is refused', async () => {
    expect(await keptBy('log.level > "warn"', 'log.level', ['info', 'error'])).toEqual(['error']);
    expect(() => parseSteps([{ filter: { where: 'level >= "WRAN"' } }])).toThrow('is not a level');
  });

  test.for([
    ['n / 100 == 5', '500 503'],
    ['5 != n / 100', '404 550.5'],
    ['n / 100 in [4, 5]', '404 500 503'],
    ['n / 100 > 5', '503 550.5'],
    ['n / 100.0 == 5', '500'],
    ['n / 100 == 5.03', '503'],
    ['n / 1000 > 0.5', '503 550.5'],
  ])('%s', async ([where, kept]) => {
    expect((await keptBy(where, 'n', [404, 500, '503', 550.5])).join(' ')).toBe(kept);
  });

  test.for([
    [raw`^\pL+$`, 'é pL λ'],
    [raw`^[\pN\-]+\:?$`, '7-'],
    [raw`^\PL`, '7-'],
    [raw`\p{Greek}|\x{e9}`, 'é λ'],
  ])('the regex %s', async ([matches, kept]) => {
    expect((await linesOf([{ filter: { matches } }], ['é', 'pL', '7-', 'λ'])).join(' ')).toBe(kept);
  });
});
