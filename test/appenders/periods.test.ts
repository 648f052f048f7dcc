import { describe, expect, test } from 'vitest';
import { startEngine } from '../support/engine.ts';
import { until, Workspace } from '../support/workspace.ts';
import { clockAt, configWith, expectFilesSoon, forward, HOUR_MS, visibleFiles } from './support.ts';

const every = (format, root = {}, more = {}) =>
  configWith({ filePattern: `out/app-%d{${format}}.log`, timeTrigger: 1, ...more }, root);

/** Forwards each time as a line, at that time. */
async function filesAfter(config, times) {
  const space = new Workspace();
  for (const time of times) await forward(space, config, `${time}\n`, time);
  return Object.fromEntries(
    Object.entries(space.files()).map(([name, text]) => [name, text.trim().split('\n')]),
  );
}

describe('F24: daylight saving', () => {
  test.for([
    ['23-hour', 'Europe/Berlin', '2024-03-31', '2024-03-30T23:00Z', '2024-03-31T21:59Z', '2024-03-31T22:00Z'],
    ['25-hour', 'Europe/Berlin', '2024-10-27', '2024-10-26T22:00Z', '2024-10-27T22:59Z', '2024-10-27T23:00Z'],
    [
      '24½-hour',
      'Australia/Lord_Howe',
      '2024-04-07',
      '2024-04-06T13:00Z',
      '2024-04-07T13:29Z',
      '2024-04-07T13:30Z',
    ],
    [
      'midnightless',
      'America/Santiago',
      '2024-09-08',
      '2024-09-08T04:00Z',
      '2024-09-09T02:59Z',
      '2024-09-09T03:00Z',
    ],
    [
      'twice-ending',
      'America/Santiago',
      '2024-04-06',
      '2024-04-06T03:00Z',
      '2024-04-07T03:59Z',
      '2024-04-07T04:00Z',
    ],
  ])('a %s day in %s ends at local midnight', async ([, timeZone, day, first, last, next]) => {
    expect(await filesAfter(every('yyyy-MM-dd', { timeZone }), [first, last, next])).toEqual({
      [`app-${day}.log`]: [first, last],
      'app.log': [next],
    });
  });

  test('the repeated hour gets a file of its own', async () => {
    const times = ['04', '05', '06', '07'].map((hour) => `2024-11-03T${hour}:30Z`);
    expect(await filesAfter(every('dd-HH', { timeZone: 'America/New_York' }), times)).toEqual({
      'app-03-00.log': [times[0]],
      'app-03-01.log': [times[1]],
      'app-03-01.1.log': [times[2]],
      'app.log': [times[3]],
    });
  });

  test('no roll is skipped with the missing hour', async () => {
    const times = ['06', '07', '08'].map((hour) => `2024-03-10T${hour}:30Z`);
    expect(await filesAfter(every('dd-HH', { timeZone: 'America/New_York' }), times)).toEqual({
      'app-10-01.log': [times[0]],
      'app-10-03.log': [times[1]],
      'app.log': [times[2]],
    });
  });

  test('rolling by the minute does not stall when clocks go back', async () => {
    const times = ['00:59', '01:00', '01:01'].map((time) => `2024-10-27T${time}Z`);
    expect(await filesAfter(every('HH-mm', { timeZone: 'Europe/Berlin' }), times)).toEqual({
      'app-02-59.log': [times[0]],
      'app-02-00.log': [times[1]],
      'app.log': [times[2]],
    });
  });
});

describe('F25: a period that ends in silence', () => {
  test.for([
    ['yyyy-MM-dd', '2024-05-14T23:00Z', '2024-05-15T00:00Z', '2024-05-14'],
    ['yyyy', '2024-01-02T00:00Z', '2025-01-01T00:00Z', '2024'],
  ])('is rolled by a timer, under %s', async ([format, start, end, name]) => {
    const space = new Workspace();
    const clock = clockAt(start, 100);
    space.write('logs/app.log', 'a\n');
    await startEngine(space, every(format), { clock });
    await expectFilesSoon(space, { 'app.log': 'a\n' });
    clock.setTo(Date.parse(end) - 60_000);
    space.append('logs/app.log', 'b\n');
    await expectFilesSoon(space, { 'app.log': 'a\nb\n' });
    clock.setTo(Date.parse(end));
    await expectFilesSoon(space, { [`app-${name}.log`]: 'a\nb\n', 'app.log': '' });
  });

  test('while stopped is rolled at the next start, under its own name, and idle periods make no files', async () => {
    const space = new Workspace();
    await forward(space, every('yyyy-MM-dd'), 'a\n', '2024-05-14T12:00Z');
    await forward(space, every('yyyy-MM-dd'), '', '2024-05-20T12:00Z');
    await forward(space, every('yyyy-MM-dd'), '', '2024-05-22T12:00Z');
    expect(space.files()).toEqual({ 'app-2024-05-14.log': 'a\n', 'app.log': '' });
  });

  test('is compressed when it was written straight to the pattern', async () => {
    const space = new Workspace();
    const clock = clockAt('2024-05-14T12:00Z', 100);
    space.write('logs/app.log', 'a\n');
    await startEngine(
      space,
      configWith({ fileName: undefined, filePattern: 'out/%d.log.gz', timeTrigger: 1 }),
      { clock },
    );
    await expectFilesSoon(space, { '2024-05-14.log': 'a\n' });
    clock.shiftMs += 12 * HOUR_MS;
    await expectFilesSoon(space, { '2024-05-14.log.gz': 'a\n' });
  });
});

