import {
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  parseDocument,
  visit,
} from 'yaml';
import type { Alias, Document, Node, Pair, Scalar, YAMLMap } from 'yaml';
import { describeError } from '../platform/errors.ts';
import { formatPath, type Problem } from '../platform/problems.ts';
import { requireDecoded } from '../platform/read-text.ts';
import { isPathOption } from './paths.ts';
import { expand, type Expansion, foreignReferenceIn, messageAbout, withoutValues } from './references.ts';
import { suggestion } from '../platform/suggest.ts';
import { explainYamlError, isContained, quotingHint } from './yaml-errors.ts';

const MAX_ALIASES = 1000;
/** The parser keeps up to a kilobyte for each key, value, space and punctuation mark. A forwarder has about 80. */
const MAX_TOKENS = 200_000;

/** With no space after its colon, a key and its value are one piece of text, which a message would quote. */
const RUN_TOGETHER = /((?:pass(?:word|phrase)|secret\w*|token|seed|key):\u00A0?)[^\s"]+/gi;

const blanked = (text: string): string => text.replaceAll(RUN_TOGETHER, '$1...');
const keyOf = (pair: Pair): string => String(isScalar(pair.key) ? pair.key.value : pair.key);
const isMerge = (pair: Pair): boolean => isScalar(pair.key) && pair.key.source === '<<';
const startOf = (node: unknown): number => (isNode(node) ? (node.range?.[0] ?? 0) : 0);

export interface PlacedProblem {
  readonly line: number;
  readonly column: number;
  /** The option that it is about. A mistake of syntax has none. */
  readonly path: readonly PropertyKey[];
  readonly message: string;
}

export function describeProblem({ line, column, path, message }: PlacedProblem): string {
  return `${line}:${column}: ${path.length > 0 ? `${formatPath(path)}: ` : ''}${message}`;
}

/** A configuration file's data, and the problems found in it by their positions. */
export class YamlFile {
  /** With references expanded. Undefined if the syntax is too broken to say what was meant. */
  readonly data: unknown;
  readonly #text: string;
  readonly #lines = new LineCounter();
  readonly #document: Document;
  readonly #targets = new Map<Alias, Node>();
  readonly #pairs = new Map<YAMLMap, Map<PropertyKey, Pair>>();
  readonly #expansions = new Map<unknown, Expansion>();
  readonly #problems: { offset: number; path?: PropertyKey[]; message: string }[] = [];
  /** Lines that could not be read. Whatever else seems wrong on them follows from that. */
  readonly #brokenLines = new Set<number>();

  constructor(text: string, baseDir: string) {
    // YAML counts a lone CR as a line end, but the parser does not.
    this.#text = text.replaceAll(/\r\n?/g, '\n');
    const isTooLong =
      this.#text.length > MAX_TOKENS / 2 &&
      new Lexer()
        .lex(this.#text)
        .drop(MAX_TOKENS)
        .some(() => true);
    this.#document = parseDocument(isTooLong ? '' : this.#text, {
      lineCounter: this.#lines,
      merge: true,
      prettyErrors: false,
      stringKeys: true,
      // The parser's own check takes quadratic time.
      uniqueKeys: false,
    });
    const errors = [...this.#document.errors, ...this.#document.warnings];
    // A tab upsets the indentation of the sound lines around it.
    const tabs = errors.filter(({ code }) => code === 'TAB_AS_INDENT');
    for (const error of tabs.length > 0 ? tabs : errors)
      this.#markBroken(error.pos[0], (line) => explainYamlError(error, line));
    if (isTooLong)
      this.#problems.push({
        offset: 0,
        message: `there are more than ${MAX_TOKENS} keys, values and marks between them: split it among several services`,
      });
    else if (errors.every(isContained) && this.#readNodes(baseDir)) this.data = this.#toData();
  }

  /** Records a problem that was found in `data`. */
  report({ path, message, inKey }: Problem): void {
    const { key, value, found } = this.#locate(path);
    const offset = startOf(
      found && !inKey && isScalar(value) && value.source !== '' ? value : (key ?? value),
    );
    if (this.#brokenLines.has(this.#lines.linePos(offset).line)) return;
    const expansion = found && !inKey ? this.#expansions.get(value) : undefined;
    const safe = expansion?.text
      ? messageAbout(expansion, message)
      : withoutValues(message, this.#expansions.values());
    this.#problems.push({ offset, path, message: safe });
  }

  /** From the top down. */
  problems(): PlacedProblem[] {
    return this.#problems
      .toSorted((a, b) => a.offset - b.offset)
      .map(({ offset, path = [], message }) => {
        const { line, col } = this.#lines.linePos(offset);
        const safePath = path.map((key) => (typeof key === 'string' ? blanked(key) : key));
        return { line, column: col, path: safePath, message: blanked(message) };
      });
  }

  /** Where the value at `path` is written, through aliases and merges. Line ends count as one character. */
  rangeOf(path: readonly PropertyKey[]): readonly [start: number, end: number, ...number[]] | undefined {
    const { value, found } = this.#locate(path);
    return found && isNode(value) ? (value.range ?? undefined) : undefined;
  }

  #markBroken(offset: number, explain: (line: string) => string): void {
    const { line, col } = this.#lines.linePos(offset);
    if (this.#brokenLines.has(line)) return;
    this.#brokenLines.add(line);
    const start = offset - col + 1;
    this.#problems.push({ offset, message: explain(this.#text.slice(start, start + 500).split('\n')[0]!) });
  }

  /** Checks and expands every node. Returns whether all aliases can be followed. */
  #readNodes(baseDir: string): boolean {
    const anchors = new Map<string, Node>();
    let aliasesHold = true;
    visit(this.#document, {
      Node: (role, node, ancestors) => {
        if (isAlias(node)) {
          aliasesHold = this.#readAlias(node, anchors, ancestors) && aliasesHold;
          return;
        }
        if (node.anchor) anchors.set(node.anchor, node);
        if (isMap(node)) this.#checkKeys(node);
        if (isScalar(node)) this.#readScalar(node, role === 'key', ancestors, baseDir);
      },
    });
    return aliasesHold;
  }

  #readAlias(alias: Alias, anchors: Map<string, Node>, ancestors: readonly unknown[]): boolean {
    const target = anchors.get(alias.source);
    if (target && !ancestors.includes(target)) {
      this.#targets.set(alias, target);
      return true;
    }
    this.#markBroken(startOf(alias), (line) => {
      if (target) return `*${alias.source} stands inside the value that it names`;
      const advice =
        anchors.size > 0 ? suggestion(alias.source, [...anchors.keys()]) : 'if it is text, quote it';
      return quotingHint(line) ?? `there is no such anchor above this line: ${advice}`;
    });
    return false;
  }

  #checkKeys(map: YAMLMap): void {
    const offsets = new Map<string, number>();
    for (const pair of map.items.filter((item) => !isMerge(item))) {
      const [key, offset] = [keyOf(pair), startOf(pair.key)];
      const first = offsets.get(key);
      if (first === undefined) offsets.set(key, offset);
      else {
        const message = `"${key}" is already set on line ${this.#lines.linePos(first).line}: keep one of the two`;
        this.#problems.push({ offset, message });
      }
    }
  }

  #readScalar(scalar: Scalar, isKey: boolean, ancestors: readonly unknown[], baseDir: string): void {
    // As numbers, 007 and 1.10 would lose digits. They are converted later if a number is wanted.
    if (typeof scalar.value === 'number' && String(scalar.value) !== scalar.source)
      scalar.value = scalar.source;
    const written = scalar.value;
    if (typeof written !== 'string') return;
    try {
      requireDecoded(written);
      if (isKey) return;
      if (scalar.type === 'PLAIN' && /^[“‘„].*[”’“]$/.test(written)) {
        throw new Error(`YAML takes curly quotes for part of the value: type straight ones (" or ')`);
      }
      if (!written.includes('$')) return;
      const keys = ancestors
        .filter(isPair)
        .filter((pair) => !isMerge(pair))
        .map(keyOf);
      // Outside a path, a `${...}` can be a regex's group.
      const foreign = isPathOption(keys) ? foreignReferenceIn(written) : undefined;
      if (foreign) throw new Error(`"${foreign}" is not a reference: write \${env:NAME} or \${file:PATH}`);
      const expansion = expand(written, baseDir);
      scalar.value = expansion.text;
      if (expansion.values.size > 0) this.#expansions.set(scalar, expansion);
    } catch (error) {
      this.#markBroken(startOf(scalar), () => describeError(error));
    }
  }

  #toData(): unknown {
    try {
      return this.#document.toJS({ maxAliasCount: MAX_ALIASES }) ?? {};
    } catch (error) {
      const isExcessive = error instanceof ReferenceError;
      const message = isExcessive
        ? `aliases repeat a value more than ${MAX_ALIASES} times`
        : describeError(error);
      this.#problems.push({ offset: startOf([...this.#targets.keys()].at(-1)), message });
      return undefined;
    }
  }

  #follow(node: unknown): unknown {
    return isAlias(node) ? this.#targets.get(node) : node;
  }

  #pairIn(map: unknown, key: PropertyKey): Pair | undefined {
    if (!isMap(map)) return undefined;
    const own = this.#pairs
      .getOrInsertComputed(map, () => new Map(map.items.map((pair) => [keyOf(pair), pair])))
      .get(key);
    if (own) return own;
    const merged = map.items.filter(isMerge).flatMap(({ value }) => (isSeq(value) ? value.items : [value]));
    return merged.map((source) => this.#pairIn(this.#follow(source), key)).find(Boolean);
  }

  /** The nodes at `path`, or at as much of it as was written. */
  #locate(path: readonly PropertyKey[]): { key: unknown; value: unknown; found: boolean } {
    let key: unknown;
    let value: unknown = this.#document.contents;
    for (const step of path) {
      if (typeof step === 'number') {
        // A list's only item may be written bare.
        if (isSeq(value)) [key, value] = [undefined, this.#follow(value.items[step])];
        continue;
      }
      const pair = this.#pairIn(value, step);
      if (!pair) return { key, value, found: false };
      [key, value] = [pair.key, this.#follow(pair.value)];
    }
    return { key, value, found: true };
  }
}
