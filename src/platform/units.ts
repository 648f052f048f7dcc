export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

const SIZE = /^(\d+(?:\.\d+)?)\s*(?:([kmgt])(?:i?b)?|b)?$/i;
const SIZE_UNITS = ['B', 'KB', 'MB', 'GB', 'TB'];

/** Reads a size as Log4j does, in powers of 1024, but refuses what Log4j would misread. */
export function parseSize(text: string): number {
  if (text.includes(',')) {
    throw new Error(
      `"${text}" is ambiguous: write a fraction with a point (1.5MB) and thousands with no separator`,
    );
  }
  const match = SIZE.exec(text.trim());
  if (!match)
    throw new Error(`"${text}" is not a size: write a number and a unit, such as 500KB, 10MB or 1.5GB`);
  const power = match[2] === undefined ? 0 : 'kmgt'.indexOf(match[2].toLowerCase()) + 1;
  return Math.floor(Number(match[1]) * 1024 ** power);
}

export function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), SIZE_UNITS.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${SIZE_UNITS[power]}`;
}

const DURATION_UNITS = new Map([
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1000],
  ['ms', 1],
]);

/** Reads `500ms`, `30s`, `5m`, `2h` or `7d` as milliseconds. */
export function parseDuration(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*([a-z]+)$/i.exec(text.trim()) ?? [];
  if (unit === 'M')
    throw new Error(`"${text}" is ambiguous: write minutes as ${amount}m, and months in days (30d)`);
  const unitMs = DURATION_UNITS.get(unit.toLowerCase());
  if (unitMs === undefined) {
    throw new Error(
      `"${text}" is not a duration: write a number and a unit, such as 500ms, 30s, 5m, 2h or 7d`,
    );
  }
  return Math.round(Number(amount) * unitMs);
}

export function formatDuration(ms: number): string {
  const [unit, unitMs] = [...DURATION_UNITS].find(([, size]) => ms >= size) ?? ['ms', 1];
  return `${Number((ms / unitMs).toFixed(1))}${unit}`;
}

/** Reads an ISO 8601 time, or how long ago. With no offset, a date is UTC and a date with a time is the machine's. */
export function parseMoment(text: string): number {
  const written = text.trim();
  const isDuration = /^[\d.]+\s*[a-z]+$/i.test(written);
  const epochMs = isDuration
    ? Date.now() - parseDuration(written)
    : /^\d{4}-\d\d-\d\d/.test(written)
      ? Date.parse(written)
      : NaN;
  if (Number.isNaN(epochMs))
    throw new Error('Write a time such as 2026-03-02T08:00Z, or how long ago, such as 15m.');
  return epochMs;
}
