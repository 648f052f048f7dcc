// Searches files in order, with the blocks of the next few already being read and scanned.
import { accessSync, constants } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../../platform/errors.ts';
import { indexPath } from '../catalogue-files.ts';
import { isComplete, type LogFile, type OpenFile } from '../log-files.ts';
import { gramsOfText } from './grams.ts';
import { candidateBlocks, LEAST_INDEXED_BYTES } from './index-file.ts';
import type { LineDating } from './line-times.ts';
import { bareRegexesOf, type Query, requiredTextsOf } from './query.ts';
import { scan, type Selected } from './scanner.ts';
import { SearchThreads } from './search-threads.ts';
import { type Shown, Surroundings } from './surroundings.ts';
import { type TextBlocks, textBlocksOf } from './text-blocks.ts';

/** One appender's output. */
export interface Searched {
  readonly name: string;
  readonly outputFolder: string;
  readonly isIndexed: boolean;
  readonly dating: LineDating;
  readonly startsRecord: (line: string) => boolean;
  /** Those of the routes wanted, oldest first. */
  files(): Promise<LogFile[]>;
  open(file: LogFile): Promise<(OpenFile & { readonly file: LogFile }) | undefined>;
}

export interface SearchOptions {
  readonly query: Query;
  readonly before?: number | undefined;
  readonly after?: number | undefined;
  readonly showsRecords?: boolean | undefined;
  readonly isReverse?: boolean | undefined;
  readonly follows?: boolean | undefined;
  readonly mostMatches?: number | undefined;
  readonly isBackground?: boolean;
  readonly signal?: AbortSignal | undefined;
}

interface Place {
  readonly appender: string;
  readonly file: LogFile;
}

/** Plain matches come a block at a time, and in the order of the search. */
export type Finding = Place &
  ({ readonly selected: Selected } | { readonly shown: readonly Shown[] } | { readonly error: unknown });

interface Target {
  readonly output: Searched;
  readonly file: LogFile;
  /** Undefined for all. */
  candidates?: Promise<number[] | undefined>;
}

type Step = Place & {
  readonly blocks?: TextBlocks;
  readonly selected?: Promise<Selected>;
  readonly close?: () => Promise<void>;
};

/** For so few blocks, starting a thread takes longer than scanning them. */
const BLOCKS_WITHOUT_THREAD = 12;
const FOLLOW_MS = 200;

function reversed({ bytes, ends, offsets }: Selected): Selected {
  const lines = Array.from(ends, (end, index) => bytes.subarray(ends[index - 1] ?? 0, end)).reverse();
  let length = 0;
  return {
    bytes: Buffer.concat(lines),
    ends: Uint32Array.from(lines, (line) => (length += line.length)),
    offsets: offsets.toReversed(),
  };
}

/** Each appender's files keep their order, and the appenders take turns by time. */
function merged(lists: Target[][]): Target[] {
  const timed = lists.flatMap((targets) => {
    let timeMs = -Infinity;
    return targets.map((target) => ({ target, timeMs: (timeMs = Math.max(timeMs, target.file.modifiedMs)) }));
  });
  return timed.sort((a, b) => a.timeMs - b.timeMs).map(({ target }) => target);
}

export class Search {
  /** In stored bytes. */
  readonly progress = { done: 0, total: 0 };
  matches = 0;
  readonly #outputs: readonly Searched[];
  readonly #options: SearchOptions;
  /** How far each file has been searched. */
  readonly #reached = new Map<string, number>();
  readonly #open = new Set<OpenFile>();
  #gramLists: number[][] | undefined;
  #scanned = 0;

