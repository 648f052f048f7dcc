const UNITS_MS = new Map([
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1000],
  ['ms', 1],
  ['us', 1e-3],
  ['µs', 1e-3],
  ['ns', 1e-6],
]);

/** Reads CEL's durations, such as `1h30m` and `250ms`, as milliseconds. */
export function readDuration(text: string): number | undefined {
  if (text.length > 100 || !/^-?(?:\d+(?:\.\d+)?(?:h|m|[muµn]?s))+$/.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(/([\d.]+)(\D+)/g))
    total += Number(amount) * (UNITS_MS.get(unit) ?? 0);
  return text.startsWith('-') ? -total : total;
}
