import { describeError } from '../platform/errors.ts';
import { escapeRegex } from './date-pattern.ts';

/** Other dialects' syntax, which JavaScript would silently take for plain letters. */
const FOREIGN = new Map([
  ['\\A', '(?<![^])'],
  ['\\z', '(?![^])'],
  ['\\Z', String.raw`(?=\n?(?![^]))`],
  ['\\h', String.raw`[ \t]`],
  ['\\R', String.raw`(?:\r\n|[\n\r])`],
  ['\\e', String.raw`\x1b`],
  ['(?P<', '(?<'],
]);

const TOKEN = /\\Q([^]*?)(?:\\E|$)|\\[^]|\[(?:\\[^]|\[:\w+:\]|[^\]\\])*\]|\(\?P</g;

/** Compiles a JavaScript regex that may also open with flags, as in `(?i)error`, and use Java's anchors. */
export function userRegex(pattern: string, flags = ''): RegExp {
  const [opening = '', inline = ''] = /^\(\?([imsu]+)\)/.exec(pattern) ?? [];
  const source = pattern.slice(opening.length).replaceAll(TOKEN, (token, quoted?: string) => {
    if (token.startsWith('[') && /\[:\w+:\]/.test(token)) {
      throw new Error(String.raw`${token} is a POSIX class: write \d, \s, \w or a range such as [a-z]`);
    }
    return quoted === undefined ? (FOREIGN.get(token) ?? token) : escapeRegex(quoted);
  });
  const unicode = /(?<!\\)(?:\\\\)*\\[pPu]\{/.test(source) ? 'u' : '';
  try {
    return new RegExp(source, [...new Set(flags + inline + unicode)].join(''));
  } catch (error) {
    const reason = describeError(error).split(': ').at(-1)?.toLowerCase();
    // oxlint-disable-next-line preserve-caught-error -- its message would repeat the pattern
    throw new Error(
      `"${pattern}" is not a regex (${reason}): use JavaScript's syntax, with \\ before a plain ( [ * + or ?`,
    );
  }
}

/** The names of a regex's named groups, and how many groups it has in all. */
export function groupsOf(regex: RegExp): { names: string[]; count: number } {
  const match = new RegExp(`|${regex.source}`, regex.flags).exec('');
  return { names: Object.keys(match?.groups ?? {}), count: (match?.length ?? 1) - 1 };
}

/** Translates Java's replacement text (`$0`, `$1`, `${name}`, `\$`) into JavaScript's. */
export function replacementFor(regex: RegExp, replacement: string): string {
  const { names, count } = groupsOf(regex);
  return replacement.replaceAll(
    /\\([^])|\$\{(\w+)\}|\$(\d)(\d?)|\$/g,
    (token, escaped?: string, name?: string, first?: string, second?: string) => {
      if (name === undefined && first === undefined) return (escaped ?? token).replace('$', '$$$$');
      if (name !== undefined && names.includes(name)) return `$<${name}>`;
      const [group, rest] =
        Number(`${first}${second}`) <= count ? [`${first}${second}`, ''] : [first, second];
      if (!(Number(group) <= count))
        throw new Error(`the regex has no group ${token}: write a dollar sign as \\$`);
      return (Number(group) === 0 ? '$&' : `$${group?.padStart(2, '0')}`) + rest;
    },
  );
}
