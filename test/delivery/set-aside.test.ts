import { expect, test } from 'vitest';
import { failuresOf } from '../../src/service/failures.ts';
import { systemDisk } from '../../src/storage/disk.ts';
import { skidway, startService, statusOf } from '../support/command.ts';
import { parsed, runOnce, startEngine } from '../support/engine.ts';
import { simpleConfig, until, Workspace } from '../support/workspace.ts';

const STATE = '.skidway/appenders/archive.main';
const REPLAY = { kind: 'failed', to: ['archive/main'] };
const PICKY = `export default (record) => { if (record.message.includes('bad')) throw new Error('cannot take ' + record.message); };`;

const configWith = (steps, appender = {}) =>
  simpleConfig({ appender: { flow: 'f', ...appender }, flows: { f: steps } });
const picky = (appender?) => configWith([{ module: { path: './picky.mjs' } }], appender);
const corrected = (appender?) => configWith([{ mask: { matches: '\\d{4}', with: '****' } }], appender);

function setUp(text) {
  const space = new Workspace();
  space.write('picky.mjs', PICKY);
  space.write('logs/app.log', text);
  return space;
}

const pageOf = async (space, limit = 1000, offset = 0) =>
  (await failuresOf(await parsed(space, picky()), undefined, limit, offset))[0];
const setAsideIn = async (space) => (await pageOf(space)).setAside.map(({ message }) => message).reverse();

/** Fails the calls that `isFailing` picks, as a broken disk would. */
function failingDisk(isFailing) {
  const paths = new Map();
  const calls = ['write', 'writeInBackground', 'sync', 'syncNow', 'rename', 'unlink'].map((call) => [
    call,
    (first, ...rest) => {
      if (isFailing(paths.get(first) ?? first)) throw Object.assign(new Error('broken'), { code: 'EIO' });
      return systemDisk[call](first, ...rest);
    },
  ]);
  const open = (path, ...rest) => {
    const fd = systemDisk.open(path, ...rest);
    paths.set(fd, path);
    return fd;
  };
  return { ...systemDisk, ...Object.fromEntries(calls), open };
}

test("a module's error, which quotes the record, reaches neither the log nor status", async () => {
  const space = setUp('good\nbad 4111\n');
  space.configure(picky());
  const { stderr } = await skidway(space, ['run', '--once']);
  expect(stderr).toContain('skidway replay archive/main');
  expect(stderr + JSON.stringify(await statusOf(space))).not.toContain('bad 4111');
  expect((await pageOf(space)).setAside).toMatchObject([
    { message: 'bad 4111', reason: 'cannot take bad 4111' },
  ]);
});

test.for(['setTimeout(() => { throw new Error(record.message); })', 'Promise.reject(record.message)'])(
  'nor does an error that a module leaves uncaught: %s',
  async (statement) => {
    const space = setUp('card 4111 1111\n'.repeat(1));
    space.write('picky.mjs', `export default (record) => { ${statement}; };`);
    space.configure(picky());
    const service = await startService(space);
    // The error is reported only if it ends the thread while a batch is waiting there.
    await until(() => {
      space.append('logs/app.log', 'card 4111 1111\n'.repeat(200));
      expect(service.stderr).toContain('left uncaught');
    });
    expect(service.stderr + JSON.stringify(await statusOf(space))).not.toContain('4111 1111');
  },
);

test('replay sends set-aside records through the corrected flow, once, with their bytes', async () => {
  const space = setUp(Buffer.from('one\nbad 4111 caf\xe9\ntwo\n', 'latin1'));
  await runOnce(space, picky());
  space.configure(corrected());
  expect((await skidway(space, ['replay', 'archive/main'])).code).toBe(0);
  expect(space.read('out/app.log', 'latin1')).toBe('one\ntwo\nbad **** caf\xe9\n');
  expect((await skidway(space, ['replay', 'archive/main'])).stderr).toContain('nothing to replay');
  expect([space.names(`${STATE}/set-aside`), space.names(`${STATE}/replaying`)]).toEqual([[], []]);
});

