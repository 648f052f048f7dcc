import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { unlessMissing } from '../../src/storage/disk.ts';
import { checkConfig } from '../../src/service/check.ts';
import { hastyClock } from '../support/clocks.ts';
import { skidway, startService, statusOf } from '../support/command.ts';
import { parsed, runOnce, startEngine } from '../support/engine.ts';
import { simpleConfig, until, Workspace } from '../support/workspace.ts';

/** It notes each call, and then does what the record says, until there is a file called `mended`. */
const OBEDIENT = 'read -r line; echo "$line" >> calls; [ -e mended ] || eval "$line"';

function withProgram(text, options = {}, root = {}) {
  const space = new Workspace();
  const appender = { type: 'exec', fileName: undefined, command: ['sh', '-c', OBEDIENT], ...options };
  const config = JSON.parse(JSON.stringify(simpleConfig({ appender, ...root })));
  space.configure(config);
  space.write('logs/app.log', text);
  const calls = () => space.read('calls').split('\n').slice(0, -1);
  const kept = (kind) =>
    Object.values(space.files(`.skidway/appenders/archive.main/.${kind}-errors`)).map((file) =>
      JSON.parse(file),
    );
  return { space, config, calls, kept };
}

test('the program reads the message unchanged, and has its id', async () => {
  const bytes = Buffer.concat([Buffer.from('$(touch hacked) ø '), Buffer.from([0xff, 10])]);
  const { space, config } = withProgram(bytes, {
    command: `sh -c 'cat > got; echo "$SKIDWAY_SOURCE $SKIDWAY_RECORD_ID" > env'`,
  });
  await runOnce(space, config);
  expect(space.read('got', 'hex')).toBe(bytes.toString('hex'));
  expect(space.read('env')).toMatch(/^app \S+:0\n$/);
  expect(space.exists('hacked')).toBe(false);
});

test('with input: json it reads the whole record', async () => {
  const { space, config } = withProgram('one\n', { command: ['sh', '-c', 'cat > got'], input: 'json' });
  await runOnce(space, config);
  expect(JSON.parse(space.read('got'))).toMatchObject({
    id: expect.any(String),
    message: 'one',
    origin: { file: 'app.log' },
  });
});

test('exit 1 is permanent, and any other failure is tried again', async () => {
  const temporary = ['exit 2', 'kill -9 $$'];
  const { space, config, calls, kept } = withProgram(
    `echo no good >&2; exit 1\n${temporary.join('\n')}\nexit 0\n`,
  );
  const run = await runOnce(space, config);
  expect(run.engine.summary().isHealthy).toBe(false);
  expect(kept('permanent')).toMatchObject([{ format: 1, reason: 'sh exited with 1: no good' }]);
  expect(kept('temporary').map(({ record }) => record.message)).toEqual(temporary);
  space.write('mended', '');
  expect((await runOnce(space, config)).engine.summary().isHealthy).toBe(true);
  expect(calls().slice(3)).toEqual(['exit 0', ...temporary]);
  expect([kept('permanent').length, kept('temporary').length]).toEqual([1, 0]);
});

test('a program that outlasts its timeout has failed for now', async () => {
  const { space, config, kept } = withProgram('sleep 100\n', { timeout: '100ms' });
  await runOnce(space, config);
  expect(kept('temporary')).toMatchObject([{ reason: 'sh took longer than 100ms' }]);
});

test('a program that cannot be started fails the appender, and no record', async () => {
  const { space, config, kept } = withProgram('one\n', { command: './missing.sh' });
  expect((await checkConfig(await parsed(space, config)))[1].refusal).toContain('missing or not executable');
  expect((await runOnce(space, config)).messages('failed')[0]).toContain('Cannot run ./missing.sh');
  expect([...kept('temporary'), ...kept('permanent')]).toEqual([]);
});

