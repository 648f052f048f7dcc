// Publishes a tree of small files to `rclone serve webdav`, beside `rclone sync`, and prints Markdown.
//   node bench/collection/run.js [--files 10000] [--folders 100] [--runs 3] [--only skidway,rclone] [--rclone 'PROGRAM FLAGS']
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { table } from '../report.js';

const { values: flags } = parseArgs({
  options: {
    files: { type: 'string', default: '10000' },
    folders: { type: 'string', default: '100' },
    runs: { type: 'string', default: '3' },
    only: { type: 'string', default: 'skidway,rclone' },
    rclone: { type: 'string', default: 'rclone' },
  },
});
const [files, folders, runs] = [flags.files, flags.folders, flags.runs].map(Number);
const SKIDWAY = fileURLToPath(new URL('../../dist/skidway.cjs', import.meta.url));
const root = mkdtempSync(join(tmpdir(), 'skidway-collection-'));
const [data, served] = [join(root, 'data'), join(root, 'served')];

const CONTESTANTS = {
  skidway: {
    title: 'Skidway',
    command(url, name) {
      const task = { type: 'collection', account: 'dav', datadir: data, collection: `/${name}` };
      const config = {
        stateDir: name,
        accounts: { dav: { type: 'webdav', url } },
        syncTasks: { site: task },
      };
      writeFileSync(join(root, 'skidway.yaml'), JSON.stringify(config));
      return [process.execPath, SKIDWAY, 'sync', 'run', 'site', '-c', join(root, 'skidway.yaml')];
    },
  },
  rclone: {
    title: `\`${flags.rclone} sync\``,
    command: (url, name) => [
      ...flags.rclone.split(' '),
      'sync',
      data,
      `:webdav:${name}`,
      '--webdav-url',
      url,
      '--config',
      '',
    ],
  },
};

function writeTree() {
  for (let at = 0; at < files; at++) {
    const folder = join(data, `part ${at % folders}`);
    mkdirSync(folder, { recursive: true });
    const senses = `<sense>Meaning number ${at}, with a voilà.</sense>\n`.repeat(4 + ((at * 7919) % 80));
    writeFileSync(join(folder, `entry-${at}.xml`), `<entry>\n${senses}</entry>\n`);
  }
}

async function serve() {
  mkdirSync(served);
  const server = spawn('rclone', ['serve', 'webdav', served, '--addr', '127.0.0.1:0', '--config', '']);
  let log = '';
  server.stderr.on('data', (text) => (log += text));
  while (!/http:\S+\//.test(log)) await once(server.stderr, 'data');
  return { server, url: /http:[\d./:]+/.exec(log)[0] };
}

async function secondsFor([program, ...args]) {
  const began = performance.now();
  const [code] = await once(spawn(program, args, { stdio: 'ignore' }), 'close');
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${code}`);
  return (performance.now() - began) / 1000;
}

const changeTimes = (folder) =>
  readdirSync(folder, { recursive: true }).map((path) => statSync(join(folder, path)).ctimeMs);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function race(id, url) {
  const [first, unchanged] = [[], []];
  let written = 0;
  for (let run = 0; run < runs; run++) {
    const copy = join(served, `${id}-${run}`);
    const command = CONTESTANTS[id].command(url, `${id}-${run}`);
    first.push(await secondsFor(command));
    execFileSync('diff', ['-r', data, copy]);
    const before = changeTimes(copy);
    unchanged.push(await secondsFor(command));
    written += changeTimes(copy).filter((time, at) => time !== before[at]).length;
  }
  const seconds = median(first);
  return [
    CONTESTANTS[id].title,
    `${seconds.toFixed(1)} s`,
    (files / seconds).toFixed(0),
    `${median(unchanged).toFixed(2)} s`,
    String(written),
  ];
}

writeTree();
const { server, url } = await serve();
try {
  // A file that has only just been written is hashed again by the next run.
  await delay(2000);
  const rows = [];
  for (const id of flags.only.split(',')) rows.push(await race(id, url));
  const peer = execFileSync('rclone', ['version'], { encoding: 'utf8' }).split('\n')[0];
  console.log(
    `${availableParallelism()} ${process.arch} cores, Node ${process.versions.node}, ${peer}; ${files} files in ${folders} folders; median of ${runs}.\n`,
  );
  console.log(table(['', 'First run', 'Files/s', 'Unchanged run', 'Files it wrote'], rows));
} finally {
  server.kill();
  rmSync(root, { recursive: true, force: true });
}
