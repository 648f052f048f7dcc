// E-mail and IP addresses. Each regex has bounded repeats or cannot start again inside a run, so time is linear.
import { isIPv6 } from 'node:net';
import { backslashesBefore, covering, type Masker } from './masker.ts';

const raw = String.raw;

const LETTER = raw`a-zA-Z0-9\u00c0-\u1fff`;
/** Writers of ASCII-only JSON spell other letters so. */
const ESCAPED_LETTER = raw`\\u(?:00[c-fC-F]|0[1-9a-fA-F][\da-fA-F]|1[\da-fA-F]{2})[\da-fA-F]`;
const LOCAL = raw`(?:${ESCAPED_LETTER}|[${LETTER}_.%+-])`;
const LABEL = raw`(?:[${LETTER}-]|${ESCAPED_LETTER})`;
const AT_SIGNS = ['@', '%40', '%2540', raw`\u0040`, '&#64;', '&#x40;'];
const ANY_AT_SIGN = AT_SIGNS.map((sign) => RegExp.escape(sign)).join('|');
/** It starts from the `@` and looks back, which is several times quicker than trying each word. */
const EMAIL = new RegExp(
  raw`(${ANY_AT_SIGN})(?<=(${LOCAL}{1,256})\1)(?:${LABEL}{1,63}\.){1,8}[${LETTER}]{2,63}(?:--[\w-]{1,59})?`,
  'g',
);

export const email: Masker = {
  hints: AT_SIGNS,
  mask(text, cover) {
    let lastEnd = 0;
    return covering(text, EMAIL, cover, ({ index, 0: domain, 2: local = '' }) => {
      const start = index - local.length;
      const found = {
        start: Math.max(start + escapeTailAt(text, start, index), lastEnd),
        end: index + domain.length,
      };
      lastEnd = found.end;
      return found;
    });
  },
};

/** In JSON or logfmt, a match may begin with the tail of an escape such as `\n`. Returns how long that tail is. */
function escapeTailAt(text: string, start: number, end: number): number {
  if (backslashesBefore(text, start) % 2 === 0 || !/["}\]]\s*$/.test(text.slice(-4))) return 0;
  return /^(?:[nrtbf]|u[\da-fA-F]{4})/.exec(text.slice(start, end))?.[0].length ?? 0;
}

/** A number may follow an escape such as `%20` or `\u003c` directly. */
const AFTER_ESCAPE = raw`(?<=%[\da-fA-F]{2}|\\u[\da-fA-F]{4}|\\x[\da-fA-F]{2})`;
const OCTET = raw`(?:25[0-5]|2[0-4]\d|[01]?\d?\d)`;
/** tcpdump and BSD's netstat write the port as a fifth number. One of a single digit is more likely a version's. */
const IPV4 = new RegExp(
  raw`(?=\d{1,3}\.)(?:(?<!\d|\d\.)|${AFTER_ESCAPE})${OCTET}(?:\.${OCTET}){3}(?:(?!\d|\.\d)|(?=\.[1-9]\d{1,4}(?!\d|\.\d)|\.\d(?::| >)))`,
  'g',
);
const PRODUCTS =
  'Chrome|Chromium|HeadlessChrome|CriOS|Edg|Edge|EdgA|EdgiOS|OPR|Opera|Firefox|FxiOS|Safari|Version';
const BEFORE_VERSION = new RegExp(
  raw`(?:\b(?:${PRODUCTS}|Vivaldi|Brave|Electron|Whale|FBAV|GSA|MicroMessenger|\w*Browser|openresty)/|\b(?i:version)[ =:"']{1,4}|\brv:|(?<![\w.-])v)$`,
);
/** Java writes an address as `host/192.0.2.1`, so after any other product's name only `N.N.0.0` is a version. */
const BEFORE_ROUND_VERSION = /(?:^|[\s("])[A-Z][a-z][A-Za-z]*\/$/;

export const ipv4: Masker = {
  hints: [/\.\d{1,3}\.\d{1,3}\.\d/],
  mask: (text, cover) =>
    covering(text, IPV4, cover, ({ index: start, 0: address }) => {
      const [before, end] = [text.slice(Math.max(start - 32, 0), start), start + address.length];
      const isVersion =
        /[/ =:"'v]$/.test(before) &&
        (BEFORE_VERSION.test(before) || (address.endsWith('.0.0') && BEFORE_ROUND_VERSION.test(before)));
      return isVersion && !/^:\d/.test(text.slice(end, end + 2)) ? undefined : { start, end };
    }),
};

const COLON = '(?::|%3a)';
const IPV6 = new RegExp(
  raw`(?:(?<![\w.\\%])|(?<=\\[nrt]|%(?!3a)[\da-f]{2}|\\u[\da-f]{4}))(?:[\da-f]{0,4}${COLON}){2,8}(?:(?:\d{1,3}\.){3}\d{1,3}|[\da-f]{1,4})?(?!\w)`,
  'gi',
);

/** Two colons together, or more in a row than a time of day has. */
const IPV6_HINT = /::|%3a|:[\da-f]{1,4}:[\da-f]{1,4}:[\da-f]{1,4}:/i;

export const ipv6: Masker = {
  hints: [IPV6_HINT],
  mask: (text, cover) =>
    !IPV6_HINT.test(text)
      ? text
      : covering(text, IPV6, cover, ({ index, 0: found }) => {
          // What was found may have a colon before the address, or a colon or port after it.
          const trimmed = found.replace(/^:(?!:)/, '');
          const address = [trimmed, trimmed.replace(/:\d*$/, '')].find(
            (each) => /\w/.test(each) && isIPv6(each.replaceAll(/%3a/gi, ':')),
          );
          const start = index + found.length - trimmed.length;
          return address === undefined ? undefined : { start, end: start + address.length };
        }),
};