test('a clock that was wrong by years does not stop the rolls once it is set back', async () => {
  const times = ['2034-01-01T12:00Z', '2024-05-14T12:00Z', '2024-05-15T12:00Z'];
  expect(await filesAfter(every('yyyy-MM-dd'), times)).toEqual({
    'app-2034-01-01.log': [times[0]],
    'app-2024-05-14.log': [times[1]],
    'app.log': [times[2]],
  });
});

describe('rollBy: record', () => {
  const NOW = '2024-05-20T12:00Z';
  const byRecord = (more = {}) =>
    configWith(
      { flow: 'json', filePattern: 'out/app-%d-%i.log.gz', timeTrigger: 1, rollBy: 'record', ...more },
      { flows: { json: [{ parse: 'json' }] } },
    );
  /** Each message begins with its day in May 2024. */
  const records = (...messages) =>
    messages
      .map(
        (message) =>
          `${JSON.stringify({ timestamp: `2024-05-${message.slice(0, 2)}T08:00:00Z`, message })}\n`,
      )
      .join('');

  test('a backlog lands under its own days', async () => {
    const space = new Workspace();
    await forward(space, byRecord(), records('11a', '11b', '12a', '14a', '20a'), NOW);
    expect(space.files()).toEqual({
      'app-2024-05-11-1.log.gz': '11a\n11b\n',
      'app-2024-05-12-1.log.gz': '12a\n',
      'app-2024-05-14-1.log.gz': '14a\n',
      'app.log': '20a\n',
    });
  });

  test('late records open the next index of their day, and leave the current file alone', async () => {
    const space = new Workspace();
    await forward(space, byRecord(), records('11a', '20a'), NOW);
    await forward(space, byRecord(), records('11b', '20b', '11c', '20c'), NOW);
    expect(space.files()).toEqual({
      'app-2024-05-11-1.log.gz': '11a\n',
      'app-2024-05-11-2.log.gz': '11b\n11c\n',
      'app.log': '20a\n20b\n20c\n',
    });
  });

  test('in a running service, late records are archived after a pause', async () => {
    const space = new Workspace();
    const clock = clockAt(NOW, 100);
    space.write('logs/app.log', records('20a', '11a'));
    await startEngine(space, byRecord(), { clock });
    await until(() => expect(visibleFiles(space)['app.log']).toBe('20a\n'));
    clock.shiftMs += HOUR_MS;
    await expectFilesSoon(space, { 'app-2024-05-11-1.log.gz': '11a\n', 'app.log': '20a\n' });
  });

  test('a record from the future does not make the present ones late', async () => {
    const space = new Workspace();
    await forward(space, byRecord(), records('20a', '29a', '20b'), NOW);
    expect(space.files()).toEqual({ 'app-2024-05-29-1.log.gz': '29a\n', 'app.log': '20a\n20b\n' });
  });

  test('late records do not make retention delete archives of later days', async () => {
    const space = new Workspace();
    await forward(space, byRecord({ maxFiles: 2 }), records('18a', '19a', '20a'), NOW);
    await forward(space, byRecord({ maxFiles: 2 }), records('01a', '02a'), NOW);
    expect(space.files()).toMatchObject({
      'app-2024-05-18-1.log.gz': '18a\n',
      'app-2024-05-19-1.log.gz': '19a\n',
      'app.log': '20a\n',
    });
  });

  test('a record with no time of its own is dated by its arrival', async () => {
    const space = new Workspace();
    await forward(space, byRecord(), `${records('11a')}not JSON\n`, NOW);
    expect(space.files()).toEqual({ 'app-2024-05-11-1.log.gz': '11a\n', 'app.log': 'not JSON\n' });
  });
});
