import { MONTHS, WEEKDAYS } from '../../layout/date-pattern.ts';
import { groupsOf, userRegex } from '../../layout/user-regex.ts';

const raw = String.raw;
const shortOrLong = (names: readonly string[]): string =>
  raw`\b(?:${names.map((name) => `${name}|${name.slice(0, 3)}`).join('|')})\b`;
const LEVELS =
  'trace debug info information notice warn warning err error severe crit critical alert emerg emergency fatal panic';

const PATTERNS: Readonly<Record<string, string>> = {
  DATA: '.*?',
  GREEDYDATA: '.*',
  SPACE: raw`\s*`,
  NOTSPACE: raw`\S+`,
  WORD: raw`\b\w+\b`,
  INT: raw`[-+]?\d+`,
  POSINT: raw`\b[1-9]\d*\b`,
  NONNEGINT: raw`\b\d+\b`,
  NUMBER: raw`(?<![\d.])[-+]?(?:\d+(?:\.\d+)?|\.\d+)`,
  BASE10NUM: '%{NUMBER}',
  BASE16NUM: raw`[-+]?(?:0[xX])?[\da-fA-F]+`,
  QUOTEDSTRING: raw`"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'`,
  QS: '%{QUOTEDSTRING}',
  UUID: raw`[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}`,
  LOGLEVEL: raw`\b(?:${LEVELS.split(' ')
    .map((word) => `${word.toUpperCase()}|[${word[0]}${word[0]?.toUpperCase()}]${word.slice(1)}`)
    .join('|')})\b`,
  JAVACLASS: raw`[a-zA-Z_$][\w$]*(?:\.[a-zA-Z_$][\w$]*)*`,

  USERNAME: raw`[\w.-]+`,
  USER: '%{USERNAME}',
  EMAILADDRESS: raw`[\w.%+-]+@%{HOSTNAME}`,
  MAC: raw`[\da-fA-F]{2}(?:[:-][\da-fA-F]{2}){5}|[\da-fA-F]{4}(?:\.[\da-fA-F]{4}){2}`,
  IPV4: raw`(?<!\d)(?:(?:25[0-5]|2[0-4]\d|[01]?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|[01]?\d?\d)(?!\d)`,
  IPV6: raw`(?:(?:[\da-fA-F]{1,4}:){7}[\da-fA-F]{1,4}|(?:[\da-fA-F]{1,4}(?::[\da-fA-F]{1,4}){0,6})?::(?:(?:[\da-fA-F]{1,4}:){0,6}(?:%{IPV4}|[\da-fA-F]{1,4}))?)(?:%\w+)?`,
  IP: '%{IPV4}|%{IPV6}',
  HOSTNAME: raw`\b\w[\w-]{0,62}(?:\.\w[\w-]{0,62})*\b`,
  IPORHOST: '%{IP}|%{HOSTNAME}',
  HOSTPORT: '%{IPORHOST}:%{POSINT}',

  UNIXPATH: raw`/[^\s"'<>|]*`,
  WINPATH: raw`(?:[a-zA-Z]:|\\)\\[^"*?<>|\n]*`,
  PATH: '%{UNIXPATH}|%{WINPATH}',
  URIPROTO: raw`[a-zA-Z][a-zA-Z\d+.-]*`,
  URIHOST: raw`(?:\[%{IPV6}\]|%{IPORHOST})(?::\d+)?`,
  URIPATH: raw`/[^\s"?#]*`,
  URIPARAM: raw`\?[^\s"]*`,
  URIPATHPARAM: '%{URIPATH}%{URIPARAM}?',
  URI: raw`%{URIPROTO}://(?:[^\s/@]+@)?%{URIHOST}?%{URIPATH}?%{URIPARAM}?`,

  YEAR: raw`\d{4}|\d\d`,
  MONTH: shortOrLong(MONTHS),
  MONTHNUM: '1[0-2]|0?[1-9]',
  MONTHDAY: raw`3[01]|[12]\d|0?[1-9]`,
  DAY: shortOrLong(WEEKDAYS),
  HOUR: raw`2[0-3]|[01]?\d`,
  MINUTE: raw`[0-5]\d`,
  SECOND: raw`(?:60|[0-5]?\d)(?:[.,]\d+)?`,
  TIME: raw`%{HOUR}:%{MINUTE}(?::%{SECOND})?(?!\d)`,
  TZ: '[A-Z]{3,4}',
  ISO8601_TIMEZONE: raw`Z|[-+]\d\d(?::?\d\d)?`,
  TIMESTAMP_ISO8601: raw`\d{4}-\d\d-\d\d[T ]%{TIME}%{ISO8601_TIMEZONE}?`,
  DATE_US: '%{MONTHNUM}[-/]%{MONTHDAY}[-/]%{YEAR}',
  DATE_EU: '%{MONTHDAY}[-/.]%{MONTHNUM}[-/.]%{YEAR}',
  DATE: '%{DATE_US}|%{DATE_EU}',
  DATESTAMP: '%{DATE}[ -]%{TIME}',
  HTTPDATE: raw`%{MONTHDAY}/%{MONTH}/\d{4}:%{TIME} [-+]\d{4}`,
  SYSLOGTIMESTAMP: '%{MONTH} +%{MONTHDAY} %{TIME}',

  PROG: raw`[^\s\[\]:]+`,
  SYSLOGHOST: '%{IPORHOST}',
  SYSLOGPROG: raw`%{PROG:program}(?:\[%{POSINT:pid}\])?`,
  SYSLOGBASE: '%{SYSLOGTIMESTAMP:timestamp} %{SYSLOGHOST:logsource} %{SYSLOGPROG}:',
  COMMONAPACHELOG: raw`%{IPORHOST:clientip} %{NOTSPACE:ident} %{NOTSPACE:auth} \[%{HTTPDATE:timestamp}\] "(?:%{WORD:verb} %{NOTSPACE:request}(?: HTTP/%{NUMBER:httpversion})?|%{DATA:rawrequest})" %{INT:response} (?:%{INT:bytes}|-)`,
  COMBINEDAPACHELOG: '%{COMMONAPACHELOG} %{QS:referrer} %{QS:agent}',
};

