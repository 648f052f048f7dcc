import { TEXT_SLOTS, type FlowRecord } from '../../layout/flow-record.ts';
import type { Fields, FieldValue } from '../../platform/record.ts';
import type { StageContext } from '../stage.ts';
import { keysFor, writerOf } from '../writers.ts';

/** Fills the record from the text. If it cannot, it leaves the record as it was. `skip` is text that is no record. */
export type Parser = (text: string, record: FlowRecord) => boolean | 'skip';

/** For formats whose keys come from the data. It passes over those that nothing reads. */
export function keyWriter({
  wanted,
  zone,
}: StageContext): (record: FlowRecord, key: string, value: FieldValue) => void {
  const keys = keysFor(wanted);
  const known = keys === 'all' ? [...TEXT_SLOTS, 'timestamp'] : [...keys];
  const writers = new Map(known.map((key) => [key, writerOf(key, zone)]));
  return (record, key, value) => {
    const write = writers.get(key);
    if (write) write(record, value);
    else if (keys === 'all') record.fields[key] = value;
  };
}

/** A name that is repeated gives a list. The values themselves are never lists. */
export function addMember(members: Fields, name: string, value: FieldValue): void {
  const earlier = members[name];
  if (Array.isArray(earlier)) earlier.push(value);
  else members[name] = earlier === undefined ? value : [earlier, value];
}
