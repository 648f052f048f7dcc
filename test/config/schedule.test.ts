import { expect, test } from 'vitest';
import { describeSchedule, nextRunMs, parseSchedule } from '../../src/platform/schedule.ts';

const MONDAY_NOON = Date.parse('2025-01-06T12:00:00Z');

test.each([
  ['On Arrival', 'UTC', undefined],
  ['90 s', 'UTC', '2025-01-06T12:01:30Z'],
  ['*/5  * * * *', 'UTC', '2025-01-06T12:05:00Z'],
  ['0 2 * * 1', 'UTC', '2025-01-13T02:00:00Z'],
  ['0 2 * * 7', 'UTC', '2025-01-12T02:00:00Z'],
  ['0 0 2 ? * 1', 'UTC', '2025-01-12T02:00:00Z'],
  ['0 0/20 * * * ?', 'UTC', '2025-01-06T12:20:00Z'],
  ['0 15 10 ? * 6L', 'UTC', '2025-01-31T10:15:00Z'],
  ['0 15 10 ? * 6#3', 'UTC', '2025-01-17T10:15:00Z'],
  ['0 0 0 L 2 ? 2028', 'UTC', '2028-02-29T00:00:00Z'],
  ['0 0 0 * * ? 2020', 'UTC', undefined],
  ['@daily', 'Europe/Berlin', '2025-01-06T23:00:00Z'],
  ['@daily', '+05:30', '2025-01-06T18:30:00Z'],
  ['30 2 30 3 *', 'Europe/Berlin', '2025-03-30T01:00:00Z'],
])('%s in %s next runs at %s', (text, zone, expected) => {
  expect(nextRunMs(parseSchedule(text), MONDAY_NOON, zone)).toBe(expected && Date.parse(expected));
});

test.each([
  ['sometimes', 'is not a schedule'],
  ['* * * *', 'is not a schedule'],
  ['0 12:30 * * *', 'is not a schedule'],
  ['30', 'is not a duration'],
  ['0s', 'is no interval'],
  ['61 * * * *', 'is not a cron line'],
  ['0 0 2 ? * 0', 'is not a cron line'],
  ['0 0 30 2 *', 'never comes'],
])('refuses %s', (text, message) => {
  expect(() => parseSchedule(text)).toThrow(message);
});

test('describes each kind', () => {
  expect(['on-arrival', '120s', '0 2 * * *'].map((text) => describeSchedule(parseSchedule(text)))).toEqual([
    'on arrival',
    'every 2m',
    'on the cron schedule "0 2 * * *"',
  ]);
});
