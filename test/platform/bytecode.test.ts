import { execFileSync } from 'node:child_process';
import { cpSync, renameSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { bytecodePathOf } from '../../src/platform/bytecode.ts';
import { Workspace } from '../support/workspace.ts';

test('the command runs from bytecode if this Node made it, and otherwise from its source', () => {
  const space = new Workspace();
  const dist = space.path('dist');
  for (const name of ['skidway.cjs', 'check-node.cjs', 'bytecode.cjs', 'skidway', 'bytecode'])
    cpSync(resolve('dist', name), `${dist}/${name}`, { recursive: true });
  // V8 matches bytecode to its source by length alone, so this edit shows which of the two ran.
  space.write(
    'dist/skidway/index.cjs',
    space.read('dist/skidway/index.cjs').replace('"run the service"', '"RUN THE SERVICE"'),
  );
  const help = () => execFileSync(process.execPath, [`${dist}/skidway.cjs`, '--help'], { encoding: 'utf8' });
  expect(help()).toContain('run the service');
  renameSync(dirname(bytecodePathOf(`${dist}/any`, dist)), `${dist}/bytecode/v0.0.0-other`);
  expect(help()).toContain('RUN THE SERVICE');
});
