// Changes as records, and as lines of the spool: their facts as JSON, a tab, and their XML.
import type { RecordDetails, Records } from '../../pipeline/batch.ts';
import type { Log } from './addresses.ts';
import type { Change } from './feed.ts';

type Facts = [key: string, log: string, id: string, title: string, time: string, deleted: boolean];

const [TAB, LF] = [9, 10];

export function linesOf({ key, name }: Log, changes: readonly Change[]): Buffer {
  let text = '';
  for (const { id, title, time, deleted, xml } of changes)
    text += `${JSON.stringify([key, name, id, title, time, deleted] satisfies Facts)}\t${xml}\n`;
  return Buffer.from(text);
}

/** The records of the whole lines at the start, as far as they are of one log. They are written over the lines. */
export function recordsIn(lines: Buffer, source: string): (Records & { used: number }) | undefined {
  const ends: number[] = [];
  const details: RecordDetails[] = [];
  let first: Facts | undefined;
  let [used, length] = [0, 0];
  for (let end = lines.indexOf(LF) + 1; end > 0; used = end, end = lines.indexOf(LF, used) + 1) {
    const tab = lines.indexOf(TAB, used);
    const facts = JSON.parse(lines.toString('utf8', used, tab)) as Facts;
    const [key, log, id, title, time, deleted] = facts;
    first ??= facts;
    if (key !== first[0] || log !== first[1]) break;
    length += lines.copy(lines, length, tab + 1, end);
    ends.push(length);
    details.push({ timestamp: timeOf(time), fields: { id, title, time, deleted, log } });
  }
  if (!first) return undefined;
  const [path, file] = first;
  const origin = { source, host: new URL(path).hostname, path, file };
  return {
    origin,
    bytes: lines.subarray(0, length),
    ends: Uint32Array.from(ends),
    details,
    itemField: 'id',
    used,
  };
}

export function timeOf(time: string): number | undefined {
  const ms = Date.parse(time);
  return Number.isNaN(ms) ? undefined : ms;
}