  constructor(outputs: readonly Searched[], options: SearchOptions) {
    const { query, showsRecords, follows, isReverse } = options;
    bareRegexesOf(query);
    if (query.isInverted && showsRecords)
      throw new UsageError('An inverted search goes by lines, and cannot show whole records.');
    if (follows && isReverse) throw new UsageError('A search that goes backwards cannot follow.');
    this.#outputs = outputs;
    this.#options = options;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Finding, void, void> {
    const { query, isReverse, follows, isBackground = false, signal } = this.#options;
    const gramLists = query.isInverted ? undefined : requiredTextsOf(query)?.map(gramsOfText);
    this.#gramLists = gramLists?.every(({ length }) => length > 0) ? gramLists : undefined;
    using threads = new SearchThreads(isBackground);
    signal?.addEventListener('abort', () => threads[Symbol.dispose]());
    do {
      const beganMs = performance.now();
      const lists = await Promise.all(
        this.#outputs.map(async (output) => (await output.files()).map((file) => ({ output, file }))),
      );
      const restMs = Math.max(FOLLOW_MS, 10 * (performance.now() - beganMs));
      const targets = merged(lists).filter((target) => this.#isWorthSearching(target));
      this.progress.total += targets.reduce((sum, { file }) => sum + file.size, 0);
      yield* this.#searchAll(isReverse ? targets.reverse() : targets, threads);
      if (follows && !this.#isOver) await sleep(restMs);
    } while (follows && !this.#isOver);
  }

  get #isOver(): boolean {
    return this.matches >= (this.#options.mostMatches ?? Infinity) || this.#options.signal?.aborted === true;
  }

  #isWorthSearching({ output, file }: Target): boolean {
    const { sinceMs = -Infinity, untilMs = Infinity } = this.#options.query;
    const reached = this.#reached.get(`${output.name} ${file.key}`) ?? 0;
    if (reached === Infinity || (!file.compression && reached >= file.size)) return false;
    const { periodMs, firstMs = -Infinity, lastMs = Infinity } = file.record ?? {};
    return periodMs === undefined ? file.modifiedMs >= sinceMs : lastMs >= sinceMs && firstMs < untilMs;
  }

  async #candidatesIn({ output, file }: Target, threads: SearchThreads): Promise<number[] | undefined> {
    const gramLists = this.#gramLists;
    if (!gramLists || !output.isIndexed || !file.record || file.size < LEAST_INDEXED_BYTES) return undefined;
    const path = indexPath(output.outputFolder, file.record.sequence);
    let found = candidateBlocks(path, file, gramLists);
    if (!found && file.state === 'archived' && isWritable(output.outputFolder)) {
      await threads.index(file.path, file.inode, path).catch(() => {});
      found = candidateBlocks(path, file, gramLists);
    }
    return found === 'all' ? undefined : found;
  }

  /** Starts the scan of each block that may match. A file's last step closes it. */
  async *#stepsOf(targets: readonly Target[], threads: SearchThreads): AsyncGenerator<Step> {
    const { query, isReverse = false, isBackground } = this.#options;
    for (const [number, target] of targets.entries()) {
      for (const next of targets.slice(number, number + threads.width + 1))
        next.candidates ??= this.#candidatesIn(next, threads);
      const { output, file: listed } = target;
      const key = `${output.name} ${listed.key}`;
      const from = this.#reached.get(key) ?? 0;
      const candidates = await target.candidates;
      let [place, opened] = [
        { appender: output.name, file: listed },
        undefined as Awaited<ReturnType<Searched['open']>>,
      ];
      try {
        opened = candidates?.length === 0 ? undefined : await output.open(listed);
        if (!opened || isComplete(opened.file)) this.#reached.set(key, Infinity);
        if (!opened) continue;
        const { file } = (place = { ...place, file: opened.file });
        const blocks = await textBlocksOf(opened, file.compression, {
          isComplete: isComplete(file),
          goesBack: isReverse,
        });
        const known =
          candidates ??
          (isReverse ? Array.from({ length: await blocks.count() }, (_, index) => index) : undefined);
        const order = isReverse ? known!.toReversed() : known;
        const keepsUndated = (file.record?.firstMs ?? -Infinity) < (query.untilMs ?? Infinity);
        for (
          let at = order ? 0 : blocks.indexOf(from), block;
          (block = await blocks.read(order ? (order[at] ?? Infinity) : at));
          at++
        ) {
          if (!isComplete(file) && block.bytes.length > 0)
            this.#reached.set(key, block.offset + block.bytes.length);
          const request = {
            query,
            dating: output.dating,
            block,
            from,
            nearMs: file.modifiedMs,
            keepsUndated,
          };
          const needsThread = query.isRegex || isBackground || (this.#scanned += 1) > BLOCKS_WITHOUT_THREAD;
          const selected = needsThread ? threads.scan(request) : Promise.try(scan, request);
          selected.catch(() => {});
          yield { ...place, blocks, selected };
          if (at + 1 === order?.length) break;
        }
      } catch (error) {
        const selected = Promise.reject(error instanceof Error ? error : new Error(String(error)));
        selected.catch(() => {});
        this.#reached.set(key, Infinity);
        yield { ...place, selected };
      } finally {
        this.progress.done += listed.size;
        if (opened) this.#open.add(opened);
      }
      const handle = opened;
      if (handle) yield { ...place, close: () => this.#close(handle) };
    }
  }

  async #close(opened: NonNullable<Awaited<ReturnType<Searched['open']>>>): Promise<void> {
    if (this.#open.delete(opened)) await opened.close();
  }

  /** Counts the matches that are still wanted, and returns them. */
  #take(selected: Selected): Selected {
    const ends = selected.ends.subarray(0, (this.#options.mostMatches ?? Infinity) - this.matches);
    this.matches += ends.length;
    return { ...selected, ends, bytes: selected.bytes.subarray(0, ends.at(-1) ?? 0) };
  }

  async *#withSurroundings(
    surroundings: Surroundings,
    offsets: Iterable<number>,
  ): AsyncGenerator<readonly Shown[]> {
    for (const offset of offsets) {
      const shown = await surroundings.around(offset);
      if (shown.length > 0) this.matches += 1;
      yield shown;
      if (this.#isOver) return;
    }
  }

  async *#searchAll(targets: readonly Target[], threads: SearchThreads): AsyncGenerator<Finding, void, void> {
    const { before = 0, after = 0, showsRecords, isReverse = false } = this.#options;
    const steps = this.#stepsOf(targets, threads);
    const ahead: Step[] = [];
    let [surroundings, failed] = [undefined as Surroundings | undefined, undefined as LogFile | undefined];
    try {
      while (!this.#isOver) {
        for (let next; ahead.length < 3 * threads.width && !(next = await steps.next()).done;)
          ahead.push(next.value);
        const { appender, file, blocks, selected: scanning, close } = ahead.shift() ?? {};
        if (!appender || !file) return;
        try {
          const found = await scanning;
          const selected = found && isReverse ? reversed(found) : found;
          if (selected?.ends.length === 0) continue;
          if (selected && before + after === 0 && !showsRecords) {
            yield { appender, file, selected: this.#take(selected) };
            continue;
          }
          const { startsRecord } = this.#outputs.find(({ name }) => name === appender)!;
          const wanted = { before, after, startsRecord: showsRecords ? startsRecord : undefined };
          if (selected) surroundings ??= new Surroundings(blocks!, wanted, isReverse);
          for await (const shown of selected ? this.#withSurroundings(surroundings!, selected.offsets) : [])
            yield { appender, file, shown };
          if (surroundings && (close || this.#isOver))
            yield { appender, file, shown: await surroundings.rest() };
        } catch (error) {
          if (error instanceof UsageError) throw error;
          if (failed !== file && !this.#isOver) yield { appender, file, error };
          failed = file;
        } finally {
          if (close) surroundings = undefined;
          await close?.();
        }
      }
    } finally {
      await steps.return(undefined);
      for (const file of this.#open) await file.close().catch(() => {});
      this.#open.clear();
    }
  }
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
