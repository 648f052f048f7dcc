// Makes a checkout ready to run: installs and builds, each only if it is out of date.
// It is JavaScript, so that an old Node gets as far as being told that it is too old.
// oxlint-disable-next-line import/no-unassigned-import
import './check-node.cjs';
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const BUILD_STAMP = '.cache/build-inputs';

function run(command) {
  // Standard output is left to what runs next, so that `npm run bench > table.md` holds only the table.
  const { status } = spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] });
  if (status === 0) return;
  console.error(`Set-up failed at: ${command}`);
  process.exit(1);
}

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** npm records what it installed. Optional packages are those of other platforms. */
function isInstalled() {
  const record = 'node_modules/.package-lock.json';
  if (!existsSync(record)) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson('package-lock.json').packages).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  );
}

function hashOfBuildInputs() {
  const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  const sources = [...filesIn('src'), ...filesIn('scripts')].sort();
  // The build holds bytecode for the Node that made it.
  const hash = createHash('sha256').update(process.version);
  for (const path of [...sources, 'package.json', 'package-lock.json']) {
    if (statSync(path).isFile()) hash.update(`${path}\0`).update(readFileSync(path));
  }
  return hash.digest('hex');
}

/** The command's time is part of the stamp, so that a build made by hand of other sources is noticed. */
function stampFor(inputs) {
  return `${inputs} ${statSync('dist/skidway.cjs', { throwIfNoEntry: false })?.mtimeMs}`;
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
if (!isInstalled()) {
  console.error('Installing dependencies...');
  run('npm ci --include=dev --ignore-scripts --no-audit --no-fund');
}

const inputs = hashOfBuildInputs();
if (!existsSync(BUILD_STAMP) || readFileSync(BUILD_STAMP, 'utf8') !== stampFor(inputs)) {
  console.error('Building...');
  run(`"${process.execPath}" scripts/build.ts`);
  mkdirSync('.cache', { recursive: true });
  writeFileSync(BUILD_STAMP, stampFor(inputs));
}
