// Kills the service again and again while items move and the server misbehaves, and then counts what arrived.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { runCommand } from '../kit.ts';
import { ContentStore, CREDENTIALS, feedOf, idOf } from '../../test/changelog/content-store.js';

/** It fails one call in ten for now, and notes every call. */
const AGENT = `import { appendFileSync } from 'node:fs';
export default (_, { baseDir }) => ({
  async consume({ fields }) {
    await new Promise(setImmediate);
    const fails = Math.random() < 0.1 && !process.env.CALM;
    appendFileSync(baseDir + '/agent.log', [fields.id, fields.time, fails].join(' ') + '\\n');
    if (fails) throw Object.assign(new Error('busy'), { name: 'TemporaryError' });
  },
});`;

const FAULTS = [
  (response) => response.writeHead(401).end(),
  (response) => response.writeHead(503).end(),
  (response) => response.end('<html><body>Log in</body></html>'),
  (response) => response.write('<feed', () => response.destroy()),
  (response) => response.end(feedOf('').slice(0, -3)),
  function stall() {},
];

const below = (limit) => Math.floor(Math.random() * limit);

function configFor(store) {
  const moment = '20ms';
  const cms = {
    type: 'changelog',
    urls: [store.url],
    ...CREDENTIALS,
    enableSSE: true,
    bootstrapDelay: '1ms',
    pollInterval: moment,
    SSEReconnectInterval: moment,
    refreshConfigurationInterval: '100ms',
  };
  const file = { type: 'file', fileName: 'file.log', layout: '%X{id} %X{time}%n' };
  const agent = {
    type: 'module',
    module: './agent.mjs',
    agentExecutors: 4,
    temporaryErrorPollInterval: '50ms',
  };
  return { sources: { cms }, forwarders: { all: { sources: ['cms'], appenders: { file, agent } } } };
}

/** Starts changing items and listings. Returns a function that ends it. */
function churn(store, logs) {
  store.intercept = (_, response) => below(25) === 0 && (FAULTS[below(FAULTS.length)](response), true);
  const timer = setInterval(() => {
    const index = below(logs.length);
    const [log, item] = [logs[index], index * 1000 + below(60)];
    if (below(10) === 0) log.delete(item);
    else log.change(item);
    if (below(50) === 0) store.dropStreams();
    if (below(50) === 0 && !store.logs.delete(log.path)) store.logs.set(log.path, log);
    store.linksEverything = below(2) === 0;
  }, 2);
  return () => {
    clearInterval(timer);
    store.intercept = () => false;
    for (const log of logs) store.logs.set(log.path, log);
  };
}

/** A record is out of order if a newer version of its item was offered before it, whatever came of either call. */
function tally(path, latest) {
  const [newest, delivered, last] = [new Map(), new Set(), new Map()];
  let [records, outOfOrder] = [0, 0];
  for (const line of readFileSync(path, 'utf8').split('\n').slice(0, -1)) {
    const [id, time, fails] = line.split(' ');
    if (time < newest.get(id)) outOfOrder += 1;
    else newest.set(id, time);
    if (fails === 'true') continue;
    records += 1;
    delivered.add(id + time);
    last.set(id, time);
  }
  const stale = [...latest].filter(([id, time]) => last.get(id) !== time).length;
  return { records, repeated: records - delivered.size, outOfOrder, stale };
}

/** `stale` counts the items whose last record is not their latest change. */
export async function soak(folder, kills) {
  const store = await ContentStore.start();
  const logs = [0, 1, 2].map((index) => store.add(`section/${index}`).fill(index * 1000, index * 1000 + 200));
  const [program, ...args] = runCommand(folder, configFor(store));
  writeFileSync(join(folder, 'agent.mjs'), AGENT);
  const offeredBytes = () => statSync(join(folder, 'agent.log'), { throwIfNoEntry: false })?.size;
  const calm = churn(store, logs);
  try {
    for (let kill = 0; kill < kills; kill++) {
      const child = spawn(program, args, { stdio: 'ignore' });
      const [exited, before] = [once(child, 'exit'), store.requests.length];
      while (store.requests.length < before + 3 && child.exitCode === null) await sleep(2);
      // On a loaded machine, kills that went by time alone would nearly all come before the agent had a record.
      const [size, until] = [offeredBytes(), performance.now() + 3000];
      while (kill % 3 > 0 && offeredBytes() === size && performance.now() < until) await sleep(2);
      await sleep(below(kill % 5 === 4 ? 1500 : 200));
      child.kill('SIGKILL');
      if ((await exited)[1] !== 'SIGKILL') throw new Error('The service ended by itself');
    }
    calm();
    const last = spawn(program, [...args, '--once'], {
      stdio: 'ignore',
      env: { ...process.env, CALM: 'yes' },
    });
    const [code] = await once(last, 'exit');
    const changes = logs.flatMap((log) => log.changes.filter(Boolean));
    const latest = new Map(changes.map(({ item, time }) => [idOf(item), time]));
    const [file, agent] = ['file.log', 'agent.log'].map((name) => tally(join(folder, name), latest));
    return { code, violations: store.violations, file, agent };
  } finally {
    calm();
    store.close();
  }
}
