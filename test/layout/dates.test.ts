import * as fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { compileDateFormat } from '../../src/layout/date-format.ts';
import { firstInstantFrom, timeZoneNamed } from '../../src/platform/time-zone.ts';

const utc = timeZoneNamed('UTC');
const HOUR = 3_600_000;
const instants = fc.integer({ min: Date.UTC(1980, 0), max: Date.UTC(2060, 0) });
const zones = [
  'Europe/Berlin',
  'America/St_Johns',
  'Australia/Lord_Howe',
  'Asia/Kathmandu',
  'America/Sao_Paulo',
];

afterEach(() => vi.unstubAllEnvs());

describe('time zones', () => {
  test.for(zones)('the cached offsets of %s agree with Intl', async (name) => {
    const format = compileDateFormat('yyyy-MM-dd HH:mm:ss', timeZoneNamed(name));
    const intl = new Intl.DateTimeFormat('sv-SE', {
      timeZone: name,
      dateStyle: 'short',
      timeStyle: 'medium',
    });
    await fc.assert(
      fc.property(instants, (ms) => format.format(ms) === intl.format(ms)),
      { seed: 1 },
    );
  });

  test("no name is the machine's zone", () => {
    vi.stubEnv('TZ', 'Asia/Kolkata');
    expect(timeZoneNamed(undefined).offsetMsAt(1e12)).toBe(5.5 * HOUR);
  });

  test.for([
    ['GMT+05:30', 5.5],
    ['utc', 0],
    ['-0800', -8],
    ['UTC+2', 2],
  ] as const)('%s is a fixed offset', ([name, hours]) => {
    expect(timeZoneNamed(name).offsetMsAt(0)).toBe(hours * HOUR);
  });

  test('an unknown zone gets a suggestion', () => {
    expect(() => timeZoneNamed('New York')).toThrow('America/New_York');
    expect(() => timeZoneNamed('GMT+25')).toThrow('not a time zone');
  });

  test.for([
    ['2024-07-01T12:00Z', '2024-07-01T10:00Z'],
    ['2024-10-27T02:30Z', '2024-10-27T00:30Z'],
    ['2024-10-27T03:00Z', '2024-10-27T02:00Z'],
    ['2024-03-31T02:30Z', '2024-03-31T01:00Z'],
    ['2024-03-31T03:00Z', '2024-03-31T01:00Z'],
  ])('clocks in Berlin first reach %s at %s', ([wall, instant]) => {
    expect(firstInstantFrom(Date.parse(wall), timeZoneNamed('Europe/Berlin'))).toBe(Date.parse(instant));
  });
});

describe('date formats', () => {
  test.for([
    ["yyyy-MM-dd'.sys'", 'day'],
    ['HH-mm-ss', 'second'],
    ['YYYY-ww', 'week'],
    ['yyyy-MM-dd-a', 'halfDay'],
    ['ISO8601', 'millisecond'],
    ["'today'", undefined],
  ] as const)('the unit of %s is %s', ([pattern, unit]) => {
    expect(compileDateFormat(pattern, utc).unit).toBe(unit);
  });

  test.for(zones)('the matcher accepts all that is printed in %s, and captures nothing', async (name) => {
    const pattern =
      'G y yy Y M MM MMM MMMM w ww W D DDD d dd F E EEEE a H HH k K h m mm s S SSS z zzzz Z X XXX x (.)';
    const { format, matcher } = compileDateFormat(pattern, timeZoneNamed(name));
    await fc.assert(
      fc.property(instants, (ms) => new RegExp(`^${matcher}$`).exec(format(ms))?.length === 1),
      { seed: 2 },
    );
  });

  test.for([
    '2024-13-01.00',
    '2024-00-01.00',
    '2024-01-32.00',
    '2024-01-01.24',
    '2024-1-01.00',
    '2024-01-01x00',
  ])('the matcher refuses %s', (text) => {
    expect(text).not.toMatch(new RegExp(`^${compileDateFormat('yyyy-MM-dd.HH', utc).matcher}$`));
  });
});
