// The common and combined access logs of Apache and nginx. A `-` sets nothing, and what follows the agent is ignored.
import { readInstant } from '../../platform/instant.ts';
import type { TimeZone } from '../../platform/time-zone.ts';
import { compileDateParser, type DateParser, remembering } from '../../layout/dates/date-parser.ts';
import { capturesNamed, type RegexFormat } from './regex.ts';

const raw = String.raw;
const QUOTED_TEXT = raw`[^"\\]*(?:\\.[^"\\]*)*`;
const quoted = (name: string): string => raw` "(?:-"|(?<${name}>${QUOTED_TEXT})")`;

/** Without a port, an address would be taken for the client, so only a name counts. */
const VIRTUAL_HOST = raw`(?:(?<vhost>[\w.*-]+|\[[\da-fA-F:.]+\]):(?<port>\d{1,5})|(?<vhost>[\d.*-]*[a-zA-Z_][\w.*-]*)) `;
/** Behind proxies, X-Forwarded-For takes the client's place: the client, and then each proxy. */
const CLIENT = raw`(?<client>[^\s,]+)(?:, ?(?<proxies>[^\s,]+(?:, ?[^\s,]+){0,16}))?`;
/** A user's name may hold spaces only after an empty ident, or an extra column in front would shift into it. */
const IDENT_AND_USER = raw`(?:- - |- (?<user>(?!- )[^[]{1,256}) |(?<ident>[^\s.:]+) (?:- |(?<user>[^\s[]+) ))`;
const TIME = raw`\[(?<timestamp>(?:\d\d?/[a-zA-Z]{3}/\d{4}[: ]|\d{4}-\d\d-\d\d[T ])\d\d:[^\]]{5,30})\]`;
const PATH = raw`(?:[^\s"\\]|\\\S)[^\s"\\]*(?:\\\S[^\s"\\]*)*`;
const PROTOCOL = raw`(?<protocol>[A-Z]+/[\d.]+)`;
/** Some clients send a path with spaces in it. Anything else that is no request is kept whole. */
const REQUEST =
  raw` "(?:-|(?<request>(?<method>[A-Z][A-Z_-]*) ` +
  raw`(?:(?<path>${PATH})(?: ${PROTOCOL})?|(?<path>/[^"\\]*) ${PROTOCOL})|${QUOTED_TEXT}))"`;

const LINE = new RegExp(
  raw`^(?:${VIRTUAL_HOST})??${CLIENT} ${IDENT_AND_USER}${TIME}${REQUEST} (?:(?<status>\d{3})|-) ` +
    raw`(?:(?<bytes>\d+)|(?<noBytes>-))(?:${quoted('referer')}${quoted('agent')})?(?!\S)`,
  's',
);

export function combinedFormat(zone: TimeZone): RegexFormat {
  return {
    regex: LINE,
    captures: [
      { group: 'timestamp', name: 'timestamp', readTime: timeParser(zone) },
      ...capturesNamed('port', 'status', 'bytes').map((capture) => ({ ...capture, isInteger: true })),
      { group: 'noBytes', name: 'bytes', convert: () => 0 },
      ...capturesNamed('vhost', 'client', 'proxies', 'ident', 'user', 'referer', 'agent'),
      ...capturesNamed('request', 'method', 'path', 'protocol'),
    ],
  };
}

const TIME_PATTERNS = [':HH:mm:ss Z', ':HH:mm:ss.S Z', ':HH:mm:ss', ' HH:mm:ss'];

function timeParser(zone: TimeZone): DateParser {
  const parsers = TIME_PATTERNS.map((clock) => compileDateParser(`d/MMM/yyyy${clock}`, zone));
  return remembering((text, nowMs) => {
    for (const parse of parsers) {
      const epochMs = parse(text, nowMs);
      if (epochMs !== undefined) return epochMs;
    }
    return readInstant(text, zone);
  });
}
