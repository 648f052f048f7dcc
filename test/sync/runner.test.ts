import { describe, expect, test } from 'vitest';
import { parseTaskSchedule } from '../../src/platform/schedule.ts';
import { Scheduler } from '../../src/sync/scheduler.ts';
import { hastyClock } from '../support/clocks.ts';
import { until, Workspace } from '../support/workspace.ts';
import { runnerOf, untilAborted } from './support.ts';

function scheduled(space, task, schedule, clock = hastyClock(), runAtStartup = false) {
  const harness = runnerOf(space, task, { clock });
  const scheduler = new Scheduler(
    harness.runner,
    { schedule: parseTaskSchedule(schedule), runAtStartup },
    'UTC',
    clock,
  );
  space.cleanUps.push(() => scheduler.stop());
  return { ...harness, scheduler };
}

describe('a run', () => {
  const busy = {
    async run(run) {
      run.expect(2, 30);
      run.moved(10, 4);
      run.did({ kind: 'fetch', path: 'a.log' });
      await run.measuring({ id: 'k', name: 'web-1' }, () =>
        run.failed('read', { node: 'web-1', path: 'b.log' }, new Error('denied')),
      );
    },
  };

  test('is counted, measured and remembered', async () => {
    const space = new Workspace();
    const { run, runner, metrics, troubles } = runnerOf(space, busy);
    const report = await run();
    expect(report).toMatchObject({
      outcome: 'failed',
      bytes: 10,
      wireBytes: 4,
      expectedBytes: 30,
      counts: { fetch: 1 },
    });
    expect(troubles.run).toBe('web-1: b.log: denied');
    expect(metrics.map((line) => [line.event, line['nodes.source.name'], line['job.id']])).toEqual([
      ['start', undefined, report.id],
      ['start', 'web-1', report.id],
      ['end', 'web-1', report.id],
      ['end', undefined, report.id],
    ]);
    await runner.stop();
    const { history } = runnerOf(space, busy).runner;
    expect([history.runs[0].id, history.totals]).toEqual([report.id, { runs: 1, failedRuns: 1, bytes: 10 }]);
  });

  test('that is dry gives its plan and leaves no trace', async () => {
    const space = new Workspace();
    const { run, metrics, troubles } = runnerOf(space, busy);
    expect((await run({ dryRun: true })).actions).toEqual([{ kind: 'fetch', path: 'a.log' }]);
    expect([metrics, troubles, space.exists('state')]).toEqual([[], {}, false]);
  });

  test('that throws has failed, and the next clears that', async () => {
    const outcomes = [Promise.reject.bind(Promise, new Error('no repository')), async () => {}];
    const { run, troubles } = runnerOf(new Workspace(), { run: () => outcomes.shift()() });
    expect([(await run()).outcome, troubles.run]).toEqual(['failed', 'no repository']);
    expect([(await run()).outcome, troubles.run]).toEqual(['ok', undefined]);
  });

  test('adds to the totals when it has left the history', async () => {
    const space = new Workspace();
    const { run, runner } = runnerOf(space, busy);
    for (let count = 0; count < 60; count++) await run();
    await runner.stop();
    const reopened = runnerOf(space, busy);
    await reopened.run();
    await reopened.runner.stop();
    const { history } = runnerOf(space, busy).runner;
    expect([history.runs.length, history.totals.runs]).toEqual([50, 61]);
  });
});

test('a verification fails on what it finds, and lists only that', async () => {
  const verify = async (run) => ['verified', 'missing'].forEach((kind) => run.did({ kind, path: kind }));
  const report = await runnerOf(new Workspace(), { verify }).run({ kind: 'verify' });
  expect([report.outcome, report.actions]).toEqual(['failed', [{ kind: 'missing', path: 'missing' }]]);
});

test('force outlasts a stop and a dry run, and is spent by one run even if that fails', async () => {
  const space = new Workspace();
  const seen = [];
  const first = runnerOf(space, { run: (run) => (seen.push(run.force), untilAborted(run)) });
  await first.runner.force('all');
  const stopped = first.run();
  await until(() => expect(seen).toEqual(['all']));
  await first.runner.stop();
  expect((await stopped).outcome).toBe('stopped');

  const second = runnerOf(space, { run: (run) => (seen.push(run.force), run.failed('write', {}, 'full')) });
  await second.run({ dryRun: true });
  await second.runner.force('checksum-mismatch');
  await second.run();
  await second.run();
  expect(seen).toEqual(['all', 'all', 'all', 'checksum-mismatch', undefined]);
});

