import { joined } from '../../layout/converters.ts';
import { allOf, type FlowRecord, type Names } from '../../layout/flow-record.ts';
import { patternParts } from '../../layout/pattern-layout.ts';
import type { FieldValue } from '../../platform/record.ts';
import type { OptionsOf } from '../options.ts';
import type { Stage, StageContext } from '../stage.ts';
import { replacerOf } from '../writers.ts';

interface Source {
  readonly print: (record: FlowRecord) => FieldValue;
  readonly reads: Names;
  readonly guarded?: boolean;
}

export function setStage(options: OptionsOf<'set'>, { zone }: StageContext): Stage {
  const changes = Object.entries(options).map(([name, value]) => {
    const isPattern = typeof value === 'object' && value !== null;
    const source: Source = isPattern
      ? joined(patternParts(value.pattern, zone))
      : { print: () => value, reads: [] };
    return { ...source, write: replacerOf(name, zone) };
  });
  return {
    apply(record) {
      for (const { write, print } of changes) write(record, print(record));
      return true;
    },
    reads: allOf(changes.map(({ reads }) => reads)),
    changes: Object.keys(options),
    guarded: changes.some(({ guarded }) => guarded),
  };
}
