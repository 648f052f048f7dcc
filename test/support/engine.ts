// Runs the service's engine inside the test's process, where its clock and disk can be chosen.
import { configFrom } from '../../src/config/validate.ts';
import { systemDisk } from '../../src/storage/disk.ts';
import { Engine } from '../../src/service/engine.ts';
import { hastyClock } from './clocks.ts';

export const parsed = (space, config) => configFrom(config, space.root, (path) => path.join('.'));

export async function startEngine(space, config, options: Record<string, unknown> = {}) {
  const { disk = systemDisk, clock = hastyClock(), once = false, occasion = 'start' } = options;
  const events = [];
  const environment = { disk, clock, once, log: (event) => events.push(event) };
  const engine = await Engine.open(await parsed(space, config), environment, occasion);
  const ended = engine.run();
  const stop = (ending = 'stop') => engine.stop(ending);
  if (!once) space.cleanUps.push(() => stop('reload'));
  return {
    engine,
    ended,
    stop,
    events,
    messages: (name) => events.filter((event) => event.name === name).map(({ message }) => message),
    /** The names of the events that an operator should worry about. */
    warnings: () => events.map(({ name }) => name).filter((name) => !ROUTINE.has(name)),
  };
}

const ROUTINE = new Set(['archived', 'uploaded', 'deleted', 'recovered', 'resumed', 'state-adopted']);

export async function runOnce(space, config, options = {}) {
  const run = await startEngine(space, config, { ...options, once: true });
  await run.ended;
  return run;
}
