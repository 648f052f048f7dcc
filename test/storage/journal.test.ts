import { expect, test } from 'vitest';
import { BACKUP_NAME, encodeSnapshot, JOURNAL_NAME, loadJournal } from '../../src/storage/journal-format.ts';
import { afterLooks, cancel } from '../support/intruder.ts';
import { Workspace } from '../support/workspace.ts';

test('state that a first start is creating is not called damaged by a command that looks on', () => {
  const conditions = new Set();
  for (let [looks, hasActed] = [0, true]; hasActed; looks++) {
    const space = new Workspace();
    afterLooks(looks, () => {
      for (const name of [JOURNAL_NAME, BACKUP_NAME]) space.write(name, encodeSnapshot([]));
    });
    conditions.add(loadJournal(space.root).condition);
    hasActed = !cancel();
  }
  expect([...conditions]).toEqual(['sound', 'new']);
});
