import type { Names } from '../../layout/flow-record.ts';
import { MAX_DEPTH } from '../../platform/json-value.ts';
import { words } from './kernel.ts';

/** A parser as a program for the kernel. It may give up on a line, but never reads one otherwise than the parser does. */
export interface Cutter {
  readonly isJson: boolean;
  /** The keys that it can find. */
  readonly keys: Names;
  programFor(keys: readonly string[]): Buffer;
}

export const jsonCutter: Cutter = {
  isJson: true,
  keys: 'all',
  programFor: (keys) =>
    Buffer.concat([
      words(MAX_DEPTH),
      ...keys.flatMap((key) => [words(Buffer.byteLength(key)), Buffer.from(key)]),
    ]),
};
