// Passwords, keys and tokens: found by the name before them, by their place in a URL or command, or by their own form.
import { covering, type Finding, type Masker } from './masker.ts';
import { endOfBare, endOfBrackets, QUOTE, quotedAt } from './secret-values.ts';

const raw = String.raw;

const KEY_KINDS =
  'api|access|private|secret|auth|account|encryption|signing|master|license|subscription|client';
const NAME =
  raw`(?:password|passwd|passphrase|passcode|pwd|pass(?<=(?<![a-z])pass|(?:db|user|key|store|%[\da-f]{2}|\\[nt])pass)|secret|token|jwt|credential` +
  raw`|(?:${KEY_KINDS})[_ .-]?key|authorization|cookie|jsessionid|phpsessid|amz-signature)` +
  raw`(?:(?<!token)s|\d|[_.-]?(?:confirm|confirmation|hash|base|value))?`;

/** A field with such a name is hidden whole. */
export const SECRET_NAME = new RegExp(`${NAME}$`, 'i');
const ANY_NAME = new RegExp(NAME, 'gi');

const sticky = (source: string): RegExp => new RegExp(source, 'iy');
const GAP = raw`(?:[ \t]|\\{1,8}t|%20|%09){0,40}`;
const SPACE = raw`(?:\s|\\{1,8}[nt]|%20|%09){0,40}`;
/** After the name's closing quote or bracket: `=`, `:`, Ruby's and PHP's `=>` and their like, also encoded. */
const ASSIGNMENT = sticky(
  raw`(${QUOTE}){0,2}(?:\]|%5d)?${QUOTE}?${GAP}(=>|=\\u003e|=&gt;|:=|->|={1,3}|:(?!:)|%3[ad]|%253[ad]|\\u003d|is:)${SPACE}`,
);
/** `name="password" value="X"`, `{"name":"password","value":"X"}` and YAML's two lines. */
const NAME_THEN_VALUE = sticky(raw`${QUOTE}?,?\s{0,40}(${QUOTE})?value${QUOTE}?\s?([=:])\s?`);
/** `('password', 'X')` and `["--password", "X"]`. */
const NEXT_ITEM = sticky(raw`${QUOTE},\s?(?=[bu]?${QUOTE})`);
const PAIR_START = new RegExp(raw`(?:[([]\s?[bu]?${QUOTE}|${QUOTE}--?)[\w.-]*$`);
/** SQL's `PASSWORD 'X'` and `PASSWORD('X')`, and `setPassword("X")`. */
const BEFORE_STRING = sticky(raw`(?:[ \t]{1,4}(?:is )?|\s?\(\s?)(?=[bruen]?${QUOTE}[^\s,}\]])`);
const FLAG_START = /(?:^|[\s"'=])--?[\w.-]*$/;
const AFTER_FLAG = sticky(raw`[ \t]{1,8}(?!--)`);
const TAG_START = /(?:<|&lt;|\\u003c)[\w:.-]*$/;
const TAG_REST = sticky(raw`(?:\s[^<>]{0,256}?)?(?<!/)(?:>|&gt;|\\u003e)`);
const CLOSING_TAG = new RegExp(raw`(?:<|&lt;|\\u003c)\\?/[\w:.-]{0,64}?${NAME}(?:>|&gt;|\\u003e)`, 'gi');

const END_OF_JSON_STRING = sticky(raw`\\*"(?:,\s?\\*"[\w@.-]+\\*":|[}\]]+$)`);
const JSON_SCALAR = sticky(raw`(?:-?\d[\d.e+-]*|true|false|null)(?=\s*(?:[,}\]]|\\n|$))`);
/** Schemes whose credentials are one word. Others, such as Digest and AWS's, take the rest of the line. */
const ONE_WORD_SCHEME = sticky(raw`(?:bearer|basic|token|negotiate|ntlm|api-?key|jwt|bot|splunk)[ \t]+`);
const REST_OF_PARAMETER = sticky(raw`[^\s&"\\]*`);
/** Where the next pair begins, after a value that may hold spaces. */
const NEXT_PAIR = /\s+[\w.-]+[=:]/;

/** The place after the regex, if it matches at `at`. */
function after(regex: RegExp, text: string, at: number): number | undefined {
  regex.lastIndex = at;
  return regex.test(text) ? regex.lastIndex : undefined;
}

/** The value that belongs to a secret's name, in whichever way the two are joined. */
function valueOfName(text: string, { index, 0: name }: RegExpExecArray): Finding | undefined {
  const nameEnd = index + name.length;
  if (/[a-z]/i.test(text[nameEnd] ?? '')) return undefined;
  const before = text.slice(Math.max(index - 64, 0), index);
  for (const joint of [ASSIGNMENT, NAME_THEN_VALUE]) {
    joint.lastIndex = nameEnd;
    const [, quote, operator] = joint.exec(text) ?? [];
    if (operator === undefined) continue;
    const start = joint.lastIndex;
    if (operator.startsWith('%')) return inEncodedParameter(text, start);
    // `password= user=ann` has an empty value.
    if (operator === '=' && /^=\s+[\w.-]+=[^=\s]/.test(text.slice(nameEnd, start + 66))) return undefined;
    if (quote === undefined && after(END_OF_JSON_STRING, text, start)) return undefined;
    return (
      quotedAt(text, start) ?? unquotedAt(text, start, name, before, operator === ':' ? quote : undefined)
    );
  }
  const flagValue = FLAG_START.test(before) ? after(AFTER_FLAG, text, nameEnd) : undefined;
  if (flagValue !== undefined) return valueAt(text, flagValue);
  const content = TAG_START.test(before) ? after(TAG_REST, text, nameEnd) : undefined;
  if (content !== undefined) {
    CLOSING_TAG.lastIndex = content;
    return { start: content, end: CLOSING_TAG.exec(text)?.index ?? endOfText(text, content) };
  }
  const string = after(
    PAIR_START.test(before) && after(NEXT_ITEM, text, nameEnd) ? NEXT_ITEM : BEFORE_STRING,
    text,
    nameEnd,
  );
  return string === undefined ? undefined : quotedAt(text, string);
}

/** Text that was encoded for a URL has its own quotes and separators hidden, so the rest of the parameter goes. */
function inEncodedParameter(text: string, start: number): Finding | undefined {
  const end = after(REST_OF_PARAMETER, text, start)!;
  return end > start ? { start, end } : undefined;
}

/** The end of the text, or of the JSON string that it ends with. */
function endOfText(text: string, start: number): number {
  return /"[}\]]*$/.test(text.slice(-8)) ? Math.max(endOfBare(text, start, true), start) : text.length;
}

/** `keyQuote` is present if the name is a key in JSON, where the cover must be a string. */
function unquotedAt(
  text: string,
  start: number,
  name: string,
  before: string,
  keyQuote?: string,
): Finding | undefined {
  const scalarEnd = keyQuote === undefined ? undefined : after(JSON_SCALAR, text, start);
  if (scalarEnd !== undefined) return { start, end: scalarEnd, quote: keyQuote };
  if (start < text.length && '[{('.includes(text[start]!)) {
    const end = endOfBrackets(text, start);
    // `{bcrypt}X` goes on after its bracket.
    return {
      start,
      end: /[^\s,;)\]}"'\\]/.test(text[end] ?? '') ? endOfBare(text, end) : end,
      quote: keyQuote,
    };
  }
  const credentials = after(ONE_WORD_SCHEME, text, start);
  let end = endOfBare(text, credentials ?? start);
  if (credentials !== undefined && end === credentials) end = endOfBare(text, start, true);
  else if (credentials !== undefined) return { start, end };
  else if (/^(?:cookie|authorization)/i.test(name)) end = endOfBare(text, start, true);
  else if (text[end] === ' ' && /(?:^|[\n;])\s*[\w.-]*$/.test(before)) {
    // A line of a configuration file, or a part of a connection string, may hold spaces.
    const rest = text.slice(end, endOfBare(text.slice(0, end + 256), end, true));
    end += NEXT_PAIR.exec(rest)?.index ?? rest.length;
  }
  return end > start ? { start, end } : undefined;
}

