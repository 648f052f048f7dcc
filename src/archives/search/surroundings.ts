// Widens selected lines to whole records and their context. Neither crosses the ends of a file.
import { type TextBlocks, textOfBlock } from './text-blocks.ts';

export interface Widening {
  readonly before: number;
  readonly after: number;
  /** Present if a line stands for its record. It says whether a line is the first of one. */
  readonly startsRecord?: ((line: string) => boolean) | undefined;
}

export interface Span {
  readonly offset: number;
  /** Whole lines. */
  readonly bytes: Buffer;
}

const MOST_RECORD_LINES = 10_000;
const KEPT_BLOCKS = 4;

/** Walks the lines of one file in either direction, keeping the last few blocks. */
export class LineWalker {
  readonly #blocks: TextBlocks;
  readonly #texts = new Map<number, Span | undefined>();

  constructor(blocks: TextBlocks) {
    this.#blocks = blocks;
  }

  /** The line that holds this byte of the file's text. */
  async lineAt(offset: number): Promise<Span | undefined> {
    for (let index = offset < 0 ? -1 : this.#blocks.indexOf(offset); index >= 0; index--) {
      const text = await this.#textOf(index);
      const at = text ? offset - text.offset : -1;
      if (at < 0 || text!.bytes.length === 0) continue;
      if (at >= text!.bytes.length) return undefined;
      const start = at === 0 ? 0 : text!.bytes.lastIndexOf(10, at - 1) + 1;
      return {
        offset: text!.offset + start,
        bytes: text!.bytes.subarray(start, text!.bytes.indexOf(10, at) + 1),
      };
    }
    return undefined;
  }

  /** The line that holds this byte, or its whole record. */
  async unitAt(offset: number, { startsRecord }: Widening): Promise<Span | undefined> {
    const line = await this.lineAt(offset);
    if (!line || !startsRecord) return line;
    const lines = [line];
    const isFirst = ({ bytes }: Span): boolean =>
      startsRecord(bytes.toString('utf8', 0, Math.min(bytes.length - 1, 1000)));
    for (
      let other;
      lines.length < MOST_RECORD_LINES &&
      !isFirst(lines[0]!) &&
      (other = await this.lineAt(lines[0]!.offset - 1));
    )
      lines.unshift(other);
    for (
      let other;
      lines.length < MOST_RECORD_LINES &&
      (other = await this.lineAt(endOf(lines.at(-1)!))) &&
      !isFirst(other);
    )
      lines.push(other);
    return { offset: lines[0]!.offset, bytes: Buffer.concat(lines.map(({ bytes }) => bytes)) };
  }

  async #textOf(index: number): Promise<Span | undefined> {
    if (!this.#texts.has(index)) {
      const block = await this.#blocks.read(index);
      if (this.#texts.size >= KEPT_BLOCKS) this.#texts.delete(this.#texts.keys().next().value!);
      this.#texts.set(index, block && { offset: block.offset, bytes: textOfBlock(block) });
    }
    return this.#texts.get(index);
  }
}

export const endOf = ({ offset, bytes }: Span): number => offset + bytes.length;

export interface Shown extends Span {
  readonly isContext: boolean;
  /** Whether lines were left out between it and the one shown before. */
  readonly isAfterGap: boolean;
}

/** Takes one file's matches in the order of the search, and gives each line or record to show once. */
export class Surroundings {
  readonly #walker: LineWalker;
  readonly #widening: Widening;
  readonly #isReverse: boolean;
  #last: Span | undefined;
  #owed = 0;

  constructor(blocks: TextBlocks, widening: Widening, isReverse: boolean) {
    this.#walker = new LineWalker(blocks);
    this.#widening = widening;
    this.#isReverse = isReverse;
  }

  /** Nothing, if the line is in a record that was shown already. */
  async around(offset: number): Promise<Shown[]> {
    const { before, after } = this.#widening;
    if (this.#last && this.#holds(this.#last, offset)) return [];
    const shown = await this.rest(offset);
    const match = (await this.#walker.unitAt(offset, this.#widening))!;
    const leading: Span[] = [];
    for (let unit: Span | undefined = match; leading.length < (this.#isReverse ? after : before);) {
      unit = await this.#neighbour(unit, this.#isReverse);
      if (!unit || unit.offset === this.#last?.offset) break;
      leading.unshift(unit);
    }
    this.#owed = this.#isReverse ? before : after;
    return [...shown, ...leading.map((unit) => this.#show(unit, true)), this.#show(match, false)];
  }

  /** The context that is still due after the last match, up to the next one. */
  async rest(nextMatch = -1): Promise<Shown[]> {
    const shown: Shown[] = [];
    for (; this.#owed > 0; this.#owed--) {
      const unit = await this.#neighbour(this.#last!, !this.#isReverse);
      if (!unit || this.#holds(unit, nextMatch)) break;
      shown.push(this.#show(unit, true));
    }
    return shown;
  }

  #holds(unit: Span, offset: number): boolean {
    return offset >= unit.offset && offset < endOf(unit);
  }

  #neighbour(unit: Span, isLater: boolean): Promise<Span | undefined> {
    return this.#walker.unitAt(isLater ? endOf(unit) : unit.offset - 1, this.#widening);
  }

  #show(unit: Span, isContext: boolean): Shown {
    const last = this.#last;
    this.#last = unit;
    return {
      ...unit,
      isContext,
      isAfterGap: !last || (endOf(last) !== unit.offset && endOf(unit) !== last.offset),
    };
  }
}
