import { decodeKeepingBytes } from '../../framing/raw-bytes.ts';
import type { FieldValue } from '../../platform/record.ts';
import type { StageContext } from '../stage.ts';
import { keyWriter, type Parser } from './parser.ts';

/** A key, then perhaps `=` and a quoted or a bare value. */
const PAIR = /[ \t]*([^\s="]+)(?:=(?:"([^"\\]*(?:\\[^][^"\\]*)*)"|(?!")([^ \t]*)))?(?![^ \t])/y;
const CONTROLS: Readonly<Record<string, string>> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};
const COMMON_ESCAPE = /\\(?:[nrt"\\]|u[\da-fA-F]{4})/g;
/** Hexadecimal and octal escapes stand for bytes, of which several may make one character. */
const GO_ESCAPE =
  /\\(?:[abfnrtv"'\\]|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|(?:\\x[\da-fA-F]{2}|\\[0-3][0-7]{2})+/g;

/** Values are text, and a key with no `=` is `true`. A line needs at least one `=` to count as logfmt. */
export function logfmtParser(context: StageContext): Parser {
  const write = keyWriter(context);
  return (line, record) => {
    const text = line.trimEnd();
    const keys: string[] = [];
    const values: FieldValue[] = [];
    let hasValue = false;
    for (PAIR.lastIndex = 0; PAIR.lastIndex < text.length;) {
      const match = PAIR.exec(text);
      if (match === null) return false;
      const value = match[2] === undefined ? match[3] : unescaped(match[2]);
      hasValue ||= value !== undefined;
      keys.push(match[1]!);
      values.push(value ?? true);
    }
    if (!hasValue) return false;
    for (let index = 0; index < keys.length; index++) write(record, keys[index]!, values[index]!);
    return true;
  };
}

/** Go's escapes count only in a value that has no others, so that `"C:\bin\x64\run"` from another writer survives. */
function unescaped(text: string): string {
  if (!text.includes('\\')) return text;
  const escapes = text.replaceAll(GO_ESCAPE, '').includes('\\') ? COMMON_ESCAPE : GO_ESCAPE;
  return text.replaceAll(escapes, (escape) => {
    const letter = escape[1]!;
    if (letter === 'u' || letter === 'U') return String.fromCodePoint(Number.parseInt(escape.slice(2), 16));
    if (escape.length === 2) return CONTROLS[letter] ?? letter;
    const [, ...codes] = escape.split('\\');
    const bytes = codes.map((code) => Number(code.startsWith('x') ? `0${code}` : `0o${code}`));
    return decodeKeepingBytes(Buffer.from(bytes));
  });
}
