// Each fixture is an installation as release 0.1.0 left it: its configuration, logs, state, files and table.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { skidway } from '../support/command.ts';
import { Workspace } from '../support/workspace.ts';

const records = (from, to) =>
  Array.from(
    { length: to - from + 1 },
    (_, at) => `${JSON.stringify({ n: from + at, msg: `line ${from + at}` })}\n`,
  ).join('');

test.for([
  ['stopped', 300],
  ['killed', 305],
])('state of format 1 that was %s carries on', async ([name, written]) => {
  const space = new Workspace();
  execFileSync('tar', [
    '-xzf',
    join(import.meta.dirname, `../fixtures/format-1/${name}.tar.gz`),
    '--no-same-owner',
    '-C',
    space.root,
  ]);
  space.append('logs/app.log', records(written + 1, 500));
  const { code, stderr } = await skidway(space, ['run', '--once']);
  expect(code, stderr).toBe(0);
  expect(space.output()).toBe(records(1, 500));
  const snapshots = 'lake/logs.db/app/snapshot';
  const latest = JSON.parse(space.read(`${snapshots}/snapshot-${space.read(`${snapshots}/LATEST`)}`));
  expect(latest.totalRecordCount).toBe(500);
  const verified = await skidway(space, ['verify']);
  expect(verified.code, verified.stdout).toBe(0);
  expect(verified.stdout).not.toContain('unrecorded');
});
