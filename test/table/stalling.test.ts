import { expect, onTestFinished, test, vi } from 'vitest';
import { LocalStorage } from '../../src/appenders/table/local-storage.ts';
import { runOnce } from '../support/engine.ts';
import { Workspace } from '../support/workspace.ts';
import { jsonLines, localTable, range, tableConfig } from './support.ts';

const tableOptions = { 'snapshot.num-retained.min': '1', 'snapshot.num-retained.max': '1' };

test.each([
  ['before', 1],
  ['before', 2],
  ['before', 4],
  ['after', 1],
  ['after', 3],
])(
  'a writer that stalls %s creating its snapshot, while %i others come and expire, has its row there once',
  async (moment, others) => {
    const space = new Workspace();
    const write = (writer, id) => {
      space.append(`logs/${writer}.log`, jsonLines([{ id }]));
      return runOnce(
        space,
        tableConfig({ tableOptions }, { paths: [`logs/${writer}.log`], stateDir: writer }),
      );
    };
    await write('other', 0);

    const spy = vi.spyOn(LocalStorage.prototype, 'create').mockImplementationOnce(async function (
      this: LocalStorage,
      path,
      bytes,
    ) {
      expect(path).toMatch(/snapshot-2$/);
      const wasCreated = moment === 'after' && (await this.create(path, bytes));
      for (const id of range(2, 2 + others)) await write('other', id);
      return wasCreated || this.create(path, bytes);
    });
    onTestFinished(() => spy.mockRestore());
    await write('slow', 1);
    await write('other', 2 + others);

    const rows = await localTable(space).rows();
    expect(rows.map(({ id }) => Number(id)).sort()).toEqual(range(0, 3 + others));
  },
);
