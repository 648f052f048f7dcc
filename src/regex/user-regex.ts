import { describeError } from '../platform/errors.ts';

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

const TOKEN =
  /\\Q([^]*?)(?:\\E|$)|\\[pPux]\{[^}]*\}|\\[pP][A-Z]|\\[^]|\[(?:\\[^]|\[:\w+:\]|[^\]\\])*\]|\(\?P</g;
const ESCAPE_IN_CLASS = /\\[pPux]\{[^}]*\}|\\[pP][A-Z]|\\[^]/g;
const NEEDS_UNICODE = /(?<!\\)(?:\\\\)*\\(?:[pPux]\{|[pP][A-Z])/;

/** Compiles a JavaScript regex that may also open with flags, as in `(?i)error`, and use the escapes of Java and RE2. */
export function userRegex(pattern: string, flags = ''): RegExp {
  const [opening = '', inline = ''] = /^\(\?([imsu]+)\)/.exec(pattern) ?? [];
  const unicode = NEEDS_UNICODE.test(pattern) ? 'u' : '';
  const source = pattern.slice(opening.length).replaceAll(TOKEN, (token, quoted?: string) => {
    if (quoted !== undefined) return RegExp.escape(quoted);
    if (!token.startsWith('[')) return FOREIGN.get(token) ?? (unicode ? unicodeEscape(token) : token);
    if (/\[:\w+:\]/.test(token))
      throw new Error(String.raw`${token} is a POSIX class: write \d, \s, \w or a range such as [a-z]`);
    return token.replaceAll(ESCAPE_IN_CLASS, (escape) => {
      if (escape === '\\h') return String.raw` \t`;
      return unicode ? unicodeEscape(escape) : escape;
    });
  });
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

/** An escape as JavaScript spells it under the `u` flag, which refuses `\pL`, `\p{Greek}`, `\x{e9}` and `\:`. */
function unicodeEscape(escape: string): string {
  const [, letter, name] = /^\\([pPx])\{?(?:Is(?=[A-Z]))?([^{}]+)\}?$/.exec(escape) ?? [];
  if (letter === 'x') return `\\u{${name}}`;
  if (letter === undefined) return /^\\\W$/.test(escape) ? RegExp.escape(escape[1]!) : escape;
  try {
    return new RegExp(`\\${letter}{${name}}`, 'u').source;
  } catch {
    return `\\${letter}{Script=${name}}`;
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
