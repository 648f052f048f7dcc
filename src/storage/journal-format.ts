// A journal is lines of `CHECKSUM JSON`. The first is a snapshot; each later one is a change to it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { isTaken, unlessMissing } from './disk.ts';
import { Refusal } from '../platform/errors.ts';

/** The version of everything in the state folder. Each model also reads the entries of every earlier version. */
const STATE_FORMAT = 2;
const CHECKSUM_DIGITS = 8;

export const JOURNAL_NAME = 'journal';
export const BACKUP_NAME = 'journal.backup';

interface Snapshot<Entry> {
  readonly format: number;
  readonly entries: Entry[];
}

export function encodeLine(value: unknown): Buffer {
  const line = Buffer.from(`00000000 ${JSON.stringify(value)}\n`);
  const checksum = crc32(line.subarray(CHECKSUM_DIGITS + 1, -1));
  line.write(checksum.toString(16).padStart(CHECKSUM_DIGITS, '0'), 'latin1');
  return line;
}

export function encodeSnapshot(entries: unknown[]): Buffer {
  return encodeLine({ format: STATE_FORMAT, entries });
}

/** The values of the sound lines at the start of `bytes`, and where they end. */
function decodeLines(bytes: Buffer): { values: unknown[]; length: number } {
  const values: unknown[] = [];
  let length = 0;
  for (let end = bytes.indexOf(10); end !== -1; end = bytes.indexOf(10, length)) {
    const json = bytes.subarray(length + CHECKSUM_DIGITS + 1, end);
    const checksum = Number.parseInt(bytes.toString('latin1', length, length + CHECKSUM_DIGITS), 16);
    if (json.length === 0 || crc32(json) !== checksum) break;
    values.push(JSON.parse(json.toString()));
    length = end + 1;
  }
  return { values, length };
}

/** `torn`: the last entries are unreadable. `backup`: the journal is unreadable, and its last snapshot stands in. */
export type Condition = 'new' | 'sound' | 'torn' | 'backup';

export interface Loaded<Entry> {
  readonly condition: Condition;
  readonly entries: Entry[];
}

export function loadJournal<Entry>(folder: string): Loaded<Entry> {
  const names = [JOURNAL_NAME, BACKUP_NAME];
  // Asked first, since another process may be creating them.
  if (!names.some((name) => isTaken(join(folder, name)))) return { condition: 'new', entries: [] };
  for (const name of names) {
    const bytes = unlessMissing(() => readFileSync(join(folder, name))) ?? Buffer.alloc(0);
    const { values, length } = decodeLines(bytes);
    const [snapshot, ...changes] = values as [Snapshot<Entry>?, ...Entry[]];
    if (!snapshot) continue;
    if (snapshot.format > STATE_FORMAT) {
      throw new Refusal(
        `${folder} holds state of format ${snapshot.format}, from a later Skidway. Run that version.`,
      );
    }
    const condition = name === BACKUP_NAME ? 'backup' : length < bytes.length ? 'torn' : 'sound';
    return { condition, entries: [...snapshot.entries, ...changes] };
  }
  throw new Refusal(
    `The state in ${folder} is damaged and so is its backup, so what was already forwarded is unknown. ` +
      'Restore the state folder, or delete all of it to start afresh: everything in the sources is then sent again, ' +
      'unless they have `startAt: end`.',
  );
}