describe('the schedule', () => {
  test.each([
    ['startup', 1],
    ['manual', 0],
  ])('%s runs %i times', async (schedule, times) => {
    const { run, runner, scheduler } = scheduled(new Workspace(), { run: async () => {} }, schedule);
    await run();
    await run();
    expect(runner.history.runs.filter(({ cause }) => cause === 'schedule')).toHaveLength(times);
    expect(scheduler.nextRunMs).toBeUndefined();
  });

  const failing = (times) => ({
    async run() {
      if (times-- > 0) throw new Error('No answer');
    },
  });
  const refusing = { run: (run) => run.failed('write', { path: 'a' }, 'refused') };

  test.each([
    ['until the server is up', () => failing(2), ['ok', 'failed', 'failed']],
    ['for a limited time', () => failing(Infinity), Array(6).fill('failed')],
    ['but not for one file', () => refusing, ['failed']],
  ])('startup tries again %s', async (_, taskOf, outcomes) => {
    const clock = hastyClock(2000);
    const { runner, scheduler } = scheduled(new Workspace(), taskOf(), 'startup', clock);
    await until(() => {
      clock.shiftMs += 60_000;
      expect(runner.history.runs.map(({ outcome }) => outcome)).toEqual(outcomes);
    });
    await runner.perform({ kind: 'run', cause: 'request', dryRun: true });
    expect([scheduler.nextRunMs, runner.history.runs.length]).toEqual([undefined, outcomes.length]);
  });

  test('of an interval runs at once, and is not put off by a clock that is set back', async () => {
    const clock = hastyClock(1000);
    const { runner, scheduler } = scheduled(new Workspace(), { run: async () => {} }, '1h', clock);
    await until(() => expect(scheduler.nextRunMs).toBeGreaterThan(0));
    expect(runner.history.runs).toHaveLength(1);
    clock.shiftMs -= 86_400_000;
    await until(() => expect(scheduler.nextRunMs).toBeLessThan(Date.now()));
    clock.shiftMs += 3_600_000;
    await until(() => expect(runner.history.runs).toHaveLength(2));
  });

  test('of a cron line waits for its time', async () => {
    const clock = hastyClock(1000);
    clock.setTo(Date.UTC(2027, 0, 1, 1));
    const { runner, scheduler } = scheduled(new Workspace(), { run: async () => {} }, '0 0 2 ? * *', clock);
    expect([scheduler.nextRunMs, runner.history.runs]).toEqual([Date.UTC(2027, 0, 1, 2), []]);
    clock.setTo(Date.UTC(2027, 0, 1, 2));
    await until(() => expect(scheduler.nextRunMs).toBe(Date.UTC(2027, 0, 2, 2)));
    expect(runner.history.runs).toHaveLength(1);
  });

  test('of a cron line can also run at the start', async () => {
    const { runner, scheduler } = scheduled(
      new Workspace(),
      { run: async () => {} },
      '0 0 2 1 1 ? 2099',
      hastyClock(),
      true,
    );
    await until(() => expect(scheduler.nextRunMs).toBe(Date.UTC(2099, 0, 1, 2)));
    expect(runner.history.runs).toHaveLength(1);
  });

  test('continuous gives way to a request or a force, and then follows again', async () => {
    const calls = [];
    const task = {
      run: async ({ force }) => void calls.push(force ?? 'run'),
      follow: (run) => (calls.push('follow'), untilAborted(run)),
    };
    const { run, runner } = scheduled(new Workspace(), task, 'continuous');
    await until(() => expect(calls).toEqual(['follow']));
    await run();
    await until(() => expect(calls).toEqual(['follow', 'run', 'follow']));
    await runner.force('all');
    await until(() => expect(calls.slice(3)).toEqual(['all', 'follow']));
  });

  test('continuous shows a failure until it is taken back', async () => {
    let following;
    const follow = (run) => untilAborted((following = run));
    const { troubles } = scheduled(new Workspace(), { follow }, 'continuous');
    await until(() => expect(following).toBeDefined());
    await following.failed('read', { node: 'web-1' }, new Error('refused'));
    expect(troubles.run).toBe('web-1: refused');
    following.recovered({ node: 'web-1' });
    expect(troubles.run).toBeUndefined();
  });
});

test('a force that is asked for during a forced run is kept for the next', async () => {
  const forces = [];
  const { runner, run } = runnerOf(new Workspace(), {
    async run({ force }) {
      if (forces.push(force) === 1) await runner.force('all');
    },
  });
  await runner.force('all');
  for (let runs = 0; runs < 3; runs++) await run();
  expect(forces).toEqual(['all', 'all', undefined]);
});
