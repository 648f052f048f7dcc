// Chooses the small files of a table that are worth joining.
import type { DataFile } from '../paimon/manifests.ts';

const MB = 1024 * 1024;
/** Files of like size are joined, so a row is rewritten about once for each of these sizes. Larger files stay. */
const SIZE_LIMITS = [MB / 8, 2 * MB, 8 * MB];
export const FILES_TO_JOIN = 10;
/** One round is held in memory. */
const ROUND_BYTES = 16 * MB;
const ROUND_FILES = 2000;
/** A partition that has had no file for this long is taken to be finished. */
export const IDLE_MS = 86_400_000;

const bytesIn = (files: readonly DataFile[]): number => files.reduce((sum, { bytes }) => sum + bytes, 0);

function candidatesIn(partition: readonly DataFile[], nowMs: number): DataFile[] {
  const sizeOf = ({ bytes }: DataFile): number => SIZE_LIMITS.findIndex((limit) => bytes < limit);
  const small = partition.filter((file) => sizeOf(file) >= 0);
  if (partition.every(({ createdMs }) => nowMs - createdMs > IDLE_MS)) return small;
  const bySize = SIZE_LIMITS.map((_, size) => small.filter((file) => sizeOf(file) === size));
  return bySize.find((files) => files.length >= FILES_TO_JOIN || bytesIn(files) >= ROUND_BYTES) ?? [];
}

/** Each group becomes one file. Its files are in the order of their rows. */
export function planCompaction(files: readonly DataFile[], nowMs: number): DataFile[][] {
  const groups: DataFile[][] = [];
  let [bytes, count] = [0, 0];
  for (const partition of Map.groupBy(files, ({ partition }) => partition).values()) {
    const group: DataFile[] = [];
    for (const file of candidatesIn(partition, nowMs).sort((a, b) => a.firstSequence - b.firstSequence)) {
      if (bytes + file.bytes > ROUND_BYTES || count === ROUND_FILES) break;
      group.push(file);
      [bytes, count] = [bytes + file.bytes, count + 1];
    }
    if (group.length > 1) groups.push(group);
    else [bytes, count] = [bytes - bytesIn(group), count - group.length];
  }
  return groups;
}
