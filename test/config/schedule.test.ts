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
  ['0 0 2 ? * *', 'UTC', '2025-01-07T02:00:00Z'],
  ['0 0 2 ? * l', 'UTC', '2025-01-11T02:00:00Z'],
  ['0 0 2 ? * FRI-MON', 'UTC', '2025-01-10T02:00:00Z'],
  ['0 0 2 * * sun', 'UTC', '2025-01-12T02:00:00Z'],
  ['0 0 2 15 * ?', 'UTC', '2025-01-15T02:00:00Z'],
  ['0 0 2 11W * ?', 'UTC', '2025-01-10T02:00:00Z'],
  ['0 0 2 LW 5 ?', 'UTC', '2025-05-30T02:00:00Z'],
  ['0 0 22-2 * * ?', 'UTC', '2025-01-06T22:00:00Z'],
  ['0 0 22-2/3 7 * ?', 'UTC', '2025-01-07T01:00:00Z'],
  ['0 0 0 1 NOV-FEB ?', 'UTC', '2025-02-01T00:00:00Z'],
  ['0 /25 * * * ?', 'UTC', '2025-01-06T12:25:00Z'],
  ['0 0 0 1 1 ? */2', 'UTC', '2026-01-01T00:00:00Z'],
  ['0 0 2 30 3 ?', 'Europe/Berlin', '2025-03-30T01:00:00Z'],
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
  ['0 0 2 ? * 0', '0 is not from 1 to 7, where 1 is Sunday'],
  ['0 0 2 1 * MON', 'write ? for one of them'],
  ['0 0 2 * * 1', '1 is Sunday in Quartz and Monday elsewhere'],
  ['0 0 2 L-2 * ?', "counted from the month's end"],
  ['0 0 2 ? * MON-FRI/2', 'Quartz ignores the step'],
  ['0 0/0 2 ? * *', 'the step in 0/0'],
  ['0 ? 2 * * ?', 'is not a value, range or step'],
  ['0 0 2 1,L * ?', 'is not a cron line'],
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