test.for(['running', 'stopped'])(
  'status counts both folders, and replay empties them, while %s',
  async (state) => {
    const folders = { temporaryErrorsFolder: 'later', permanentErrorsFolder: 'never' };
    const { space, calls } = withProgram('exit 1\nexit 1\nexit 75\n', folders);
    if (state === 'running') await startService(space);
    else expect((await skidway(space, ['run', '--once'])).code).toBe(1);
    const files = () =>
      [...space.names('later'), ...space.names('never')].filter((name) => name.endsWith('.json'));
    await until(() => expect(files()).toHaveLength(3));
    expect((await statusOf(space)).appenders[0].details).toEqual({ temporaryErrors: 1, permanentErrors: 2 });
    space.write('mended', '');
    expect((await skidway(space, ['replay', 'archive/main'])).code).toBe(0);
    await until(() => expect(files()).toEqual([]));
    expect(calls().slice(3).sort()).toEqual(['exit 1', 'exit 1', 'exit 75']);
  },
);

const WAIT = 'until [ -e go ] || [ ! -e calls ]; do sleep 0.02; done';

test('a reload leaves the rest of a batch to its successor, and repeats nothing', async () => {
  const { space, config, calls } = withProgram(`: 1\n${WAIT}\n: 3\n: 4\n`, {}, { shutdownTimeout: '1h' });
  const run = await startEngine(space, config);
  await until(() => expect(calls()).toHaveLength(2));
  const stopped = run.stop('reload');
  space.write('go', '');
  await stopped;
  expect([calls().length, run.warnings()]).toEqual([2, []]);
  await runOnce(space, config);
  expect(calls()).toEqual([': 1', WAIT, ': 3', ': 4']);
});

test('a crash in a slow batch repeats only its last moments', async () => {
  const { space, config, calls } = withProgram(`: 1\n: 2\n${WAIT}\n: 4\n`);
  const service = await startService(space);
  await until(() =>
    expect(space.read('.skidway/appenders/archive.main/journal')).toContain('"part":{"count":2'),
  );
  await until(() => expect(calls()).toHaveLength(3));
  await service.kill('SIGKILL');
  space.write('go', '');
  await runOnce(space, config);
  expect(calls()).toEqual([': 1', ': 2', WAIT, WAIT, ': 4']);
});

test.runIf(process.platform === 'linux')(
  'a program that outlives a kill -9 is waited for, and killed at its timeout',
  async () => {
    const { space, config, calls } = withProgram(`echo $$ > first; ${WAIT}\n`, { timeout: '1h' });
    const service = await startService(space);
    await until(() => expect(space.read('first')).toMatch(/\n/));
    await service.kill('SIGKILL');
    space.write('mended', '');
    const clock = hastyClock();
    const waits = vi.spyOn(clock, 'after');
    const run = runOnce(space, config, { clock });
    await until(() => expect(waits.mock.calls.filter(([ms]) => ms === 50).length).toBeGreaterThan(20));
    expect(calls()).toHaveLength(1);
    clock.shiftMs = 3_600_000;
    await run;
    expect(calls()).toHaveLength(2);
    const stat = `/proc/${space.read('first').trim()}/stat`;
    expect(unlessMissing(() => readFileSync(stat, 'latin1')) ?? ') Z').toContain(') Z');
  },
);

test('a script with CRLF line ends is named as such', async () => {
  const { space, config } = withProgram('one\n', { command: './windows.sh' });
  writeFileSync(space.path('windows.sh'), '#!/bin/sh\r\nexit 0\r\n', { mode: 0o755 });
  expect((await runOnce(space, config)).messages('failed')[0]).toContain('CRLF');
});

test('a batch that renders differently after a restart is begun anew', async () => {
  const { space, config, calls } = withProgram(
    `: 1\n${WAIT}\n: 3\n`,
    { flow: 'some' },
    { shutdownTimeout: '1h' },
  );
  const dropping = (contains) => ({ ...config, flows: { some: [{ drop: { contains } }] } });
  const run = await startEngine(space, dropping('nothing'));
  await until(() => expect(calls()).toHaveLength(2));
  const stopped = run.stop('reload');
  space.write('go', '');
  await stopped;
  await runOnce(space, dropping('until'));
  expect(calls().slice(2)).toEqual([': 1', ': 3']);
});
