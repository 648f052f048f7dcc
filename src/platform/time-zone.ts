export interface TimeZone {
  /** An IANA name, a fixed offset such as `GMT+05:30`, or `local` for the machine's zone. */
  readonly id: string;
  offsetMsAt(epochMs: number): number;
}

const DAY_MS = 86_400_000;
const MAX_CACHED_DAYS = 4096;
/** A `Date` holds 100 million days either side of 1970. */
const LAST_DAY = 99_999_999;
const FIXED_OFFSET = /^(?:GMT|UTC)?([+-])(\d\d?)(?::?([0-5]\d)(?::([0-5]\d))?)?$/i;

/** `undefined` is the machine's zone. Only IANA names load `Intl`, which is slow to start. */
export function timeZoneNamed(name: string | undefined): TimeZone {
  if (name === undefined) return cachedByDay('local', (ms) => -new Date(ms).getTimezoneOffset() * 60_000);
  const id = name.trim();
  if (/^(?:(?:Etc\/)?(?:UTC|GMT)|Z)$/i.test(id)) return fixed(/GMT/i.test(id) ? 'GMT' : 'UTC', 0);
  const offsetMs = parseOffset(id);
  if (offsetMs === undefined) return ianaZone(id);
  return fixed(`GMT${formatOffset(offsetMs, ':')}`, offsetMs);
}

/**
 * The instant at which clocks in `zone` show `wallMs` (a date and time, counted as if it were UTC). A time that
 * occurs twice gives the earlier instant; one that was skipped is moved on by the length of the gap, as in Java.
 */
export function instantOf(wallMs: number, zone: TimeZone): number {
  const before = zone.offsetMsAt(wallMs - DAY_MS);
  if (zone.offsetMsAt(wallMs - before) === before) return wallMs - before;
  const after = zone.offsetMsAt(wallMs + DAY_MS);
  return wallMs - (zone.offsetMsAt(wallMs - after) === after ? after : before);
}

/** Like `instantOf`, but a time that was skipped gives the instant at which the clocks jumped. */
export function firstInstantFrom(wallMs: number, zone: TimeZone): number {
  const instant = instantOf(wallMs, zone);
  const gapMs = instant + zone.offsetMsAt(instant) - wallMs;
  return gapMs === 0 ? instant : changeBetween(instant - gapMs, instant, (ms) => zone.offsetMsAt(ms));
}

/** Reads `+05:30`, `-0800` or `GMT+2` as milliseconds. */
export function parseOffset(text: string): number | undefined {
  const [, sign, hours, minutes = 0, seconds = 0] = FIXED_OFFSET.exec(text) ?? [];
  if (sign === undefined || Number(hours) > 18) return undefined;
  const ms = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  return sign === '-' ? 0 - ms : ms;
}

export function formatOffset(offsetMs: number, separator: string): string {
  const minutes = Math.floor(Math.abs(offsetMs) / 60_000);
  const parts = [Math.floor(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, '0'));
  return (offsetMs < 0 ? '-' : '+') + parts.join(separator);
}

function fixed(id: string, offsetMs: number): TimeZone {
  return { id, offsetMsAt: () => offsetMs };
}

function ianaZone(id: string): TimeZone {
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat('en-US', { timeZone: id, timeZoneName: 'longOffset' });
  } catch {
    const city = `/${id.split('/').at(-1)?.replaceAll(' ', '_')}`.toLowerCase();
    const meant = Intl.supportedValuesOf('timeZone').find((zone) => zone.toLowerCase().includes(city));
    throw new Error(
      `"${id}" is not a time zone: write a name such as ${meant ?? 'Europe/Berlin'}, UTC, or an offset such as GMT+05:30`,
    );
  }
  return cachedByDay(id, (ms) => parseOffset(format.format(ms).split(' ').at(-1) ?? '') ?? 0);
}

/** Relies on no zone changing its offset twice in one day. */
function cachedByDay(id: string, lookUp: (epochMs: number) => number): TimeZone {
  const days = new Map<number, { before: number; changeMs: number; after: number }>();
  return {
    id,
    offsetMsAt(epochMs) {
      const index = Math.max(-LAST_DAY, Math.min(Math.floor(epochMs / DAY_MS), LAST_DAY));
      let day = days.get(index);
      if (day === undefined) {
        const [start, end] = [index * DAY_MS, (index + 1) * DAY_MS];
        const [before, after] = [lookUp(start), lookUp(end)];
        day = { before, after, changeMs: before === after ? end : changeBetween(start, end, lookUp) };
        if (days.size >= MAX_CACHED_DAYS) days.clear();
        days.set(index, day);
      }
      return epochMs < day.changeMs ? day.before : day.after;
    },
  };
}

/** The first instant after `low` with another offset than it has. */
function changeBetween(low: number, high: number, offsetAt: (epochMs: number) => number): number {
  const before = offsetAt(low);
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (offsetAt(middle) === before) low = middle;
    else high = middle;
  }
  return high;
}
