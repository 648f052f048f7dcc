import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import type { Alias, Document, Node, Pair, Scalar, YAMLMap } from 'yaml';
import { describeError } from '../platform/errors.ts';
import { formatPath, type Problem } from './problems.ts';
import { expand, type Expansion, foreignReferenceIn, messageAbout, withoutValues } from './references.ts';
import { suggestion } from './suggest.ts';
import { explainYamlError, isContained, quotingHint } from './yaml-errors.ts';

const MAX_ALIASES = 1000;

/** Under these keys a `${...}` that is no reference is a mistake; elsewhere it can be a regex's group. */
const PATH_KEYS = new Set(['stateDir', 'paths', 'exclude', 'rotatedPaths', 'fileName', 'filePattern']);

const keyOf = (pair: Pair): string => String(isScalar(pair.key) ? pair.key.value : pair.key);
const isMerge = (pair: Pair): boolean => isScalar(pair.key) && pair.key.source === '<<';
const startOf = (node: unknown): number => (isNode(node) ? (node.range?.[0] ?? 0) : 0);

/** A configuration file's data, and the problems found in it by their positions. */
export class YamlFile {
  /** With references expanded. Undefined if the syntax is too broken to say what was meant. */
  readonly data: unknown;
  readonly #text: string;
  readonly #lines = new LineCounter();
  readonly #document: Document;
  readonly #targets = new Map<Alias, Node>();
  readonly #expansions = new Map<unknown, Expansion>();
  readonly #problems: { offset: number; message: string }[] = [];
  /** Lines that could not be read. Whatever else seems wrong on them follows from that. */
  readonly #brokenLines = new Set<number>();

  constructor(text: string, baseDir: string) {
    // YAML counts a lone CR as a line end, but the parser does not.
    this.#text = text.replaceAll(/\r\n?/g, '\n');
    this.#document = parseDocument(this.#text, {
      lineCounter: this.#lines,
      merge: true,
      prettyErrors: false,
      stringKeys: true,
      // The parser's own check takes quadratic time.
      uniqueKeys: false,
    });
    const errors = [...this.#document.errors, ...this.#document.warnings];
    for (const error of errors) this.#markBroken(error.pos[0], (line) => explainYamlError(error, line));
    if (errors.every(isContained) && this.#readNodes(baseDir)) this.data = this.#toData();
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
    this.#problems.push({ offset, message: path.length > 0 ? `${formatPath(path)}: ${safe}` : safe });
  }

  /** Each problem as `LINE:COLUMN: MESSAGE`, from the top down. */
  problems(): string[] {
    return this.#problems
      .toSorted((a, b) => a.offset - b.offset)
      .map(({ offset, message }) => {
        const { line, col } = this.#lines.linePos(offset);
        return `${line}:${col}: ${message}`;
      });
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
        if (isScalar(node) && role !== 'key') {
          const pair = ancestors.findLast((ancestor): ancestor is Pair => 'key' in ancestor);
          this.#readScalar(node, pair !== undefined && PATH_KEYS.has(keyOf(pair)), baseDir);
        }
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
      return quotingHint(line) ?? `there is no anchor &${alias.source} above this line: ${advice}`;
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

  #readScalar(scalar: Scalar, isPath: boolean, baseDir: string): void {
    // As numbers, 007 and 1.10 would lose digits. They are converted later if a number is wanted.
    if (typeof scalar.value === 'number' && String(scalar.value) !== scalar.source)
      scalar.value = scalar.source;
    const written = scalar.value;
    if (typeof written !== 'string') return;
    try {
      if (written.includes('\uFFFD')) throw new Error('this is not valid UTF-8: save the file as UTF-8');
      if (scalar.type === 'PLAIN' && /^[“‘„].*[”’“]$/.test(written)) {
        throw new Error(`YAML takes curly quotes for part of the value: type straight ones (" or ')`);
      }
      if (!written.includes('${')) return;
      const foreign = isPath ? foreignReferenceIn(written) : undefined;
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
    const own = map.items.findLast((pair) => keyOf(pair) === key);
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