function valueAt(text: string, start: number): Finding | undefined {
  const found = quotedAt(text, start) ?? { start, end: endOfBare(text, start) };
  return found.end > start ? found : undefined;
}

/** Words after which a secret follows with no name. */
const INTRODUCTION = new RegExp(
  [
    raw`(?<![a-z])bearer(?:[ \t]{1,4}|%20|\+)`,
    raw`identified (?:with \w{1,40} )?(?:by|as) (?!password\b)`,
    raw`\b(?:mysql\w{0,8}|mariadb|sshpass) (?:\S{1,128} ){0,12}?-p ?(?!-)`,
    raw`\bcurl (?:\S{1,256} ){0,24}?(?:-u ?|--user[ =])["']?[^\s:]{1,128}:`,
  ].join('|'),
  'gi',
);

/** It runs to the last `@`, as people leave `@`, `/` and `#` in passwords. Digits before a `/` are a port. */
const URL_PASSWORD = new RegExp(
  [
    raw`(:(?:\\?/){2}[^\s:/"[]{0,256}:)(?!\d{1,5}\\?[/?#])[^\s"]{1,512}(?=@[\w[/%$-])`,
    raw`(:(?:\\?/){2})[\w-]{20,256}(?=@)`,
    raw`(%3a%2f%2f[\w.-]{0,256}%3a)(?!\d{1,5}%2f)[^\s"&]{1,512}(?=%40)`,
    raw`(jdbc:oracle:\w{1,8}:\w{1,128}/)[^\s"]{1,256}(?=@)`,
    raw`(:)(?<=\w:)[^\s":]{1,128}(?=@(?:tcp|unix)\()`,
  ].join('|'),
  'gi',
);

/** JWTs, private keys, and the tokens of GitHub, GitLab, Slack and Stripe. */
const SELF_EVIDENT = new RegExp(
  [
    raw`eyJ(?<!eyJ[\w-]{0,256}eyJ)[\w-]{7,2048}(?:\.[\w-]*){2}(?:(?:\.[\w-]+){2})?`,
    raw`-----BEGIN [A-Z ]{0,20}PRIVATE KEY[^"]*?(?:-----END [A-Z ]{1,40}-----|(?=\\*"|$))`,
    raw`\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_live_)[\w-]{16,}`,
  ].join('|'),
  'g',
);

const HINT = new RegExp(
  raw`pass|pwd|secret|token|jwt|credential|key|authorization|cookie|sess|signature|bearer|identified|mysql|mariadb|curl ` +
    raw`|@|%40|eyJ|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|k_live_`,
  'i',
);

export const secret: Masker = {
  hints: [HINT],
  mask(text, cover) {
    if (!HINT.test(text)) return text;
    const keyless = text.replace(SELF_EVIDENT, () => cover);
    const urlless = covering(keyless, URL_PASSWORD, cover, (match) => ({
      start: match.index + match.slice(1).join('').length,
      end: match.index + match[0].length,
    }));
    const named = covering(urlless, ANY_NAME, cover, (match) => valueOfName(urlless, match));
    return covering(named, INTRODUCTION, cover, (match) => valueAt(named, match.index + match[0].length));
  },
};
