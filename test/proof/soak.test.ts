// The short form of `npm run soak`.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { Audit, lineOf } from '../../bench/soak/lines.js';
import { requireProgram } from '../support/programs.ts';

const SOAK = fileURLToPath(new URL('../../bench/soak/run.js', import.meta.url));

describe.runIf(process.platform === 'linux')('F18: kill -9 under load, with tail -F attached', () => {
  test.for(['plain', 'flows'])('%s: every line arrives once and whole', (scenario, context) => {
    requireProgram(context, 'tail');
    const args = [SOAK, '--kills', '20', '--scenario', scenario, '--json'];
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
    expect(stderr, stdout).toBe('');

    const result = JSON.parse(stdout);
    const flawless = { lines: result.files.lines, lost: 0, repeated: 0, torn: 0, misordered: 0 };
    expect(result).toMatchObject({
      kills: 20,
      files: flawless,
      tail: flawless,
      truncations: 0,
      complaints: [],
    });
    expect(result.rolls).toBeGreaterThan(1);
    expect(result.recoveries).toBeGreaterThan(0);
    expect(status).toBe(0);
  });
});

test("the soak's audit notices each kind of fault", () => {
  const audit = new Audit();
  audit.read([0, 2, 1, 2, 4].map((number) => `${lineOf('alpha', number)}\n`).join(''));
  audit.read(`${lineOf('beta', 0).slice(0, -1)}\n${lineOf('beta', 1)}`);
  expect(audit.result({ alpha: 6, beta: 2, gamma: 0 })).toEqual({
    lines: 6,
    lost: 4,
    repeated: 1,
    torn: 2,
    misordered: 1,
  });
});
