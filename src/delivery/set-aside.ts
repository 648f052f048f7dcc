import { join } from 'node:path';
import {
  makeFolder,
  O_CREAT,
  O_RDONLY,
  O_WRONLY,
  readAt,
  statOf,
  systemDisk,
  usingFile,
  writeFully,
} from '../storage/disk.ts';
import type { Origin } from '../platform/record.ts';
import type { FailedRecord } from '../pipeline/appender.ts';
import type { ComponentContext } from '../pipeline/component.ts';
import type { Tally } from '../pipeline/rendering.ts';

const FILE_NAME = 'set-aside.jsonl';
const MOST_BYTES_READ = 4 * 1024 * 1024;

/** Counts what a flow could not parse, and saves what it left out, before the batch's position can move past it. */
export function account(
  { unparsed = 0, setAside = [] }: Tally,
  origin: Origin,
  context: ComponentContext,
): void {
  const { disk, stateDir, report, clock } = context;
  if (unparsed > 0)
    report('unparsed', `${unparsed} records from ${origin.path} could not be parsed.`, unparsed);
  if (setAside.length === 0) return;
  const path = join(stateDir, FILE_NAME);
  const time = new Date(clock.now()).toISOString();
  const lines = setAside.map(
    ({ message, reason }) => `${JSON.stringify({ time, origin, reason, message })}\n`,
  );
  makeFolder(disk, stateDir, 0o700);
  usingFile(disk, disk.open(path, O_WRONLY | O_CREAT, 0o600), (fd) => {
    writeFully(disk, fd, Buffer.from(lines.join('')), statOf(path)?.size ?? 0);
    disk.syncNow(fd);
  });
  const why = setAside[0]!.reason;
  report(
    'set-aside',
    `${setAside.length} records from ${origin.path} were set aside in ${path}: ${why}`,
    setAside.length,
  );
}

/** The latest records that were set aside, newest first. */
export function readSetAside(stateDir: string, most: number): FailedRecord[] {
  const path = join(stateDir, FILE_NAME);
  const size = statOf(path)?.size;
  if (!size) return [];
  const from = Math.max(size - MOST_BYTES_READ, 0);
  const text = usingFile(systemDisk, systemDisk.open(path, O_RDONLY), (fd) =>
    readAt(systemDisk, fd, from, size - from),
  ).toString();
  return text
    .split('\n')
    .slice(-most - 1)
    .toReversed()
    .flatMap((line, index) => {
      try {
        const { time, reason, message } = JSON.parse(line) as FailedRecord;
        return { id: `${size}-${index}`, time, reason, message, isPermanent: true };
      } catch {
        // Where the reading began, or a crash cut a line short.
        return [];
      }
    });
}
