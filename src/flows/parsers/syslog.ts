// Syslog as senders and daemons really write it: RFC 5424, and the many relatives of RFC 3164.
import { newFields } from '../../layout/flow-record.ts';
import { readInstant } from '../../platform/instant.ts';
import { levelOfSeverity, SYSLOG_FACILITIES, SYSLOG_SEVERITIES } from '../../platform/levels.ts';
import type { Fields } from '../../platform/record.ts';
import type { TimeZone } from '../../platform/time-zone.ts';
import { compileDateParser, type DateParser, remembering } from '../../layout/dates/date-parser.ts';
import { addMember } from './parser.ts';
import { capturesNamed, type RegexFormat } from './regex.ts';

const raw = String.raw;
const SEVERITY_ALIASES = new Map(Object.entries({ panic: 'emerg', error: 'err', warn: 'warning' }));

const PRIORITY = raw`<(?<priority>\d\d?|0\d\d|1[0-8]\d|19[01])>`;

const SD_NAME = raw`[^\s="\]]+`;
const SD_VALUE = raw`[^"\\]*(?:\\.[^"\\]*)*`;
const STRUCTURED_DATA = raw`(?:\[${SD_NAME}(?: ${SD_NAME}="${SD_VALUE}")*\])+`;
const orNil = (name: string): string => raw`(?:- |(?<${name}>\S+) )`;
/** Heroku leaves out the structured data. */
const RFC_5424 =
  raw`1 (?:-|(?<timestamp>\d{4}-\S+)) ${['host', 'app', 'pid', 'msgid'].map(orNil).join('')}` +
  raw`(?:(?:-|(?<data>${STRUCTURED_DATA}))(?: \ufeff?|$)|(?!\[))`;

const MONTH = '(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)';
const YEAR = raw`(?:19|20)\d\d`;
const CLOCK = raw`\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?`;
const SHORT_TIME = raw`(?:${YEAR} )?${MONTH} {1,2}\d\d?(?: ${YEAR})? {1,2}${CLOCK}(?: UTC| GMT)?(?: ${YEAR})?`;
const isoTime = (separator: string): string =>
  raw`\d{4}-\d\d-\d\d${separator}${CLOCK}(?:Z|[+-]\d\d(?::?\d\d)?| [+-]\d\d:?\d\d)?`;

const HOST_NAME = raw`[^\s:[\]=,|"<>()%]+`;
const IPV6 = raw`[\da-fA-F]{0,4}:[\da-fA-F]{0,4}:[\da-fA-F:.]{0,40}[\da-fA-F](?:%\w+)?`;
/** An application's own log has a level where syslog has the host. */
const HOST = raw`(?!(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL) )(?<host>${HOST_NAME}|${IPV6})`;
/** BusyBox, OpenWrt, AIX and FreeBSD write the priority to files in words. */
const PRIORITY_NAMES =
  raw`<?(?<facility>${SYSLOG_FACILITIES.join('|')})[.:]` +
  raw`(?<severity>${[...SYSLOG_SEVERITIES, ...SEVERITY_ALIASES.keys()].join('|')})(?:\|[a-z]+)?>? +`;
const APP = raw`(?<app>[^\s:[%][^\s:[]*)`;
const PID = raw`\[(?<pid>[^\s\]]+)\]`;
/** With no pid and no space, only a letter after the colon makes it a tag: `CEF:0|` and `http://` are text. */
const TAG = raw`${APP}(?:${PID}(?:: ?| |$)|:(?: |$|(?=[a-zA-Z])))`;
const HOST_AND_TAG =
  raw`(?:Message forwarded from (?<host>${HOST_NAME}): (?:${TAG})?` +
  raw`|${PRIORITY_NAMES}(?:(?:${HOST} )?${TAG})?` +
  raw`|${HOST}(?: +: | +(?!: | )|$)(?:${PRIORITY_NAMES})?(?:${TAG})?` +
  raw`|${TAG})`;
const WEEKDAY = '(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) ';
const timed = (separator: string): string =>
  raw`(?:${WEEKDAY})?(?<timestamp>${SHORT_TIME}|${isoTime(separator)})`;

/**
 * A message counter, the host, a sequence number, and a time or uptime, each ended by a colon. IOS XR puts a card's
 * name before the time. A star or dot before the time says that the clock is not synchronised.
 */
const CISCO =
  raw`(?:(?<sequence>\d+): |: ?)?(?:(?<host>[a-zA-Z][\w.-]*|\d+\.\d+\.\d+\.\d+)(?:: | (?=\w+/)))?(?:\d+: )?(?:\w+/[\w/]+:)?` +
  raw`(?:(?:[*.]?(?<timestamp>${SHORT_TIME}(?: [a-zA-Z]+)?|${isoTime('T')})|\d+:\d\d:\d\d|\d+[ywd]\d+[wdh]) ?: +)?`;
