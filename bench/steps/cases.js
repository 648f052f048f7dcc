// Each case is a flow and a layout, beside the function of one line that a Node programmer would write for the same
// job. That function gives the output line without its LF, or nothing to leave the line out.
import { isIPv6 } from 'node:net';
import { XMLParser } from 'fast-xml-parser';
import addSize from './add-size.js';

export const ARRIVAL_MS = Date.UTC(2025, 0, 7);

const FIELDS = /^(?<timestamp>\S+) (?<level>\S+) \[(?<thread>[^\]]+)\] (?<logger>\S+) - (?<message>.*)$/;
const MATCHES = /status=5\d\d|timed out after \d+/;
const regex = { parse: { format: 'regex', pattern: FIELDS.source } };
const json = { parse: { format: 'json' } };
const fields = (line) => FIELDS.exec(line).groups;

/** A converter needs records whose values differ, so both sides parse first. */
const converter = (pattern, print) => ({
  name: `\`${pattern}\``,
  steps: [regex],
  layout: `${pattern}%n`,
  plain: (line) => print(fields(line)),
});

const ofJson = (name, step, layout, plain) => ({
  name,
  input: 'json',
  steps: [json, step],
  layout,
  plain: (line) => plain(JSON.parse(line)),
});
const mask = (kind, plain, input = 'personal') => ({
  name: `mask ${kind}`,
  input,
  steps: [{ mask: { kinds: kind } }],
  plain,
});

const xml = new XMLParser({ ignoreAttributes: false, attributeNamePrefix: '', parseTagValue: false });
const berlin = new Intl.DateTimeFormat('sv-SE', {
  timeZone: 'Europe/Berlin',
  dateStyle: 'short',
  timeStyle: 'medium',
});
const HTML = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&apos;', '/': '&#x2F;' };
const apacheTime = (text) => Date.parse(text.replace(':', ' ').replaceAll('/', ' '));

function luhn(text) {
  const digits = text.replaceAll(/\D/g, '').split('').reverse();
  return (
    digits.reduce(
      (sum, digit, at) => sum + (at % 2 ? ((digit * 2) % 10) + Math.floor(digit / 5) : Number(digit)),
      0,
    ) %
      10 ===
    0
  );
}

function fnv(text) {
  let state = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) state = Math.imul(state ^ text.charCodeAt(at), 0x01000193);
  state = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  state = Math.imul(state ^ (state >>> 13), 0xc2b2ae35);
  return ((state ^ (state >>> 16)) >>> 0) / 2 ** 32;
}

