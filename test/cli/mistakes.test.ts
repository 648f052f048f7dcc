import { expect, test } from 'vitest';
import { skidway } from '../support/command.ts';
import { simpleConfig, Workspace } from '../support/workspace.ts';

test.for([
  ['run skidway.yaml', 2, 'Did you mean -c skidway.yaml?'],
  ['replay app --to archive --to other', 2, "already has 'archive'"],
  ['import fluent-bit.conf', 2, 'moving-in.md maps the settings'],
  ['run --once --state-dir fluent-bit.conf', 1, 'Cannot keep state in'],
])('%s says what to do', async ([line, code, advice]) => {
  const space = new Workspace();
  space.configure(simpleConfig());
  space.write('fluent-bit.conf', '[INPUT]\n    Name tail\n');
  expect(await skidway(space, line.split(' '))).toMatchObject({
    code,
    stderr: expect.stringContaining(advice),
  });
});
