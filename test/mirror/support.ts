import { expect } from 'vitest';
import { hastyClock } from '../support/clocks.ts';
import { runOnce } from '../support/engine.ts';
import { openTasks } from '../support/tasks.ts';
import { Workspace } from '../support/workspace.ts';

/** Both of its times run fast, as the mirror measures some waits by each. */
export function quickClock(speed = 25) {
  const clock = hastyClock(speed);
  const began = Date.now();
  return Object.assign(clock, { now: () => began + (Date.now() - began) * speed + clock.shiftMs });
}

export function repositorySpace() {
  const space = new Workspace();
  space.write('repo/.keep', '');
  space.remove('repo/.keep');
  return space;
}

/** `logs/` is mirrored to `repo/web/` and forwarded to `out/app.log`. */
export function mirrorConfig(space, parts: Record<string, object> = {}) {
  const { task, node, directory, source, appender, accounts } = parts;
  const directories = [{ syncDirectory: space.path('logs'), ...directory }];
  return {
    accounts,
    syncTasks: {
      logs: {
        type: 'mirror',
        repository: 'repo',
        nodes: [{ repositoryDirectory: 'web', directories, ...node }],
        ...task,
      },
    },
    sources: { mirrored: { type: 'sync', task: 'logs', ...source } },
    forwarders: {
      archive: {
        sources: ['mirrored'],
        appenders: { main: { type: 'file', fileName: 'out/app.log', ...appender } },
      },
    },
  };
}

export async function openMirror(
  parts = {},
  { space = repositorySpace(), clock = quickClock(), ...options } = {},
) {
  const config = mirrorConfig(space, parts);
  const tasks = await openTasks(space, config, { clock, ...options });
  const events = tasks.events;
  const mirror = {
    ...tasks,
    space,
    clock,
    config,
    /** A run that must succeed. */
    sync: async () => {
      const report = await tasks.run();
      expect(report.failures).toEqual([]);
      return report;
    },
    forward: async () => {
      events.push(...(await runOnce(space, config)).events);
      return space.read('out/app.log');
    },
    syncAndForward: () => mirror.sync().then(() => mirror.forward()),
    copies: () => space.files('repo/web'),
    messages: (name) => events.filter((event) => event.name === name).map(({ message }) => message),
  };
  return mirror;
}

/** With the time in the name of a copy that was set aside written as `TIME`. */
export const timeless = (files) =>
  Object.fromEntries(
    Object.entries(files).map(([name, text]) => [name.replace(/\d{8}T\d{6}Z/, 'TIME'), text]),
  );
