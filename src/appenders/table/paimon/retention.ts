import type { Schema } from './metadata.ts';

const UNITS_MS: [RegExp, number][] = [
  [/^(?:|ms|millis?|milliseconds?)$/, 1],
  [/^(?:s|secs?|seconds?)$/, 1000],
  [/^(?:m|min|minutes?)$/, 60_000],
  [/^(?:h|hours?)$/, 3_600_000],
  [/^(?:d|days?)$/, 86_400_000],
];

export interface Retention {
  readonly ms: number;
  readonly least: number;
  readonly most: number;
  readonly perRun: number;
}

export function retentionOf(options: Schema['options']): Retention {
  const read = (key: string, usual: number, scaleOf: (unit: string) => number | undefined): number => {
    if (options[key] === undefined) return usual;
    const [, amount, unit = ''] = /^(\d+)\s*([a-z]*)$/.exec(options[key].trim().toLowerCase()) ?? [];
    const value = Number(amount) * (scaleOf(unit) ?? NaN);
    if (Number.isNaN(value)) throw new Error(`The table's option ${key} cannot be "${options[key]}"`);
    return value;
  };
  const count = (key: string, usual: number): number =>
    Math.max(
      read(key, usual, (unit) => (unit === '' ? 1 : undefined)),
      1,
    );
  return {
    ms: read(
      'snapshot.time-retained',
      3_600_000,
      (unit) => UNITS_MS.find(([names]) => names.test(unit))?.[1],
    ),
    least: count('snapshot.num-retained.min', 10),
    most: count('snapshot.num-retained.max', Infinity),
    perRun: count('snapshot.expire.limit', 50),
  };
}
