import { systemClock } from '../../src/platform/clock.ts';
import { runOnce, startEngine } from '../support/engine.ts';
import { startNats } from '../support/nats.ts';
import { Workspace } from '../support/workspace.ts';

export const sorted = (text) => text.split('\n').filter(Boolean).sort();

export function edgeConfig(
  account,
  { name = 'edge', logs = 'logs', source = {}, flows = {}, ...appender } = {},
) {
  return {
    stateDir: `state/${name}`,
    accounts: { bus: account },
    sources: { app: { type: 'file', paths: [`${logs}/*.log`], ...source } },
    flows,
    forwarders: {
      ship: {
        sources: ['app'],
        appenders: {
          bus: { type: 'stream', account: 'bus', stream: 'logs', partitions: 2, gather: '0ms', ...appender },
        },
      },
    },
  };
}

export function writerConfig(account, { name = 'app', appender = {}, more = {}, ...source } = {}) {
  return {
    stateDir: `state/${name}`,
    accounts: { bus: account },
    sources: { inbox: { type: 'stream', account: 'bus', stream: 'logs', ...source } },
    forwarders: {
      archive: {
        sources: ['inbox'],
        appenders: {
          main: appender.type ? appender : { type: 'file', fileName: `out/${name}.log`, ...appender },
          ...more,
        },
      },
    },
  };
}

/** A server and a workspace, with edges and writers that run in this process and in real time. */
export async function setUp(context, options = {}) {
  const space = new Workspace();
  const nats = await startNats(context, space, options);
  const edge = ({ account = nats.account, ...rest } = {}) => edgeConfig(account, rest);
  const writer = ({ account = nats.account, ...rest } = {}) => writerConfig(account, rest);
  return {
    space,
    nats,
    edge,
    writer,
    publish: (options?) => runOnce(space, edge(options)),
    write: (options?) => runOnce(space, writer(options), { clock: systemClock }),
    startEdge: (options?) => startEngine(space, edge(options)),
    startWriter: (options?, clock = systemClock) => startEngine(space, writer(options), { clock }),
    /** The lines of every writer. */
    written: () =>
      sorted(
        space
          .names()
          .filter((name) => name.endsWith('.log'))
          .map((name) => space.read(`out/${name}`))
          .join(''),
      ),
  };
}
