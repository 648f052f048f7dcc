import { startSls } from '../support/sls.ts';
import { simpleConfig, Workspace } from '../support/workspace.ts';

/** A stand-in, and a configuration that forwards its Logstore to `out/app.log`. */
export async function setUp(options = {}) {
  const space = new Workspace();
  const sls = await startSls(space, { cursors: 'opaque', ...options });
  const configWith = ({ source = {}, account = {}, appender = { layout: '%X{n}%n' }, ...rest } = {}) => ({
    ...simpleConfig({ appender, ...rest }),
    accounts: { cloud: { ...sls.account, ...account } },
    sources: {
      app: { type: 'logstore', account: 'cloud', logstore: 'app', pollInterval: '100ms', ...source },
    },
  });
  let next = 0;
  return {
    space,
    sls,
    configWith,
    /** Writes groups of one log each, numbered on from the last. */
    put: (count, group = {}) => {
      for (let left = count; left > 0; left--) sls.put([{ n: String(next++) }], group);
    },
    numbers: (name = 'out/app.log') => space.read(name).split('\n').slice(0, -1).map(Number),
  };
}

export const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);
export const sorted = (numbers) => numbers.toSorted((a, b) => a - b);
