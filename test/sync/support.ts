import { Notifier } from '../../src/notifications/notifier.ts';
import { taskNotifications } from '../../src/notifications/options.ts';
import { systemClock } from '../../src/platform/clock.ts';
import { systemDisk } from '../../src/storage/disk.ts';
import { Runner } from '../../src/sync/runner.ts';

export const untilAborted = ({ signal }) =>
  new Promise((resolve) => (signal.aborted ? resolve(undefined) : signal.addEventListener('abort', resolve)));

/** A runner of a task whose methods the test supplies. */
export function runnerOf(space, task, options: Record<string, unknown> = {}) {
  const { notifications, accounts = {}, clock = systemClock, disk = systemDisk } = options;
  const [events, metrics, troubles] = [[], [], {}];
  const context = {
    name: 'web',
    stateDir: space.path('state'),
    baseDir: space.root,
    disk,
    clock,
    report: (name, message) => events.push({ name, message }),
    reportHealth: (part, error) => (troubles[part] = error),
  };
  const notifier = new Notifier(notifications && taskNotifications.parse(notifications), accounts, context);
  const definition = { create: () => ({ close: async () => {}, ...task }) };
  const metric = (event, fields) => metrics.push({ event, ...fields });
  const runner = new Runner({ definition, context, notifier, metric });
  space.cleanUps.push(() => (notifier.giveUp(), runner.stop()));
  return {
    runner,
    metrics,
    troubles,
    run: (request = {}) => runner.perform({ kind: 'run', cause: 'request', dryRun: false, ...request }),
    unsent: () => events.filter(({ name }) => name === 'notification-failed').map(({ message }) => message),
  };
}