export const cases = [
  {
    name: 'prefix',
    layout: '%d{ISO8601_PERIOD}Z [%c] %m%n',
    plain: (
      (now) => (line) =>
        `${now} [app] ${line}`
    )(new Date(ARRIVAL_MS).toISOString()),
  },
  {
    name: 'filter contains',
    steps: [{ filter: { contains: 'ERROR' } }],
    plain: (line) => (line.includes('ERROR') ? line : undefined),
  },
  {
    name: 'drop contains',
    steps: [{ drop: { contains: 'DEBUG' } }],
    plain: (line) => (line.includes('DEBUG') ? undefined : line),
  },
  {
    name: 'filter matches',
    steps: [{ filter: { matches: MATCHES.source } }],
    plain: (line) => (MATCHES.test(line) ? line : undefined),
  },
  {
    name: 'filter matches, any case',
    steps: [{ filter: { matches: '(?i)error|warn' } }],
    plain: (line) => (/error|warn/i.test(line) ? line : undefined),
  },
  {
    name: 'drop matches',
    steps: [{ drop: { matches: MATCHES.source } }],
    plain: (line) => (MATCHES.test(line) ? undefined : line),
  },
  {
    name: 'parse regex',
    steps: [{ parse: { format: 'regex', pattern: FIELDS.source.replace('timestamp', 'time') } }],
    layout: '%p %c [%t] %X{time} %m%n',
    plain(line) {
      const { timestamp, level, thread, logger, message } = fields(line);
      return `${level} ${logger} [${thread}] ${timestamp} ${message}`;
    },
  },
  ofJson(
    'parse json, drop where',
    { drop: { where: 'level == "DEBUG"' } },
    '%X{ts} %p [%t] %c - %m%n',
    (e) => (e.level === 'DEBUG' ? undefined : `${e.ts} ${e.level} [${e.thread}] ${e.logger} - ${e.message}`),
  ),
  {
    name: 'parse grok',
    steps: [
      {
        parse: {
          format: 'grok',
          pattern: String.raw`^%{TIMESTAMP_ISO8601:time} %{LOGLEVEL:level} \[%{DATA:thread}\] %{JAVACLASS:logger} - %{GREEDYDATA:message}`,
        },
      },
    ],
    layout: '%p %c %m%n',
    plain: (line) => ((e) => `${e.level} ${e.logger} ${e.message}`)(fields(line)),
  },
  {
    name: 'parse logfmt',
    input: 'logfmt',
    steps: [{ parse: 'logfmt' }],
    layout: '%p %X{host} %m%n',
    plain(line) {
      const e = {};
      for (const [, key, value] of line.matchAll(/(\w+)=("(?:[^"\\]|\\.)*"|\S*)/g))
        e[key] = value[0] === '"' ? JSON.parse(value) : value;
      return `${e.level} ${e.host} ${e.message}`;
    },
  },
  {
    name: 'parse csv',
    input: 'csv',
    steps: [{ parse: { format: 'csv', columns: ['ts', 'level', 'logger', 'message', 'host', 'pid'] } }],
    layout: '%p %X{host} %m%n',
    plain(line) {
      const cells = Array.from(
        line.matchAll(/(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g),
        (m) => m[2] ?? m[1].replaceAll('""', '"'),
      );
      return `${cells[1]} ${cells[4]} ${cells[3]}`;
    },
  },
  {
    name: 'parse syslog, RFC 3164',
    input: 'rfc3164',
    steps: [{ parse: 'syslog' }],
    layout: '%d{UNIX_MILLIS} %X{host} %c %m%n',
    plain(line) {
      const e =
        /^<(?<pri>\d+)>(?<time>\w{3} +\d+ [\d:]+) (?<host>\S+) (?<app>[^:[]+)(?:\[\d+\])?: (?<message>.*)$/.exec(
          line,
        ).groups;
      return `${Date.parse(`2025 ${e.time} UTC`)} ${e.host} ${e.app} ${e.message}`;
    },
  },
  {
    name: 'parse syslog, RFC 5424',
    input: 'rfc5424',
    steps: [{ parse: 'syslog' }],
    layout: '%d{UNIX_MILLIS} %X{host} %X{data.meta.thread} %m%n',
    plain(line) {
      const e =
        /^<\d+>1 (?<time>\S+) (?<host>\S+) \S+ \S+ \S+ (?<data>-|(?:\[[^\]]*\])+) (?<message>.*)$/.exec(
          line,
        ).groups;
      const data = Object.fromEntries(Array.from(e.data.matchAll(/(\w+)="([^"]*)"/g), (m) => [m[1], m[2]]));
      return `${Date.parse(e.time)} ${e.host} ${data.thread} ${e.message}`;
    },
  },
  {
    name: 'parse combined',
    input: 'combined',
    steps: [{ parse: 'combined' }],
    layout: '%d{UNIX_MILLIS} %X{client} %X{status} %X{path}%n',
    plain(line) {
      const e =
        /^(?<client>\S+) \S+ \S+ \[(?<time>[^\]]+)\] "\S+ (?<path>\S+) \S+" (?<status>\d+) \S+ "[^"]*" "[^"]*"/.exec(
          line,
        ).groups;
      return `${apacheTime(e.time)} ${e.client} ${e.status} ${e.path}`;
    },
  },
  {
    name: 'parse xml',
    input: 'xml',
    steps: [{ parse: 'xml' }],
    layout: '%p %X{host} %m%n',
    plain(line) {
      const { event } = xml.parse(line);
      return `${event.level} ${event.host} ${event.message}`;
    },
  },
  ofJson(
    'filter where',
    { filter: { where: 'pid >= 4102 && host in ["web-1", "web-2"] || logger.endsWith("Pool")' } },
    '%m%n',
    (e) =>
      (e.pid >= 4102 && ['web-1', 'web-2'].includes(e.host)) || e.logger.endsWith('Pool')
        ? e.message
        : undefined,
  ),
  ofJson(
    'timestamp',
    { timestamp: { field: 'ts', pattern: "yyyy-MM-dd'T'HH:mm:ss.SSSX" } },
    '%d{UNIX_MILLIS} %m%n',
    (e) => `${Date.parse(e.ts)} ${e.message}`,
  ),
  ofJson(
    'set',
    { set: { env: 'prod' } },
    '%X{env} %m%n',
    (e) => `${Object.assign(e, { env: 'prod' }).env} ${e.message}`,
  ),
  ofJson('rename', { rename: { host: 'node' } }, '%X{node} %m%n', ({ host, ...rest }) =>
    ((e) => `${e.node} ${e.message}`)({ ...rest, node: host }),
  ),
  ofJson(
    'remove',
    { remove: ['host'] },
    '%X{host}%X{pid} %m%n',
    (e) => (delete e.host, `${e.host ?? ''}${e.pid} ${e.message}`),
  ),
  {
    name: 'mask matches',
    steps: [{ mask: { matches: String.raw`id=\w+` } }],
    plain: (line) => line.replace(/id=\w+/g, '***'),
  },
  mask('email', (line) => line.replace(/[\w.%+-]+@[\w-]+(?:\.[\w-]+)+/g, '***')),
  mask('card', (line) =>
    line.replace(/\b[2-6](?:[ -]?\d){12,18}\b/g, (found) => (luhn(found) ? '***' : found)),
  ),
  mask('ipv4', (line) => line.replace(/\b(?:\d{1,3}\.){3}\d{1,3}\b/g, '***'), 'text'),
  mask('ipv6', (line) => line.replace(/[\da-f]*:[\da-f:]+/gi, (found) => (isIPv6(found) ? '***' : found))),
  mask('secret', (line) =>
    line
      .replace(
        /((?:password|passwd|pwd|secret|token|api[_-]?key|authorization)"?\s*[=:]\s*|bearer )\S+/gi,
        '$1***',
      )
      .replace(/(:\/\/[^\s:/@]*:)[^\s/@]+@/g, '$1***@'),
  ),
  {
    name: 'sample',
    steps: [{ sample: { rate: 0.1 } }],
    plain: (line) => (fnv(line) < 0.1 ? line : undefined),
  },
  {
    name: 'module',
    steps: [{ module: './add-size.js' }],
    layout: '%X{size} %m%n',
    plain(message) {
      const record = {
        message,
        timestamp: ARRIVAL_MS,
        level: 'INFO',
        logger: 'app',
        thread: 'main',
        fields: {},
      };
      addSize(record);
      return `${record.fields.size} ${record.message}`;
    },
  },
  {
    name: 'JSON layout',
    input: 'json',
    steps: [json],
    layout: { format: 'json' },
    plain(line) {
      const { level, logger, thread, message, ...fields } = JSON.parse(line);
      const origin = { source: 'app', host: 'web-1', path: '/var/log/app.log', file: 'app.log' };
      return JSON.stringify({
        timestamp: new Date(ARRIVAL_MS),
        level,
        logger,
        thread,
        message,
        fields,
        origin,
      });
    },
  },
  converter('%d{ISO8601_PERIOD}', (e) => new Date(e.timestamp).toISOString().slice(0, -1)),
  converter('%d{yyyy-MM-dd HH:mm:ss}{Europe/Berlin}', (e) => berlin.format(new Date(e.timestamp))),
  converter('%-5p %20.20t', (e) => `${e.level.padEnd(5)} ${e.thread.slice(-20).padStart(20)}`),
  converter('%p{lowerCase=true}', (e) => e.level.toLowerCase()),
  converter('%c{1.}', (e) => e.logger.replace(/([^.])[^.]*\./g, '$1.')),
  {
    name: '`%X`',
    input: 'json',
    steps: [json],
    layout: '%X%n',
    plain(line) {
      const { level: _l, logger: _c, thread: _t, message: _m, ...rest } = JSON.parse(line);
      return `{${Object.keys(rest)
        .sort()
        .map((key) => `${key}=${rest[key]}`)
        .join(', ')}}`;
    },
  },
  converter(String.raw`%replace{%m}{\d+}{N}`, (e) => e.message.replace(/\d+/g, 'N')),
  converter('%enc{%m}{JSON}', (e) => JSON.stringify(e.message).slice(1, -1)),
  converter('%enc{%m}{HTML}', (e) => e.message.replace(/[&<>"'/]/g, (character) => HTML[character])),
  converter('%equals{%p}{INFO}{-}', (e) => (e.level === 'INFO' ? '-' : e.level)),
  converter('%equalsIgnoreCase{%p}{info}{-}', (e) => (e.level.toLowerCase() === 'info' ? '-' : e.level)),
  converter('%notEmpty{[%t]}', (e) => (e.thread ? `[${e.thread}]` : '')),
  converter('%maxLen{%m}{40}', (e) => (e.message.length > 40 ? `${e.message.slice(0, 40)}...` : e.message)),
  converter('%repeat{-}{8}%m', (e) => `--------${e.message}`),
].map((entry) => ({ input: 'text', steps: [], layout: '%m%n', ...entry }));
