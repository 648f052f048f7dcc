// Records as columns, straight from their values.
import { ByteSink } from '../framing/kernel/byte-sink.ts';
import { type FlowRecord, GIVEN, isoTime, type Names, readerOf, TEXT_SLOTS } from '../layout/flow-record.ts';
import { BlockWriter } from '../layout/columns.ts';
import type { ColumnChoice } from '../pipeline/rendering.ts';
import { nanosPastMs } from '../platform/instant.ts';
import type { Step } from './options.ts';
import type { Form } from './record-renderer.ts';

type Setter = (record: FlowRecord, writer: BlockWriter) => void;

const SLOTS: readonly string[] = ['timestamp', ...TEXT_SLOTS.slice(1), 'message'];

function setTimestamp({ fields, timestamp, writtenTime }: FlowRecord, writer: BlockWriter): void {
  const nanos = nanosPastMs(writtenTime);
  if (fields['timestamp'] !== undefined) writer.set('timestamp', fields['timestamp']);
  else if (nanos === 0) writer.setTime('timestamp', timestamp);
  else writer.set('timestamp', `${isoTime(timestamp).slice(0, -1)}${String(nanos).padStart(6, '0')}Z`);
}

/** A source's field with the name of a slot wins over the slot. A slot's default is not data, so it is not stored. */
function setterOf(name: string): Setter {
  if (name === 'timestamp') return setTimestamp;
  const [read, isSlot] = [readerOf(name), SLOTS.includes(name)];
  const needed = Object.hasOwn(GIVEN, name) ? GIVEN[name as keyof typeof GIVEN] : 0;
  return (record, writer) => {
    const field = isSlot ? record.fields[name] : undefined;
    if (field !== undefined) writer.set(name, field);
    else writer.set(name, (record.given & needed) === needed ? read(record) : undefined);
  };
}

export function columnForm(
  { named, allBut }: ColumnChoice,
  steps: readonly Step[],
): Form<FlowRecord> & { readonly reads: Names } {
  const parsesJson = steps.some(({ parse }) => parse?.format === 'json' && parse.from === 'message');
  const names = new Set([...SLOTS.filter((slot) => allBut?.includes(slot) === false), ...named]);
  const setters = [...names].map(setterOf);
  const passedOver = new Set([...names, ...(allBut ?? [])]);
  const wantsWholeLine = named.includes('message');

  return {
    reads: allBut ? 'all' : named,
    itemOf(record, input, { objectTimes }) {
      // A message that is only the JSON of the fields would store each of them twice.
      const isParsed = objectTimes !== undefined || (parsesJson && !record.unparsed);
      if (isParsed && !wantsWholeLine && record.message === (record.objectText ?? input))
        record.fields['message'] ??= null;
      return record;
    },
    begin({ origin, objectTimes }, scratch) {
      const sink = new ByteSink(scratch);
      const writer = new BlockWriter(sink, { origin, isTyped: parsesJson && objectTimes === undefined });
      let rows = 0;
      return {
        add(record) {
          rows += 1;
          for (const set of setters) set(record, writer);
          const { fields } = record;
          if (allBut) for (const name in fields) if (!passedOver.has(name)) writer.set(name, fields[name]);
          writer.endRow();
        },
        finish() {
          writer.endBlock();
          return { bytes: sink.bytes(), ends: new Uint32Array(writer.ends), rows };
        },
      };
    },
  };
}
