// The inputs of the benchmark, made once and kept in .cache/. `node bench/corpora.js [SCALE]` makes them all.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { logLines, writeLog } from './kit.ts';

export const CACHE = fileURLToPath(new URL('../.cache/bench', import.meta.url));
export const MB = 1024 ** 2;

const CORPORA = {
  text: { format: 'text', bytes: 1024 * MB, files: 1 },
  json: { format: 'json', bytes: 600 * MB, files: 1 },
  files: { format: 'text', bytes: 500 * MB, files: 2000 },
};

/** A change to the generator makes new corpora. */
const generator = readFileSync(new URL('../src/cli/bench/log-lines.ts', import.meta.url));
const VERSION = createHash('sha256').update(generator).digest('hex').slice(0, 8);

function generate(folder, { format, bytes, files }, scale) {
  const staging = `${folder}.${process.pid}.tmp`;
  mkdirSync(staging, { recursive: true });
  const nextLine = logLines(format, 1);
  for (let index = 0; index < files; index++) {
    writeLog(join(staging, `app-${String(index).padStart(4, '0')}.log`), (bytes * scale) / files, nextLine);
  }
  renameSync(staging, folder);
}

/** A folder of `*.log` files and their total size. `scale` 1 is the full size. */
export function corpus(name, scale = 1) {
  const home = join(CACHE, 'corpora');
  const folder = join(home, `${name}-x${scale}-${VERSION}`);
  if (!existsSync(folder)) {
    console.error(`Making the ${name} corpus...`);
    generate(folder, CORPORA[name], scale);
    for (const stale of readdirSync(home).filter((entry) => !entry.includes(VERSION))) {
      rmSync(join(home, stale), { recursive: true });
    }
  }
  const files = readdirSync(folder)
    .sort()
    .map((file) => join(folder, file));
  return { folder, files, bytes: files.reduce((sum, file) => sum + statSync(file).size, 0) };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const name of Object.keys(CORPORA)) console.log(corpus(name, Number(process.argv[2] ?? 1)).folder);
}
