// The syntax of Log4j patterns, shared by layouts and file patterns. Backslashes are plain text here.

/** The `-20.30` of `%-20.30c`. Widths count UTF-16 code units. */
export interface Padding {
  readonly minWidth: number;
  /** `Infinity` when there is no limit. */
  readonly maxWidth: number;
  readonly alignLeft: boolean;
  readonly zeros: boolean;
  /** Whether text that is too long keeps its start (`%.-5m`) instead of its end. */
  readonly keepStart: boolean;
}

export interface LiteralNode {
  readonly kind: 'literal';
  readonly text: string;
}

export interface ConverterNode {
  readonly kind: 'converter';
  readonly name: string;
  /** The text inside each pair of braces. */
  readonly options: readonly string[];
  readonly padding: Padding | undefined;
  /** Where its `%` stands, from 1. */
  readonly column: number;
}

export type PatternNode = LiteralNode | ConverterNode;

const MAX_WIDTH = 65_536;

/**
 * The longest of `names` wins and the rest is text, so `%mxyz` is `%m` and `xyz`. `%%` is a percent sign.
 * `reserved` words also give a node, for the caller to refuse, but are never suggested.
 */
export function parsePattern(
  pattern: string,
  names: readonly string[],
  reserved: readonly string[] = [],
): PatternNode[] {
  const nodes: PatternNode[] = [];
  let text = '';
  for (let at = 0; at < pattern.length;) {
    if (pattern[at] !== '%' || at === pattern.length - 1 || pattern[at + 1] === '%') {
      text += pattern[at];
      at += pattern[at] === '%' ? 2 : 1;
      continue;
    }
    if (text !== '') nodes.push({ kind: 'literal', text });
    text = '';
    const { node, end } = readConverter(pattern, at, names, reserved);
    nodes.push(node);
    at = end;
  }
  if (text !== '') nodes.push({ kind: 'literal', text });
  return nodes;
}

function readConverter(
  pattern: string,
  start: number,
  names: readonly string[],
  reserved: readonly string[],
): { node: ConverterNode; end: number } {
  const column = start + 1;
  const [, modifiers = '', word = ''] = /^%(-?\d*(?:\.-?\d+)?)([a-zA-Z]*)/.exec(pattern.slice(start)) ?? [];
  const [name] = [
    ...names.filter((known) => word.startsWith(known)),
    ...reserved.filter((known) => known === word),
  ].sort((a, b) => b.length - a.length);
  if (name === undefined) {
    throw new Error(
      `"%${modifiers}${word}" at column ${column} is not a converter: ${adviceFor(word, names)}`,
    );
  }
  const options: string[] = [];
  let end = column + modifiers.length + name.length;
  while (pattern[end] === '{') {
    const close = closingBrace(pattern, end);
    options.push(pattern.slice(end + 1, close));
    end = close + 1;
  }
  return { node: { kind: 'converter', name, options, padding: paddingOf(modifiers), column }, end };
}

function adviceFor(word: string, names: readonly string[]): string {
  if (word === '') return 'write a percent sign as %%';
  const meant = names.find((name) => name.toLowerCase() === word.toLowerCase());
  return meant === undefined ? `use one of %${names.join(' %')}` : `did you mean %${meant}?`;
}

function closingBrace(pattern: string, open: number): number {
  for (let at = open, depth = 0; at < pattern.length; at++) {
    if (pattern[at] === '{') depth++;
    else if (pattern[at] === '}' && --depth === 0) return at;
  }
  throw new Error(`the "{" at column ${open + 1} is never closed: add a "}"`);
}

function paddingOf(modifiers: string): Padding | undefined {
  if (modifiers === '') return undefined;
  const [min = '', max] = modifiers.split('.');
  const minWidth = Number(min.replace('-', ''));
  if (minWidth > MAX_WIDTH) throw new Error(`a width of ${minWidth} is above the limit of ${MAX_WIDTH}`);
  return {
    minWidth,
    maxWidth: max === undefined ? Infinity : Math.abs(Number(max)),
    alignLeft: min.startsWith('-'),
    zeros: min.startsWith('0'),
    keepStart: max?.startsWith('-') ?? false,
  };
}
