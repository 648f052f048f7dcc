// The work on one block or one archive, which any thread can do.
import { open } from 'node:fs/promises';
import { compressionOf } from '../../compression/suffix.ts';
import { readerOf } from '../../platform/read-at.ts';
import { buildIndex, saveIndex } from './index-file.ts';
import { compileLineMatcher, type LineMatcher, lineStartAt } from './line-matcher.ts';
import { compileTimeReader, type LineDating, type TimeReader } from './line-times.ts';
import type { Query } from './query.ts';
import { type StoredBlock, textBlocksOf, textOfBlock } from './text-blocks.ts';

export interface ScanRequest {
  readonly query: Query;
  readonly dating: LineDating;
  readonly block: StoredBlock;
  /** Lines that start before this were searched earlier. */
  readonly from: number;
  /** The time of the file's last write, and whether a line that states no time is in the range asked for. */
  readonly nearMs: number;
  readonly keepsUndated: boolean;
}

/** The selected lines of a block. */
export interface Selected {
  /** One after another, each with its line feed. */
  readonly bytes: Uint8Array;
  readonly ends: Uint32Array;
  /** Where each starts in the file's text. */
  readonly offsets: Float64Array;
}

const matchers = new Map<string, LineMatcher>();
const timeReaders = new Map<string, TimeReader>();

/** A line with no time of its own, such as one of a stack trace, has that of the nearest line above it in the block. */
function withinTimes(starts: number[], text: Buffer, request: ScanRequest): number[] {
  const { query, dating, nearMs, keepsUndated } = request;
  const { sinceMs = -Infinity, untilMs = Infinity } = query;
  const timeOf = timeReaders.getOrInsertComputed(JSON.stringify(dating), () => compileTimeReader(dating));
  let [lastStart, lastMs] = [-1, undefined as number | undefined];
  return starts.filter((start) => {
    let timeMs;
    for (
      let above = start;
      above > lastStart && timeMs === undefined;
      above = above === 0 ? -1 : lineStartAt(text, above - 1)
    )
      timeMs = timeOf(
        text.toString('utf8', above, Math.min(text.indexOf(10, above) + 1, above + 400)),
        nearMs,
      );
    [lastStart, lastMs] = [start, timeMs ?? lastMs];
    return lastMs === undefined ? keepsUndated : lastMs >= sinceMs && lastMs < untilMs;
  });
}

export function scan(request: ScanRequest): Selected {
  const { query, block, from } = request;
  const select = matchers.getOrInsertComputed(JSON.stringify(query), () => compileLineMatcher(query));
  const text = textOfBlock(block);
  let starts = select(text);
  if (from > block.offset) starts = starts.filter((start) => block.offset + start >= from);
  if ((query.sinceMs ?? query.untilMs) !== undefined) starts = withinTimes(starts, text, request);
  let length = 0;
  const ends = Uint32Array.from(starts, (start) => (length += text.indexOf(10, start) + 1 - start));
  const bytes = Buffer.allocUnsafeSlow(length);
  for (const [index, start] of starts.entries()) {
    const at = ends[index - 1] ?? 0;
    text.copy(bytes, at, start, start + ends[index]! - at);
  }
  const offsets = Float64Array.from(starts, (start) => block.offset + start);
  return { bytes, ends, offsets };
}

/** Makes the index of the archive at `path`, unless another file has taken that name. */
export async function indexArchive(path: string, inode: number, indexPath: string): Promise<void> {
  await using handle = await open(path);
  const stats = await handle.stat();
  if (stats.ino !== inode) return;
  const blocks = await textBlocksOf({ read: readerOf(handle), size: stats.size }, compressionOf(path));
  saveIndex(indexPath, await buildIndex(blocks, { size: stats.size, modifiedMs: stats.mtimeMs }), stats);
}
