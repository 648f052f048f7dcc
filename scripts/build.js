// Builds dist/: the command, one bundle for each kind of thread, the plug-in types and the WebAssembly kernels.
import { execSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, parse } from 'node:path';
import { fileURLToPath } from 'node:url';
import asc from 'assemblyscript/asc';
import { build } from 'rolldown';
import { buildBytecode } from './build-bytecode.js';
import { buildConsole } from './build-console.js';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });

const sourcesEnding = (suffix) =>
  readdirSync('src', { recursive: true })
    .filter((name) => name.endsWith(suffix))
    .map((name) => join('src', name));

// Start-up is part of every `--once`. So the threads are CommonJS, which loads without waiting on the event loop, and
// the libraries that every start needs are development dependencies, bundled in. The rest are installed beside it.
const BUNDLES = {
  'skidway.cjs': 'src/cli/main.ts',
  ...Object.fromEntries(sourcesEnding('-thread.ts').map((path) => [`${basename(path, '.ts')}.cjs`, path])),
  'bytecode.cjs': 'src/platform/bytecode.ts',
  'index.js': 'src/index.ts',
  'bench-kit.js': 'src/cli/bench/kit.ts',
};

const PRECOMPILED = ['skidway', 'data-thread', 'sync-thread'];

const installed = Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).dependencies);
const packageOf = (id) => /(?:.*node_modules\/|^)((?:@[^/]+\/)?[^/]+)/.exec(id)?.[1];

/** Declarations come for all that the library runs, but its public types refer to only a few of them. */
function keepOnlyReachable(folder, entry) {
  const reached = new Set([join(folder, entry)]);
  for (const file of reached) {
    for (const [, path] of readFileSync(file, 'utf8').matchAll(/from '(\.[^']+)\.ts'/g))
      reached.add(join(dirname(file), `${path}.d.ts`));
  }
  const kept = [...reached].map((file) => [file, readFileSync(file)]);
  rmSync(folder, { recursive: true });
  for (const [file, text] of kept) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
}

const [bundled, precompiled] = [[], []];
for (const [file, input] of Object.entries(BUNDLES)) {
  const { name, ext } = parse(file);
  const { output } = await build({
    input,
    platform: 'node',
    external: (id) => installed.includes(packageOf(id)),
    output: {
      dir: 'dist',
      format: ext === '.cjs' ? 'cjs' : 'esm',
      entryFileNames: PRECOMPILED.includes(name) ? `${name}/index${ext}` : file,
      chunkFileNames: `${name}/[name]${ext}`,
      comments: false,
      strict: true,
    },
  });
  if (PRECOMPILED.includes(name)) precompiled.push(...output);
  bundled.push(
    ...output.flatMap(({ moduleIds = [] }) => moduleIds.filter((id) => id.includes('node_modules/'))),
  );
}
for (const name of PRECOMPILED) {
  const lines = ["require('./bytecode.cjs').useBytecode(__dirname);", `require('./${name}/index.cjs');`];
  writeFileSync(`dist/${name}.cjs`, `#!/usr/bin/env node\n${lines.join('\n')}\n`);
}
buildBytecode(precompiled);
chmodSync('dist/skidway.cjs', 0o755);
bundled.push(...(await buildConsole()).filter((id) => id.includes('node_modules/')));

execSync('npx --no -- tsc --project scripts/tsconfig.types.json', { stdio: 'inherit' });
keepOnlyReachable('dist/types', 'index.d.ts');

const licences = [...new Set(bundled.map(packageOf))].sort().map((name) => {
  const file = readdirSync(join('node_modules', name)).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name}\n\n${readFileSync(join('node_modules', name, file), 'utf8')}`;
});
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licences.join('\n\n'));

// The lines kernel is given its memory, of up to 256 pages of 64 KB, so that blocks can lie in it.
const KERNELS = {
  'src/framing/kernel/lines.as.ts':
    '--enable threads --importMemory --sharedMemory --maximumMemory 256'.split(' '),
  'src/flows/spans/spans.as.ts': [],
};
for (const [file, ownFlags] of Object.entries(KERNELS)) {
  const target = `dist/${basename(file, '.as.ts')}.wasm`;
  const flags = ['-O3', '--noAssert', '--runtime', 'stub', '--enable', 'simd', ...ownFlags];
  const { error, stderr } = await asc.main([file, '--outFile', target, ...flags]);
  if (error) throw new Error(`Cannot compile ${file}:\n${stderr.toString()}`);
}
