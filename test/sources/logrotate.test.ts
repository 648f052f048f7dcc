// The real logrotate, against a busy writer and the real service.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { eventsOf, startService } from '../support/command.ts';
import { hastyClock } from '../support/clocks.ts';
import { startEngine } from '../support/engine.ts';
import { requireProgram } from '../support/programs.ts';
import { lines, simpleConfig, until, Workspace } from '../support/workspace.ts';

const ROTATIONS = 4;

/** Numbers its lines, and reopens its log on SIGHUP, as daemons do. It makes `reopened` when it has. */
const WRITER = `
const fs = require('node:fs');
let [fd, number] = [fs.openSync('logs/app.log', 'a'), 0];
process.on('SIGHUP', () => {
  fs.closeSync(fd);
  fd = fs.openSync('logs/app.log', 'a');
  fs.writeFileSync('reopened', '');
});
process.on('SIGTERM', () => process.exit());
setInterval(() => {
  for (let count = 0; count < 20; count++) fs.writeSync(fd, ++number + ' is the number of this line\\n');
}, 1);`;

const numbersIn = (text) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => Number(/^(\d+) is the number of this line$/.exec(line)?.[1]));

async function rotate(context, directives, paths, isRunning) {
  const logrotate = requireProgram(context, 'logrotate');
  const space = new Workspace();
  space.configure(simpleConfig({ source: { paths } }));
  space.write('logs/app.log', '');
  const writer = spawn(process.execPath, ['-e', WRITER], { cwd: space.root });
  const writerEnded = once(writer, 'close');
  space.cleanUps.push(() => (writer.kill(), writerEnded));
  const reopen = `postrotate\nkill -HUP ${writer.pid}; until rm ${space.path('reopened')} 2>/dev/null; do sleep 0.01; done\nendscript`;
  const rules = [`rotate ${ROTATIONS}`, ...directives, directives.includes('create') ? reopen : ''];
  space.write('rotate.conf', `${space.path('logs/app.log')} {\n${rules.join('\n')}\n}\n`);

  let service = await startService(space);
  await until(() => expect(space.output()).not.toBe(''));
  if (!isRunning) await service.kill();
  const grown = () => until(() => expect(statSync(space.path('logs/app.log')).size).toBeGreaterThan(40_000));
  for (let count = 0; count < ROTATIONS; count++) {
    await grown();
    await promisify(execFile)(logrotate, ['--force', '--state', 'rotate.state', 'rotate.conf'], {
      cwd: space.root,
    });
  }
  await grown();
  writer.kill();
  await writerEnded;
  if (!isRunning) service = await startService(space);

  const generations = space.names('logs').toReversed();
  expect(generations).toHaveLength(ROTATIONS + 1);
  const held = numbersIn(generations.map((name) => space.read(`logs/${name}`)).join(''));
  const missing = () => {
    const sent = new Set(numbersIn(space.output()));
    return held.filter((number) => !sent.has(number)).length;
  };
  await until(() => expect(missing(), service.stderr).toBe(0));
  expect(await service.kill()).toBe(0);
  expect(eventsOf(service, 'failed')).toEqual([]);
  return { held, sent: numbersIn(space.output()), log: service.stderr };
}

describe.for([
  ['running', 'logs/app.log'],
  ['running', 'logs/app.log*'],
  ['stopped', 'logs/app.log'],
])('while the service is %s, with the path %s', ([state, path]) => {
  test.for([
    'create',
    'create compress',
    'create compress delaycompress',
    'copytruncate',
    'copytruncate compress',
  ])('%s: every line that the files hold arrives once, in order', async (mode, context) => {
    const { held, sent, log } = await rotate(context, mode.split(' '), [path], state === 'running');
    const misplaced = sent.findIndex((number, at) => !(number > (sent[at - 1] ?? 0)));
    expect(misplaced, `${sent.slice(misplaced - 1, misplaced + 2)}\n${log}`).toBe(-1);
    // copytruncate loses what is written during the copy, though the service may have read it first.
    if (mode.startsWith('create')) expect([sent.length, held.length]).toEqual([held.at(-1), held.at(-1)]);
  });
});

test('a generation that is first seen gzipped, under the name of the one before, is not overtaken', async () => {
  const space = new Workspace();
  space.write('logs/app.log', lines('a', 1, 5));
  await startEngine(space, simpleConfig(), { clock: hastyClock(1) });
  space.rename('logs/app.log', 'logs/app.log.1');
  space.write('logs/other.log', 'the rename was seen\n');
  await until(() => expect(space.output()).toContain('seen'));

  // The engine runs in this thread, so all of this falls between two of its scans.
  space.gzip('logs/app.log.1');
  space.rename('logs/app.log.1.gz', 'logs/app.log.2.gz');
  space.write('logs/app.log.1', lines('a', 6, 10));
  space.gzip('logs/app.log.1');
  space.write('logs/app.log', lines('a', 11, 15));
  await until(() => expect(space.output().replace('the rename was seen\n', '')).toBe(lines('a', 1, 15)));
});
