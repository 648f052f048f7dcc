// The short form of `npm run soak -- stream`.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { lineOf } from '../../bench/soak/lines.js';
import { Tally } from '../../bench/stream/load.js';
import { natsProgram } from '../support/nats.ts';
import { Workspace } from '../support/workspace.ts';

const SOAK = fileURLToPath(new URL('../../bench/stream/soak.js', import.meta.url));

test(
  'every line is written once while servers, edges and writers are killed and frozen',
  { timeout: 300_000 },
  (context) => {
    const args = [
      '--brief',
      '--seconds',
      '3',
      '--lines-per-second',
      '1000',
      '--json',
      '--nats-server',
      natsProgram(context),
    ];
    const { status, stdout, stderr } = spawnSync(process.execPath, [SOAK, ...args], { encoding: 'utf8' });
    expect([status, stderr], stdout).toEqual([0, '']);
    const { counts, alarms } = JSON.parse(stdout);
    expect([counts, alarms]).toMatchObject([{ lost: 0, repeated: 0, torn: 0, misordered: 0 }, []]);
    expect(counts.lines).toBeGreaterThan(1000);
  },
);

test("the soak's tally notices each kind of fault, across files", () => {
  const space = new Workspace();
  const text = (...numbers) => numbers.map((number) => `${lineOf('a', number)}\n`).join('');
  space.write('one.log', text(0, 3, 2));
  space.write('two.log', `${text(3)}a 4 torn\n`);
  const tally = new Tally({ written: new Map([['a', 5]]) }, ['one.log', 'two.log'].map(space.path)).catchUp();
  expect({ ...tally.counts, lost: tally.lost }).toEqual({
    lines: 5,
    lost: 2,
    repeated: 1,
    torn: 1,
    misordered: 1,
  });
});
