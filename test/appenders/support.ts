import { expect } from 'vitest';
import { hastyClock } from '../support/clocks.ts';
import { runOnce } from '../support/engine.ts';
import { simpleConfig, until } from '../support/workspace.ts';

export const [HOUR_MS, DAY_MS] = [3_600_000, 86_400_000];

/** `simpleConfig` in UTC, with these options for its appender. */
export const configWith = (appender, root = {}) => simpleConfig({ appender, timeZone: 'UTC', ...root });

export function clockAt(time, speed?) {
  const clock = hastyClock(speed);
  clock.setTo(new Date(time).getTime());
  return clock;
}

/** Adds text to the source and forwards it in a run of its own, at `time` if one is given. */
export function forward(space, config, text, time?) {
  space.append('logs/app.log', text);
  return runOnce(space, config, time === undefined ? {} : { clock: clockAt(time) });
}

/** The output folder of a running service, without its working files. */
export const visibleFiles = (space) =>
  Object.fromEntries(
    space
      .names()
      .filter((name) => !name.includes('.skidway-'))
      .map((name) => [name, space.read(`out/${name}`)]),
  );

export const expectFilesSoon = (space, files) => until(() => expect(visibleFiles(space)).toEqual(files));

/** Lines of one digit or letter each. Under a `sizeTrigger` of 1, each gets a file of its own. */
export const each = (characters) => characters.replaceAll(/./g, '$&\n');

/** A fault for `Device.mount`: a crash halfway through the first write that goes to this file. */
export function crashingOnWriteTo(device, path) {
  let [target, isAimed] = [undefined, false];
  const disk = device.mount(() => (isAimed ? 'crash' : undefined));
  const { open, write } = disk;
  disk.open = (opened, ...rest) => {
    const fd = open(opened, ...rest);
    if (opened === path) target = fd;
    else if (fd === target) target = undefined;
    return fd;
  };
  disk.write = (fd, ...rest) => {
    isAimed = fd === target;
    return write(fd, ...rest);
  };
  return disk;
}
