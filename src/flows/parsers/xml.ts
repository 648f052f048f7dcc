// A record is one small element, for which general XML libraries spend ten times as long on setting up as on reading.
import { newFields } from '../../layout/flow-record.ts';
import type { Fields, FieldValue } from '../../platform/record.ts';
import type { StageContext } from '../stage.ts';
import { MAX_DEPTH } from '../../platform/json-value.ts';
import { addMember, keyWriter, type Parser } from './parser.ts';

const TEXT = '#text';
const NAME = String.raw`[a-zA-Z_\x80-\uffff][\w.:\x80-\uffff-]*`;
const OPEN_TAG = new RegExp(`<${NAME}`, 'y');
const ATTRIBUTE = new RegExp(
  String.raw`[ \t\r\n]+(${NAME})[ \t\r\n]*=[ \t\r\n]*(?:"([^"<]*)"|'([^'<]*)')`,
  'y',
);
const TAG_END = /[ \t\r\n]*\/?>/y;
const REFERENCE = /&(?:(lt|gt|amp|quot|apos)|#(\d{1,7})|#x([\da-fA-F]{1,6}));/g;
const ENTITIES: Readonly<Record<string, string>> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };

interface Element {
  readonly tag: string;
  members: Fields | undefined;
  text: string;
}

/** The root element's attributes and children become keys, and its own text the message. */
export function xmlParser(context: StageContext): Parser {
  const write = keyWriter(context);
  return (text, record) => {
    const root = rootOf(text);
    if (root === undefined) return false;
    if (root.text.trim() !== '') write(record, 'message', root.text.trim());
    for (const key in root.members) write(record, key, root.members[key] ?? null);
    return true;
  };
}

/** Gives nothing unless the text is one well-formed element. A DOCTYPE is refused, so no entity can be declared. */
function rootOf(source: string): Element | undefined {
  const outside: Element = { tag: '', members: undefined, text: '' };
  const open = [outside];
  let root: Element | undefined;
  let at = 0;
  for (let start; (start = source.indexOf('<', at)) >= 0;) {
    const current = open.at(-1)!;
    if (start > at) current.text += decoded(source.slice(at, start));
    if (source[start + 1] === '/') {
      at = source.indexOf('>', start) + 1;
      if (at === 0 || current === outside || source.slice(start + 2, at - 1).trimEnd() !== current.tag)
        return undefined;
      close(open);
    } else if (source[start + 1] === '!' || source[start + 1] === '?') {
      at = skipSpecial(source, start, current);
    } else {
      // A repeated child is a list of objects, so each level of XML can be two of nesting.
      if ((current === outside && root) || open.length > MAX_DEPTH / 2) return undefined;
      at = readOpenTag(source, start, open);
      root ??= open[1];
      if (at > 0 && source[at - 2] === '/') close(open);
    }
    if (at === 0) return undefined;
  }
  return open.length === 1 && (outside.text + source.slice(at)).trim() === '' ? root : undefined;
}

/** Returns the offset after the tag, or 0. */
function readOpenTag(source: string, start: number, open: Element[]): number {
  OPEN_TAG.lastIndex = start;
  if (!OPEN_TAG.test(source)) return 0;
  let at = (ATTRIBUTE.lastIndex = OPEN_TAG.lastIndex);
  const element: Element = { tag: source.slice(start + 1, at), members: undefined, text: '' };
  for (let match; (match = ATTRIBUTE.exec(source)); at = ATTRIBUTE.lastIndex) {
    const name = match[1]!;
    if (name === 'xmlns' || name.startsWith('xmlns:')) continue;
    addMember((element.members ??= newFields()), localName(name), decoded(match[2] ?? match[3]!));
  }
  open.push(element);
  TAG_END.lastIndex = at;
  return TAG_END.test(source) ? TAG_END.lastIndex : 0;
}

function close(open: Element[]): void {
  const { tag, members, text } = open.pop()!;
  if (open.length === 1) return;
  if (members && text.trim() !== '') members[TEXT] = text.trim();
  const value: FieldValue = members ?? text.trim();
  addMember((open.at(-1)!.members ??= newFields()), localName(tag), value);
}

/** Passes a comment, a processing instruction or CDATA. Returns the offset after it, or 0. */
function skipSpecial(source: string, start: number, current: Element): number {
  const isData = source.startsWith('<![CDATA[', start);
  const closer = isData
    ? ']]>'
    : source.startsWith('<!--', start)
      ? '-->'
      : source[start + 1] === '?'
        ? '?>'
        : undefined;
  const end = closer === undefined ? -1 : source.indexOf(closer, start + 2);
  if (closer === undefined || end < 0) return 0;
  if (isData) current.text += source.slice(start + '<![CDATA['.length, end);
  return end + closer.length;
}

function localName(name: string): string {
  return name.slice(name.indexOf(':') + 1);
}

function decoded(text: string): string {
  if (!text.includes('&')) return text;
  return text.replace(REFERENCE, (whole, name?: string, decimal?: string, hex?: string) => {
    if (name !== undefined) return ENTITIES[name] ?? whole;
    const point = Number(decimal ?? `0x${hex}`);
    return point <= 0x10ffff ? String.fromCodePoint(point) : whole;
  });
}
