// YAML text, and changes to it that leave every other character as it is.
import { isMap, isScalar, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from 'yaml';
import { rendered } from './rendered.ts';

const COMMENT_AFTER_MARK = /^(?:[ \t]+[|>][-+\d]*)?([ \t]+#.*)/;

interface Span {
  readonly start: number;
  readonly end: number;
}

/** An item of a list, or a key with its value. `mark` is just past its dash or colon. */
export interface Entry extends Span {
  readonly mark: number;
  readonly value: ParsedNode | null;
}

export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

export const isFilled = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && Object.keys(value).length > 0;

/** Offsets are always those of the original text: the changes are gathered, and made together by `toString`. */
export class Splicer {
  readonly #text: string;
  readonly #splices: (Span & { text: string })[] = [];

  constructor(text: string) {
    this.#text = text;
  }

  toString(): string {
    let [text, at] = ['', 0];
    for (const splice of this.#splices.toSorted((a, b) => a.start - b.start)) {
      text += this.#text.slice(at, splice.start) + splice.text;
      at = Math.max(at, splice.end);
    }
    return text + this.#text.slice(at);
  }

  entriesOf(node: Collection): Entry[] {
    if (isMap(node))
      return node.items.map(({ key, value }) => {
        const mark = this.#text.indexOf(':', key.range[1]) + 1;
        return { start: key.range[0], mark, end: value ? this.#endOf(value) : key.range[1], value };
      });
    const column = node.range[0] - this.#lineStart(node.range[0]);
    return node.items.map((value) => {
      let start = node.flow ? value.range[0] : this.#lineStart(value.range[0]) + column;
      while (!node.flow && start > node.range[0] && this.#text[start] !== '-')
        start = this.#lineStart(this.#lineStart(start) - 1) + column;
      return { start, mark: node.flow ? start : start + 1, end: this.#endOf(value), value };
    });
  }

  replaceRoot(root: ParsedNode | null, after: unknown): void {
    const [text, end] = [rendered(after, false), this.#text.length];
    if (isMap(root)) this.#splice(root.range[0], this.#endOf(root), text);
    else this.#splice(end, end, `${/[^\n]$/.test(this.#text) ? '\n' : ''}${text}\n`);
  }

  rename(key: ParsedNode, name: string): void {
    this.#splice(key.range[0], key.range[1], rendered(name, true));
  }

  replace(parent: Collection, entry: Entry, after: unknown): void {
    const { start, mark, end, value } = entry;
    const isInline = parent.flow === true || (isMap(value) && value.flow === true && value.items.length > 0);
    const text = rendered(after, isInline);
    const commentFrom = (from: number): string => {
      const found = parent.flow ? null : COMMENT_AFTER_MARK.exec(this.#text.slice(mark, end));
      return found && mark + found[0].length > from ? found[1]! : '';
    };
    if (isMap(parent) && !isInline && isFilled(after) && !text.startsWith('['))
      this.#splice(mark, end, commentFrom(mark) + this.#indented(`\n${text}`, start, 2));
    else if (isScalar(value) && value.source !== '' && !text.includes('\n'))
      this.#splice(value.range[0], end, text + commentFrom(value.range[0]));
    else
      this.#splice(
        mark,
        end,
        (mark === start ? '' : ' ') + this.#indented(text, start, 2) + commentFrom(mark),
      );
  }

  /** Puts the entries that `kept` lists into that order, in the places that they hold between them. */
  reorder(node: Collection, entries: readonly Entry[], kept: readonly number[]): void {
    const spans = entries.map((_, at) => this.#withComments(node, entries, at));
    for (const [at, place] of kept.toSorted((a, b) => a - b).entries()) {
      const [from, to] = [spans[kept[at]!]!, spans[place]!];
      this.#splice(to.start, to.end, this.#text.slice(from.start, from.end));
    }
  }

  insert(node: Collection, entries: readonly Entry[], index: number, texts: readonly string[]): void {
    const first = entries[0]!.start;
    const previous = entries[index - 1];
    // Entries that stand a blank line apart go on so.
    const isSpaced =
      entries.length > 1 && /\n\s*\n/.test(this.#text.slice(entries.at(-2)!.end, entries.at(-1)!.start));
    const separator = node.flow ? ', ' : this.#indented('\n', first);
    for (const text of texts.map((each) => this.#indented(each, first))) {
      if (!previous) this.#splice(first, first, text + separator);
      else if (node.flow) this.#splice(previous.end, previous.end, separator + text);
      else {
        const end = this.#lineEnd(previous.end);
        this.#splice(end, end, (isSpaced ? '\n' : '') + separator + text);
      }
    }
  }

  remove(node: Collection, entries: readonly Entry[], stays: readonly boolean[]): void {
    const hasComments = entries.some(({ end }, at) =>
      this.#text.slice(end, entries[at + 1]?.start ?? node.range[1]).includes('#'),
    );
    for (const [at, entry] of entries.entries()) {
      if (stays[at]) continue;
      const { start, end } = entry;
      const isLeading = at < stays.indexOf(true);
      const lineStart = this.#lineStart(start);
      if (node.flow && hasComments) this.#removeAmongComments(entry);
      else if (node.flow && !isLeading) this.#splice(entries[at - 1]!.end, end, '');
      else if (node.flow || (isLeading && this.#beginsMidLine(entries[0]!))) {
        const next = entries[at + 1]!.start;
        const comment = this.#text.slice(0, next).indexOf('#', this.#lineEnd(end));
        this.#splice(start, comment === -1 ? next : comment, '');
      } else {
        const blank = this.#text[lineStart - 2] === '\n' && !isLeading ? 1 : 0;
        this.#splice(Math.max(lineStart - 1 - blank, 0), this.#lineEnd(end) + (lineStart === 0 ? 1 : 0), '');
      }
    }
  }

  #splice(start: number, end: number, text: string): void {
    this.#splices.push({ start, end, text });
  }

  #lineStart(offset: number): number {
    return offset === 0 ? 0 : this.#text.lastIndexOf('\n', offset - 1) + 1;
  }

  #lineEnd(offset: number): number {
    const end = this.#text.indexOf('\n', offset);
    return end === -1 ? this.#text.length : end;
  }

  #indented(text: string, like: number, more = 0): string {
    return text.replaceAll('\n', `\n${' '.repeat(like - this.#lineStart(like) + more)}`);
  }

  /** Just past the last character of a value, before any comment or line end. */
  #endOf(node: ParsedNode): number {
    if ((isMap(node) || isSeq(node)) && !node.flow) return this.entriesOf(node).at(-1)!.end;
    let end = node.range[1];
    while (/\s/.test(this.#text.charAt(end - 1))) end -= 1;
    return end;
  }

  /** An item of a list, with the comments just above it and the one that ends its last line. */
  #withComments(node: Collection, entries: readonly Entry[], at: number): Span {
    const entry = entries[at]!;
    if (node.flow) return entry;
    const end = this.#lineEnd(entry.end);
    if (this.#beginsMidLine(entries[0]!)) return { start: entry.start, end };
    let start = this.#lineStart(entry.start);
    for (;;) {
      const above = this.#lineStart(start - 1);
      if (above < (entries[at - 1]?.end ?? 0) || !/^\s*#/.test(this.#text.slice(above, start)))
        return { start, end };
      start = above;
    }
  }

  /** In brackets. It takes its comma, and its line if it has one to itself. A comma may end the rest. */
  #removeAmongComments(entry: Entry): void {
    const { start, end } = entry;
    const rest = this.#text.slice(end, this.#lineEnd(end));
    if (this.#beginsMidLine(entry) || !/^\s*,?\s*(?:#.*)?$/.test(rest))
      this.#splice(start, end + /^(?:\s*,)?/.exec(rest)![0].length, '');
    else this.#splice(this.#lineStart(start) - 1, end + rest.length, '');
  }

  /** As the first key of a map does, when the map is an item of a list. */
  #beginsMidLine({ start }: Entry): boolean {
    return /\S/.test(this.#text.slice(this.#lineStart(start), start));
  }
}
