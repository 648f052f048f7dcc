// `npm run bench -- shapes [WORD...]` times each shape on a usual input and on ten times that.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { runCommand, timed } from '../kit.ts';
import { log4j } from '../contestants/log4j.js';
import { CACHE, MB } from '../corpora.js';
import { warm } from '../page-cache.js';
import { shapes } from './shapes.js';

const SIZES = [20 * MB, 200 * MB];

function inputOf({ name, write }, bytes) {
  const folder = join(CACHE, 'shapes', `${name.replaceAll(/\W+/g, '_')}-${bytes}`);
  if (!existsSync(folder)) {
    mkdirSync(`${folder}.tmp`, { recursive: true });
    write(`${folder}.tmp`, bytes);
    renameSync(`${folder}.tmp`, folder);
  }
  const files = readdirSync(folder).map((file) => join(folder, file));
  warm(files);
  return { folder, files };
}

async function inScratch(work) {
  const folder = mkdtempSync(join(CACHE, 'run-'));
  return work(folder).finally(() => rmSync(folder, { recursive: true }));
}

async function timeOurs(shape, bytes, folder) {
  const command = runCommand(folder, shape.config(inputOf(shape, bytes).folder, bytes), '--once', '--quiet');
  const timing = await timed(command);
  return shape.timed ? timed([...command.slice(0, 2), ...shape.timed, ...command.slice(-2)]) : timing;
}

const words = process.argv.slice(2);
const hasPeer = log4j.prepare().missing === undefined;
console.log(
  '| Shape | 20 MB, s | 200 MB, s | CPU, s | Peak, MB | Log4j on 200 MB, s |\n| --- | --: | --: | --: | --: | --: |',
);
for (const shape of shapes.filter(
  ({ name }) => words.length === 0 || words.some((word) => name.includes(word)),
)) {
  const [usual, large] = SIZES.map((bytes) => bytes * (shape.scale ?? 1));
  const small = await inScratch((folder) => timeOurs(shape, usual, folder));
  const { seconds, cpuSeconds, peakBytes } = await inScratch((folder) => timeOurs(shape, large, folder));
  const peer =
    hasPeer &&
    shape.peer &&
    (await inScratch((folder) => timed(log4j.command(shape.peer, inputOf(shape, large), folder))));
  const name = shape.scale ? `${shape.name} (${usual / MB} and ${large / MB} MB)` : shape.name;
  const cells = [small.seconds, seconds, cpuSeconds].map((value) => value.toFixed(2));
  console.log(
    `| ${[name, ...cells, Math.round(peakBytes / MB), peer ? peer.seconds.toFixed(2) : ''].join(' | ')} |`,
  );
}