test('records are listed in pages and retried by id, and status gives the outcome', async () => {
  const space = setUp('bad 1\nbad 2\nbad 3\n');
  await runOnce(space, picky());
  space.append('logs/app.log', 'bad 4\nbad 5\n');
  await runOnce(space, picky());
  const { setAside, totals } = await pageOf(space, 2, 1);
  expect([setAside.map(({ message }) => message), totals.setAside]).toEqual([['bad 4', 'bad 3'], 5]);

  space.write('picky.mjs', PICKY.replace("'bad'", "'3'"));
  const { engine } = await startEngine(space, picky());
  expect(await engine.replay({ ...REPLAY, ids: setAside.map(({ id }) => id) })).toEqual({
    'archive/main': 2,
  });
  await until(() =>
    expect(engine.status().appenders[0].lastRetry).toEqual({ offered: 2, waiting: 0, failedAgain: 1 }),
  );
  expect(space.output()).toBe('bad 4\n');
  expect((await setAsideIn(space)).sort()).toEqual(['bad 1', 'bad 2', 'bad 3', 'bad 5']);
});

test('an outage of the output saves no record twice, even as the log grows', async () => {
  const space = setUp('bad\nok\n');
  let failuresLeft = 4;
  const disk = failingDisk((path) => {
    if (!String(path).endsWith('out/app.log') || failuresLeft === 0) return false;
    space.append('logs/app.log', `bad\n`);
    return failuresLeft-- > 0;
  });
  const run = await startEngine(space, picky(), { disk });
  await until(() => expect([failuresLeft, space.output()]).toEqual([0, 'ok\n']));
  await run.stop();
  await runOnce(space, picky());
  expect(await setAsideIn(space)).toEqual(Array(5).fill('bad'));
});

test('a crash at any disk call of a replay loses and repeats nothing', async () => {
  const space = setUp('');
  const config = configWith([{ filter: { contains: 'bad' } }]);
  let round = 0;
  for (let hasCrashed = true; hasCrashed;) {
    round++;
    const record = {
      message: `bad ${round}`,
      timestamp: 0,
      origin: { source: 'app', host: '', path: '/a', file: 'a' },
    };
    const key = String(round).padStart(24, '0');
    const line = JSON.stringify({ format: 1, time: '', reason: '', id: `${key}-0`, record });
    space.write(`${STATE}/set-aside/1-a-${key}-1.jsonl`, `${line}\n`);
    let callsLeft = Infinity;
    const run = await startEngine(space, config, { disk: failingDisk(() => --callsLeft <= 0) });
    callsLeft = round;
    await run.engine.replay(REPLAY).catch(() => {});
    await run.stop();
    hasCrashed = callsLeft <= 0;
    const next = await startEngine(space, config);
    await next.engine.replay(REPLAY).catch(() => {});
    await next.stop();
  }
  expect(round).toBeGreaterThan(10);
  expect(space.output()).toBe(Array.from({ length: round }, (_, at) => `bad ${at + 1}\n`).join(''));
});

test('a full store holds new records back until there is room', async () => {
  const space = setUp('bad 1\nbad 2\n');
  const { engine } = await startEngine(space, picky({ maxFailedRecords: 2 }));
  await until(async () => expect(await setAsideIn(space)).toHaveLength(2));
  space.append('logs/app.log', 'good\n');
  await until(() =>
    expect(engine.status().appenders[0].errors[0]).toMatch(/is full.*raise maxFailedRecords/),
  );
  expect(space.output()).toBe('');
  space.remove(`${STATE}/set-aside/${space.names(`${STATE}/set-aside`)[0]}`);
  await until(() => expect([space.output(), engine.status().appenders[0].errors]).toEqual(['good\n', []]));
});

test('run --once fails on a full store, and loses nothing', async () => {
  const space = setUp('bad 1\n');
  await runOnce(space, picky());
  space.append('logs/app.log', 'good\n');
  space.configure(picky({ maxFailedSize: '10B' }));
  expect(await skidway(space, ['run', '--once'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('maxFailedSize'),
  });
  await runOnce(space, picky());
  expect(space.output()).toBe('good\n');
});

test('the set-aside.jsonl of the first release is taken over', async () => {
  const space = setUp('');
  await runOnce(space, corrected());
  const origin = { source: 'app', host: 'web1', path: '/logs/app.log', file: 'app.log' };
  const line = (message) =>
    `${JSON.stringify({ time: '2025-03-04T05:06:07.089Z', origin, reason: 'no', message })}\n`;
  space.write(`${STATE}/set-aside.jsonl`, line('bad 4111') + line('two\nlines'));
  const run = await startEngine(space, corrected({ layout: '%d{yyyy}{UTC} %X{origin.host} %m%n' }));
  expect((await pageOf(space)).setAside[0]).toMatchObject({ time: '2025-03-04T05:06:07.089Z', reason: 'no' });
  await run.engine.replay(REPLAY);
  await until(() => expect(space.output()).toBe('2025 web1 bad ****\n2025 web1 two\nlines\n'));
  expect(space.exists(`${STATE}/set-aside.jsonl`)).toBe(false);
});
