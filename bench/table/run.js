// Lines into a table, and what a commit costs as they add up. `node bench/table/run.js [rows|commits] [SCALE]`
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as kit from '../kit.ts';
import { CACHE, MB } from '../corpora.js';
import { table } from '../report.js';

const [part, scale = 1] = process.argv.slice(2);
const HOME = join(CACHE, 'table');
const RUN = join(HOME, 'run');
const TABLE = join(RUN, 'lake/logs.db/app');
const RUNS = 3;
const INPUT_BYTES = 300 * MB * scale;
const COMMITS = 10_000 * scale;

function wideLines() {
  const nextLine = kit.logLines('json', 1);
  let count = 0;
  return () => {
    count += 1;
    const more = Array.from(
      { length: 40 },
      (_, at) => `"f${at}":${at % 2 ? (count * at) % 997 : `"v${(count * at) % 89}"`}`,
    );
    return `${nextLine().slice(0, -2)},${more.join()}}\n`;
  };
}

const INPUTS = { json: () => kit.logLines('json', 1), text: () => kit.logLines('text', 1), wide: wideLines };
const JSON_FLOW = [{ parse: 'json' }, { rename: { ts: 'timestamp' } }];
const CASES = [
  ['JSON lines, 8 columns', 'json', { flow: 'json' }],
  ['The same, in 12 partitions', 'json', { flow: 'json', partitionBy: ['level', 'host'] }],
  ['JSON lines, 48 columns', 'wide', { flow: 'json' }],
  ['Plain lines, 2 columns', 'text', {}],
];

function configOf(path, options) {
  const lake = { type: 'table', warehouse: 'lake', database: 'logs', table: 'app', ...options };
  return {
    sources: { app: { type: 'file', paths: [path] } },
    flows: { json: JSON_FLOW },
    forwarders: { sync: { sources: ['app'], appenders: { lake } } },
  };
}

function inputOf(name) {
  const path = join(HOME, `${name}-x${scale}.log`);
  if (!existsSync(path)) {
    kit.writeLog(`${path}.tmp`, INPUT_BYTES, INPUTS[name]());
    renameSync(`${path}.tmp`, path);
  }
  const bytes = readFileSync(path);
  let lines = 0;
  for (let at = bytes.indexOf(10); at !== -1; at = bytes.indexOf(10, at + 1)) lines++;
  return { path, lines };
}

const hint = () => readFileSync(join(TABLE, 'snapshot/LATEST'), 'utf8');
const rowsInTable = () =>
  JSON.parse(readFileSync(join(TABLE, `snapshot/snapshot-${hint()}`))).totalRecordCount;
const whole = (number) => Math.round(number).toLocaleString('en');

async function timeRows() {
  const rows = [];
  for (const [title, input, options] of CASES) {
    const { path, lines } = inputOf(input);
    const timings = [];
    while (timings.length < RUNS) {
      rmSync(RUN, { recursive: true, force: true });
      timings.push(await kit.timed(kit.runCommand(RUN, configOf(path, options), '--once')));
      if (rowsInTable() !== lines) throw new Error(`${title}: ${rowsInTable()} rows for ${lines} lines`);
    }
    const { seconds } = timings.sort((a, b) => a.seconds - b.seconds)[(RUNS - 1) / 2];
    const peak = Math.max(...timings.map(({ peakBytes }) => peakBytes));
    rows.push([title, whole(lines / seconds), whole(INPUT_BYTES / MB / seconds), whole(peak / MB)]);
  }
  return table(['Input', 'Rows a second', 'MB/s', 'Peak memory, MB'], rows);
}

/** One row a commit, each sent when the last is in the table. */
function timeCommits() {
  rmSync(RUN, { recursive: true, force: true });
  const [path, nextLine, stretch] = [join(RUN, 'app.log'), kit.logLines('json', 1), COMMITS / 5];
  const options = { flow: 'json', flushInterval: '1ms', tableOptions: { 'snapshot.time-retained': '1 s' } };
  return kit.withService(kit.runCommand(RUN, configOf(path, options)), async (service) => {
    const rows = [];
    for (let id = 1; id <= COMMITS;) {
      const [first, startMs, startCpu] = [id, performance.now(), kit.cpuSecondsOf(service.pid, 'own')];
      for (; id < first + stretch; id++) {
        const isCommitted = () => existsSync(join(TABLE, 'snapshot/LATEST')) && rowsInTable() === id;
        appendFileSync(path, nextLine());
        for (let waits = 0; waits < 500 && !isCommitted(); waits++) await sleep(1);
        await service.until(`commit ${id}`, isCommitted);
      }
      const costs = [performance.now() - startMs, (kit.cpuSecondsOf(service.pid, 'own') - startCpu) * 1000];
      const files = ['snapshot', 'manifest'].flatMap((folder) => readdirSync(join(TABLE, folder))).length;
      rows.push([
        `${whole(first)} to ${whole(id - 1)}`,
        ...costs.map((ms) => (ms / stretch).toFixed(1)),
        whole(files),
        whole(readdirSync(join(TABLE, 'bucket-0')).length),
      ]);
    }
    return table(['Commits', 'ms each', 'CPU ms each', 'Snapshot and manifest files', 'Data files'], rows);
  });
}

mkdirSync(HOME, { recursive: true });
if (part !== 'commits') console.log(await timeRows(), '\n');
if (part !== 'rows') console.log(await timeCommits());
rmSync(RUN, { recursive: true, force: true });
