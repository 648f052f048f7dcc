// Builds dist/: the command, one bundle for each kind of thread, and the WebAssembly kernels.
import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import asc from 'assemblyscript/asc';
import { build } from 'rolldown';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const entries = {
  skidway: 'src/cli/main.ts',
  'data-thread': 'src/service/data-thread.ts',
  'helper-thread': 'src/service/helper-thread.ts',
  'bench-kit': 'src/cli/bench/kit.ts',
};

await build({
  input: Object.fromEntries(Object.entries(entries).filter(([, path]) => existsSync(path))),
  platform: 'node',
  external: /^[^./]/,
  output: { dir: 'dist', chunkFileNames: 'chunks/[name]-[hash].js' },
});
if (existsSync('dist/skidway.js')) chmodSync('dist/skidway.js', 0o755);

for (const file of readdirSync('src', { recursive: true }).filter((name) => name.endsWith('.as.ts'))) {
  const target = `dist/${basename(file, '.as.ts')}.wasm`;
  const flags = ['-O3', '--noAssert', '--runtime', 'stub', '--enable', 'simd'];
  const { error, stderr } = await asc.main([join('src', file), '--outFile', target, ...flags]);
  if (error) throw new Error(`Cannot compile ${file}:\n${stderr.toString()}`);
}
