// Random appends, rotations, truncations, clock jumps, reloads, crashes and power failures against a running engine.
// The model is the list of lines written to each log: the output must hold exactly those, in that order.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { hastyClock } from '../support/clocks.ts';
import { startEngine } from '../support/engine.ts';
import { Device } from '../support/fragile-disk.ts';
import { intrude } from '../support/intruder.ts';
import { seeded } from '../support/random.ts';
import { lines, simpleConfig, until, Workspace } from '../support/workspace.ts';

const STEPS = 80;
const SEEDS = Number(process.env.MODEL_SEEDS ?? 30);

/** A program that logs, and the rotations done to its file. */
class Logger {
  written = '';
  #unwritten = '';
  #count = 0;
  #generations = 0;
  #openedAt = performance.now();

  /** With the flags `w` it keeps its position when its file is emptied, and so leaves a hole. */
  constructor(space, random, tag, flags) {
    Object.assign(this, { space, random, tag, flags, file: `logs/${tag}.log` });
    this.writer = space.open(this.file, flags);
  }

  /** Writes some lines, perhaps stopping in the middle of the last. */
  log(count, holdBack = 0) {
    const fresh = lines(this.tag, this.#count + 1, (this.#count += count));
    const text = this.#unwritten + fresh;
    this.written += fresh;
    this.writer.write(text.slice(0, text.length - holdBack));
    this.#unwritten = text.slice(text.length - holdBack);
  }

  /** It yields wherever the engine might look. */
  *rotation(copies) {
    const { space, file } = this;
    this.log(4);
    yield;
    for (let index = this.#generations++; index > 0; index--) {
      const suffix = space.exists(`${file}.${index}`) ? '' : '.gz';
      space.rename(`${file}.${index}${suffix}`, `${file}.${index + 1}${suffix}`);
      yield;
    }
    if (copies) space.copy(file, `${file}.1`);
    else space.rename(file, `${file}.1`);
    yield;
    if (copies) space.truncate(file);
    else {
      this.writer.close();
      this.writer = space.open(file, this.flags);
      this.#openedAt = performance.now();
    }
    yield;
    if (this.random.chance(0.5)) this.log(1 + this.random.below(20));
  }

  /** A file that is created and copied within one tick of the kernel's clock cannot be told from an older twin. */
  get mayBeCopied() {
    return performance.now() - this.#openedAt > 11;
  }

  compress(index) {
    if (this.space.exists(`${this.file}.${index}`)) this.space.gzip(`${this.file}.${index}`);
  }
}

test.for(Array.from({ length: SEEDS }, (_, seed) => seed))('seed %i', async (seed) => {
  const random = seeded(seed);
  const space = new Workspace();
  const device = new Device(space);
  const clock = hastyClock(20);
  const loggers = [
    new Logger(space, random, 'a', seed % 3 === 0 ? 'w' : 'a'),
    new Logger(space, random, 'b', 'a'),
  ];
  const config = simpleConfig({
    source: { paths: [random.pick(['logs/*.log', 'logs/*'])], maxOpenFiles: random.pick([1, 256]) },
    appender: {
      ...(random.chance(0.5) && { fileName: undefined }),
      filePattern: `out/app-%i.log${random.pick(['', '.gz'])}`,
      sizeTrigger: random.pick([300, 5000]),
      fileIndex: 'nomax',
      randomAccess: random.chance(0.5),
    },
  });
  const warnings = [];
  let [disk, run, crashAt] = [undefined, undefined, Infinity];
  const start = async (occasion) => {
    crashAt = Infinity;
    disk = device.mount((calls) => (calls >= crashAt ? 'crash' : undefined));
    run = await startEngine(space, config, { disk, clock, occasion });
  };
  const end = async (ending) => {
    await run.stop(ending);
    warnings.push(...run.warnings());
  };
  const pause = () => random.pick([() => {}, nextTurn, () => sleep(3)])();
  const rotate = async (logger) => {
    const copies = random.chance(0.4);
    if (copies && !logger.mayBeCopied) await sleep(11);
    await intrude(logger.rotation(copies), random);
  };
  const crash = async (logger) => {
    crashAt = disk.calls + random.below(30);
    logger.log(10);
    await sleep(5);
    disk.isDead = true;
    await end('reload');
  };
  const actions = [
    (logger) => logger.log(1 + random.below(40)),
    (logger) => logger.log(1 + random.below(5), random.below(4)),
    rotate,
    (logger) => logger.compress(1 + random.below(3)),
    () => sleep(random.below(30)),
    () => (clock.shiftMs = random.pick([-1, 0, 1]) * random.below(1e10)),
    () => end(random.pick(['reload', 'stop'])).then(() => start('reopen')),
    async (logger) => {
      await crash(logger);
      if (random.chance(0.5)) device.losePower(random, random.pick([0, 0.5, 0.9]));
      if (random.chance(0.5)) await rotate(logger);
      await start('start');
    },
  ];

  await start('start');
  for (let step = 0; step < STEPS; step++) {
    await random.pick([...actions, ...actions.slice(0, 2)])(random.pick(loggers));
    await pause();
  }
  for (const logger of loggers) logger.log(1);
  const outputOf = ({ tag }) => (space.output().match(new RegExp(`^${tag}.*\n`, 'gm')) ?? []).join('');
  await until(() => expect(loggers.map(outputOf)).toEqual(loggers.map(({ written }) => written)));
  await end('stop');
  expect(space.output()).toHaveLength(loggers[0].written.length + loggers[1].written.length);
  expect(warnings.filter((name) => !['failed', 'tail-cut', 'hole-skipped'].includes(name))).toEqual([]);
});