/** It stays in the message, as people search for it there. */
const MNEMONIC = raw`(?=%(?<msgid>[A-Z][\w-]*-\d-\w+) ?:)`;
const CISCO_WITHOUT_MNEMONIC = raw`(?:(?<sequence>\d+): [*.]?|[*.])(?<timestamp>${SHORT_TIME}(?: [a-zA-Z]+)?): ?`;

const AFTER_PRIORITY = [
  RFC_5424,
  raw`${timed('[T ]')} +${HOST_AND_TAG}(?!%)`,
  raw`${CISCO}(?:${APP}${PID}: )?${MNEMONIC}`,
  raw`${timed('[T ]')}(?: +${HOST_AND_TAG}|:? +|$)(?:${MNEMONIC})?`,
  CISCO_WITHOUT_MNEMONIC,
  raw`${APP}${PID}: ?`,
  // All the rest is the message, unless it is a broken RFC 5424 header.
  raw`(?!1 (?:- |\d{4}-))`,
];
/** Files mostly lack the priority, so there a line must have a time, and a host or tag. */
const WITHOUT_PRIORITY = [raw`${timed('T')} +${HOST_AND_TAG}`, raw`${CISCO}${MNEMONIC}`];

const LINE = new RegExp(
  raw`^(?:${PRIORITY} ?(?:${AFTER_PRIORITY.join('|')})|${WITHOUT_PRIORITY.join('|')})(?<message>.*)`,
  's',
);

export function syslogFormat(zone: TimeZone): RegexFormat {
  const severityNamed = (name: string): string => SEVERITY_ALIASES.get(name) ?? name;
  return {
    regex: LINE,
    captures: [
      { group: 'priority', name: 'level', convert: (text) => levelOfSeverity(Number(text) & 7)! },
      { group: 'priority', name: 'facility', convert: (text) => SYSLOG_FACILITIES[Number(text) >> 3]! },
      { group: 'priority', name: 'severity', convert: (text) => SYSLOG_SEVERITIES[Number(text) & 7]! },
      {
        group: 'severity',
        name: 'level',
        convert: (text) => levelOfSeverity(SYSLOG_SEVERITIES.indexOf(severityNamed(text)))!,
      },
      { group: 'severity', name: 'severity', convert: severityNamed },
      { group: 'timestamp', name: 'timestamp', readTime: timeParser(zone) },
      { group: 'app', name: 'logger' },
      { group: 'data', name: 'data', convert: structuredData },
      ...capturesNamed('facility', 'sequence', 'host', 'app', 'pid', 'msgid', 'message'),
    ],
  };
}

const TIME_PARTS = new RegExp(
  raw`^(?:(\d+) )?(\w+ +\d+)(?: (\d{4}))? +([\d:]+)(?:[.,](\d+))?(?: ([a-z]+))?(?: (\d+))?(?: ([a-z]+))?$`,
  'i',
);

/** A zone's name that is not known, as a router's own may be, leaves the time in `zone`. */
function timeParser(zone: TimeZone): DateParser {
  const parsers = new Map<string, DateParser>();
  const parseBy = (pattern: string, text: string, nowMs: number): number | undefined =>
    parsers.getOrInsertComputed(pattern, () => compileDateParser(pattern, zone))(text, nowMs);
  const parseShortTime = remembering((text, nowMs) => {
    const [, yearFirst, day, yearSecond, clock, fraction = '0', utc, yearLast, zoneName = utc] =
      TIME_PARTS.exec(text) ?? [];
    const year = yearFirst ?? yearSecond ?? yearLast;
    const pattern = `${year ? 'yyyy ' : ''}MMM d H:mm:ss.S`;
    const time = `${year ?? ''} ${day} ${clock}.${fraction}`;
    const zoned = zoneName === undefined ? undefined : parseBy(`${pattern} z`, `${time} ${zoneName}`, nowMs);
    return zoned ?? parseBy(pattern, time, nowMs);
  });
  return (text, nowMs) => (text[4] === '-' ? readInstant(text, zone) : parseShortTime(text, nowMs));
}

const SD_TOKEN = new RegExp(raw`\[(${SD_NAME})| (${SD_NAME})="(${SD_VALUE})"`, 'gs');

/** Reads `[id name="value"]...`, which `LINE` has checked. */
function structuredData(text: string): Fields {
  const data = newFields();
  let element = data;
  SD_TOKEN.lastIndex = 0;
  for (let match; (match = SD_TOKEN.exec(text));) {
    const [, id, name = '', value = ''] = match;
    if (id !== undefined) element = (data[id] ??= newFields()) as Fields;
    else addMember(element, name, value.includes('\\') ? value.replaceAll(/\\(["\\\]])/g, '$1') : value);
  }
  return data;
}
