// Saves V8's bytecode for the bundles that a start waits for.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import type { OutputChunk } from 'rolldown';
import { bytecodePathOf, compile } from '../src/platform/bytecode.ts';

/** What `run` and `forward` load, besides the command line itself. */
const STARTS = /src\/cli\/(run|run-service|configuration|forward|search)\.ts$/;

export function buildBytecode(chunks: readonly OutputChunk[]): void {
  const dist = resolve('dist');
  const needed = new Set(
    chunks.filter((chunk) => chunk.isEntry || chunk.moduleIds.some((id) => STARTS.test(id))),
  );
  for (const chunk of needed) {
    for (const other of chunks) if (chunk.imports.includes(other.fileName)) needed.add(other);
    // Code that is loaded from bytecode cannot import.
    if (chunk.code.includes('import(')) continue;
    const file = join(dist, chunk.fileName);
    // V8 would leave each function until its first call, and takes bytecode only under the flags that it was saved with.
    setFlagsFromString('--no-lazy');
    const script = compile(file);
    setFlagsFromString('--lazy');
    mkdirSync(dirname(bytecodePathOf(file, dist)), { recursive: true });
    writeFileSync(bytecodePathOf(file, dist), script.createCachedData());
  }
}
