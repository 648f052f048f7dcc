// Builds dist/: the command, one bundle for each kind of thread, the plug-in types and the WebAssembly kernels.
import { execSync } from 'node:child_process';
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import asc from 'assemblyscript/asc';
import { build, type OutputChunk } from 'rolldown';
import { buildBytecode } from './build-bytecode.ts';
import { buildConsole } from './build-console.ts';
import { EXTERNAL_LIBRARIES } from './libraries.ts';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });

const sourcesEnding = (suffix: string): string[] =>
  readdirSync('src', { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(suffix))
    .map((name) => join('src', name));

// Start-up is part of every `--once`, so the bundles are CommonJS, which loads without waiting on the event loop.
const BUNDLES = {
  skidway: 'src/cli/main.ts',
  ...Object.fromEntries(sourcesEnding('-thread.ts').map((path) => [basename(path, '.ts'), path])),
  bytecode: 'src/platform/bytecode.ts',
  library: 'src/index.ts',
};

const PRECOMPILED = ['skidway', 'data-thread', 'sync-thread'];

const packageOf = (id: string): string => /(?:.*node_modules\/|^)((?:@[^/]+\/)?[^/]+)/.exec(id)?.[1] ?? '';

/** Declarations come for all that the library runs, but its public types refer to only a few of them. */
function keepOnlyReachable(folder: string, entry: string): void {
  const reached = new Set([join(folder, entry)]);
  for (const file of reached) {
    for (const [, path] of readFileSync(file, 'utf8').matchAll(/from '(\.[^']+)\.ts'/g))
      reached.add(join(dirname(file), `${path}.d.ts`));
  }
  const kept = [...reached].map((file) => [file, readFileSync(file)] as const);
  rmSync(folder, { recursive: true });
  for (const [file, text] of kept) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
}

const bundled: string[] = [];
const precompiled: OutputChunk[] = [];
for (const [name, input] of Object.entries(BUNDLES)) {
  const { output } = await build({
    input,
    platform: 'node',
    external: (id) => EXTERNAL_LIBRARIES.has(packageOf(id)),
    output: {
      dir: 'dist',
      format: 'cjs',
      entryFileNames: PRECOMPILED.includes(name) ? `${name}/index.cjs` : `${name}.cjs`,
      chunkFileNames: `${name}/[name].cjs`,
      comments: false,
      strict: true,
    },
  });
  const chunks = output.filter((file) => file.type === 'chunk');
  if (PRECOMPILED.includes(name)) precompiled.push(...chunks);
  bundled.push(...chunks.flatMap(({ moduleIds }) => moduleIds));
}

// An old Node cannot parse the bundles, so each way in checks the version before it loads one.
copyFileSync('scripts/check-node.cjs', 'dist/check-node.cjs');
writeFileSync('dist/index.js', "import './check-node.cjs';\nexport * from './library.cjs';\n");
for (const name of PRECOMPILED) {
  const lines = [
    ...(name === 'skidway' ? ["require('./check-node.cjs');"] : []),
    "require('./bytecode.cjs').useBytecode(__dirname);",
    `require('./${name}/index.cjs');`,
  ];
  writeFileSync(`dist/${name}.cjs`, `#!/usr/bin/env node\n${lines.join('\n')}\n`);
}
buildBytecode(precompiled);
chmodSync('dist/skidway.cjs', 0o755);
bundled.push(...(await buildConsole()));

execSync('npx --no -- tsc --project scripts/tsconfig.types.json', { stdio: 'inherit' });
keepOnlyReachable('dist/types', 'index.d.ts');

const libraries = new Set(bundled.filter((id) => id.includes('node_modules/')).map(packageOf));
const licences = [...libraries].sort().map((name) => {
  const file = readdirSync(join('node_modules', name)).find((entry) => /^licen[cs]e/i.test(entry))!;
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
