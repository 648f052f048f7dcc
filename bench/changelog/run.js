// node bench/changelog/run.js [ENTRIES]: how fast a backlog drains, and how soon an event's change is in the file.
// The stand-in runs in this process, and shares the machine's cores with the service.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, statSync, watch, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { runCommand, withService } from '../kit.ts';
import { ContentStore, CREDENTIALS } from '../../test/changelog/content-store.js';

const ENTRIES = Number(process.argv[2] ?? 50_000);
const LOGS = 10;
const ROUNDS = 3;
const EVENTS = 300;
const FILE = { type: 'file', fileName: 'out.log' };

const root = mkdtempSync(join(tmpdir(), 'skidway-changelog-'));
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);

async function storeWith(entries) {
  const store = await ContentStore.start();
  const each = entries / LOGS;
  for (let log = 0; log < LOGS; log++)
    store.add(`publication/p${log}`).fill(log * each + 1, (log + 1) * each);
  return store;
}

function prepare(store, source, appender, ...flags) {
  const folder = mkdtempSync(join(root, 'run-'));
  const config = {
    sources: { cms: { type: 'changelog', urls: [store.url], ...CREDENTIALS, ...source } },
    forwarders: { all: { sources: ['cms'], appenders: { appender } } },
  };
  return { folder, output: join(folder, 'out.log'), command: runCommand(folder, config, ...flags) };
}

const PLUGIN = `import { appendFileSync } from 'node:fs';
export default (_, { baseDir }) => ({
  write: (records) => appendFileSync(baseDir + '/out.log', records.map(({ message }) => message + '\\n').join('')),
});`;

async function drain(label, entries, appender, rounds) {
  const store = await storeWith(entries);
  const seconds = [];
  for (let round = 0; round < rounds; round++) {
    const { folder, output, command } = prepare(store, {}, appender, '--once', '--quiet');
    writeFileSync(join(folder, 'plugin.mjs'), PLUGIN);
    const began = performance.now();
    const [code] = await once(spawn(command[0], command.slice(1), { stdio: 'inherit' }), 'exit');
    seconds.push((performance.now() - began) / 1000);
    const ids = readFileSync(output, 'latin1').match(/(?<=<id>urn:content:)\d+/g);
    if (code !== 0 || ids.length !== entries || new Set(ids).size !== entries)
      throw new Error(`${label} is wrong`);
    rmSync(folder, { recursive: true });
  }
  store.close();
  const median = quantile(seconds, 0.5);
  row(
    label,
    entries.toLocaleString('en'),
    median.toFixed(1),
    Math.round(entries / median).toLocaleString('en'),
  );
}

async function latency() {
  const store = await storeWith(LOGS);
  const { output, command } = prepare(store, { enableSSE: true, bootstrapDelay: '1ms' }, FILE);
  const logs = [...store.logs.values()];
  const delays = [];
  await withService(command, async (service) => {
    await service.until(
      'the stream',
      () => store.streams.size > 0 && statSync(output, { throwIfNoEntry: false })?.size,
    );
    const watcher = watch(output);
    await sleep(500);
    for (let event = 0; event < EVENTS; event++) {
      const [size, began] = [statSync(output).size, performance.now()];
      logs[event % LOGS].change(event);
      while (statSync(output).size === size)
        await once(watcher, 'change', { signal: AbortSignal.timeout(10_000) });
      delays.push(performance.now() - began);
      await sleep(10);
    }
    watcher.close();
  });
  store.close();
  const [median, p99, most] = [quantile(delays, 0.5), quantile(delays, 0.99), Math.max(...delays)].map((ms) =>
    ms.toFixed(1),
  );
  console.log(
    `\nFrom a server-sent event to the file, over ${EVENTS} events: median ${median} ms, p99 ${p99} ms, most ${most} ms.`,
  );
}

try {
  row('Into', 'Entries', 'Seconds', 'Entries a second');
  row('---', '--:', '--:', '--:');
  await drain('`file`', ENTRIES, FILE, ROUNDS);
  await drain('`module`', ENTRIES, { type: 'module', module: './plugin.mjs' }, 1);
  await drain(
    '`exec` of a shell',
    ENTRIES / 50,
    { type: 'exec', command: ['sh', '-c', 'cat >> out.log'] },
    1,
  );
  await latency();
} finally {
  rmSync(root, { recursive: true, force: true });
}
