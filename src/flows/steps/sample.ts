import { readerOf, textOf } from '../../layout/flow-record.ts';
import type { OptionsOf } from '../options.ts';
import type { Stage } from '../stage.ts';

/** A record with no value for `by` is judged by its message. */
export function sampleStage({ rate, by }: OptionsOf<'sample'>): Stage {
  const read = readerOf(by);
  const limit = rate * 2 ** 32;
  return {
    apply: (record) => hash(textOf(read(record) ?? record.message)) < limit,
    reads: [by, 'message'],
    changes: [],
  };
}

/** FNV-1a with a final mix. Recovery renders a batch again, perhaps after an upgrade, so this must never change. */
function hash(text: string): number {
  let state = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) state = Math.imul(state ^ text.charCodeAt(at), 0x01000193);
  state = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  state = Math.imul(state ^ (state >>> 13), 0xc2b2ae35);
  return (state ^ (state >>> 16)) >>> 0;
}