const MAX_SOURCE_LENGTH = 100_000;

export interface Grok {
  readonly regex: RegExp;
  readonly captures: readonly {
    readonly group: string;
    readonly name: string;
    readonly type?: 'int' | 'float';
  }[];
}

/** Turns each `%{PATTERN:name:type}` into a group. Field names need not be valid group names, so groups get numbers. */
export function expandGrok(pattern: string, definitions: Readonly<Record<string, string>>): Grok {
  const known = new Map(Object.entries({ ...PATTERNS, ...definitions }));
  const generated = new Map<string, Grok['captures'][number]>();

  const expand = (text: string, trail: readonly string[]): string => {
    const source = text.replaceAll(/%\{([^}]*)\}/g, (_, reference: string) => {
      const [id = '', name, type] = reference.split(':').map((part) => part.trim());
      const definition = known.get(id);
      if (definition === undefined)
        throw new Error(`there is no grok pattern ${id}: ${adviceFor(id, [...known.keys()])}`);
      if (trail.includes(id)) throw new Error(`the grok pattern ${id} is defined by itself`);
      if (type !== undefined && type !== 'int' && type !== 'float')
        throw new Error(`"${type}" is not a type: write int or float`);
      if (!name) return `(?:${expand(definition, [...trail, id])})`;
      const group = `$${generated.size}`;
      generated.set(group, { group, name, type });
      return `(?<${group}>${expand(definition, [...trail, id])})`;
    });
    if (source.length > MAX_SOURCE_LENGTH)
      throw new Error(`the pattern grows to over ${MAX_SOURCE_LENGTH} characters`);
    return source;
  };

  const regex = userRegex(expand(pattern, []), 's');
  return {
    regex,
    captures: groupsOf(regex).names.map((group) => generated.get(group) ?? { group, name: group }),
  };
}

function adviceFor(id: string, known: readonly string[]): string {
  const near = known.filter((name) => name.startsWith(id.slice(0, 3).toUpperCase()));
  return near.length > 0 ? `did you mean ${near.join(' or ')}?` : 'add it under definitions';
}
