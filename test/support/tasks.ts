// Runs sync tasks inside the test's process, where their clock and disk can be chosen.
import { systemClock } from '../../src/platform/clock.ts';
import { systemDisk } from '../../src/storage/disk.ts';
import { Tasks } from '../../src/service/tasks.ts';
import { parsed } from './engine.ts';

/** With `mode: 'scheduled'` tasks run by themselves. Each action resolves with the run's report. */
export async function openTasks(space, config, options: Record<string, unknown> = {}) {
  const { disk = systemDisk, clock = systemClock, mode = 'asked' } = options;
  const events = [];
  const tasks = new Tasks({ disk, clock, mode, log: (event) => events.push(event) });
  await tasks.configure(await parsed(space, config));
  space.cleanUps.push(() => tasks.close());
  const [only] = Object.keys(config.syncTasks);
  return {
    tasks,
    events,
    run: ({ task = only, dryRun = false } = {}) => tasks.act({ task, action: 'run', dryRun }),
    verify: ({ task = only } = {}) => tasks.act({ task, action: 'verify' }),
    force: (force, { task = only, dryRun = false } = {}) =>
      tasks.act({ task, action: 'force', force, dryRun }),
    status: (task = only) => tasks.status().find(({ name }) => name === task),
    close: () => tasks.close(),
  };
}
