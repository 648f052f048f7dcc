import type { FieldValue } from '../../platform/record.ts';
import type { StageContext } from '../stage.ts';
import { keyWriter, type Parser } from './parser.ts';

/** A key, then perhaps `=` and a quoted or a bare value. */
const PAIR = /[ \t]*([^\s="]+)(?:=(?:"([^"\\]*(?:\\[^][^"\\]*)*)"|(?!")([^ \t]*)))?(?![^ \t])/y;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };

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

function unescaped(text: string): string {
  if (!text.includes('\\')) return text;
  return text.replaceAll(/\\(?:u([\da-f]{4})|([^]))/gi, (whole, code: string | undefined, letter: string) =>
    code === undefined ? (ESCAPES[letter] ?? whole) : String.fromCharCode(Number.parseInt(code, 16)),
  );
}
