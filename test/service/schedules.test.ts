import { expect, test } from 'vitest';
import { sleep } from '../../src/platform/clock.ts';
import { hastyClock } from '../support/clocks.ts';
import { runOnce, startEngine } from '../support/engine.ts';
import { simpleConfig, until, Workspace } from '../support/workspace.ts';

/** A second forwarder, on arrival, shows when the scheduled one has had its chance at a line. */
async function scheduled(schedule, time) {
  const space = new Workspace();
  const config = simpleConfig({ forwarder: { schedule }, timeZone: 'Europe/Berlin' });
  const witness = { sources: ['app'], appenders: { main: { type: 'file', fileName: 'out/witness' } } };
  const clock = hastyClock(100);
  clock.setTo(Date.parse(time));
  space.write('logs/app.log', 'a\n');
  const run = await startEngine(
    space,
    { ...config, forwarders: { ...config.forwarders, witness } },
    { clock },
  );
  const add = (line) => {
    space.append('logs/app.log', line);
    return until(() => expect(space.read('out/witness')).toBe(space.read('logs/app.log')));
  };
  const expectAt = async (time, text) => {
    clock.setTo(Date.parse(time));
    await until(() => expect(space.output()).toBe(text));
    // A run goes on until it finds nothing more, so the next line must not follow at once.
    await sleep(clock, 5000);
  };
  return { space, run, add, expectAt };
}

test('an interval forwards at the start, and then each time that it has passed', async () => {
  const { space, add, expectAt } = await scheduled('1h', '2024-05-14T12:00Z');
  await expectAt('2024-05-14T12:00Z', 'a\n');
  await add('b\n');
  await add('c\n');
  expect(space.output()).toBe('a\n');
  await expectAt('2024-05-14T13:01Z', 'a\nb\nc\n');
});

test.for(['0 2 * * *', '0 0 2 ? * *'])(
  'the cron line "%s" forwards at its time in the configured zone',
  async (cron) => {
    const { space, add, expectAt } = await scheduled(cron, '2024-05-14T12:00Z');
    await add('b\n');
    expect(space.output()).toBe('');
    await expectAt('2024-05-15T00:00Z', 'a\nb\n');
    await add('c\n');
    await add('d\n');
    expect(space.output()).toBe('a\nb\n');
    await expectAt('2024-05-16T00:00Z', 'a\nb\nc\nd\n');
  },
);

test('a yearly schedule waits longer than any timer can, and status shows the lag meanwhile', async () => {
  const { run, add, expectAt } = await scheduled('0 0 1 1 *', '2024-01-02T00:00Z');
  await add('b\n');
  await until(() => expect(run.engine.status().appenders.map(({ lagBytes }) => lagBytes)).toEqual([4, 0]));
  await expectAt('2024-12-31T23:00Z', 'a\nb\n');
});

test('a run with --once does not wait for the schedule', async () => {
  const space = new Workspace();
  space.write('logs/app.log', 'a\n');
  await runOnce(space, simpleConfig({ forwarder: { schedule: '0 0 1 1 *' } }));
  expect(space.output()).toBe('a\n');
});
