// Compiling the bundles is a quarter of a start, so the build saves V8's bytecode for them.
// `module.enableCompileCache` saves two thirds as much time, and needs a folder that the service can write to.
import { existsSync, readFileSync } from 'node:fs';
import Module, { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { Script } from 'node:vm';

/** Bytecode suits only the Node that made it. Any other finds none, and compiles as usual. */
export function bytecodePathOf(file: string, dist: string): string {
  return join(dist, 'bytecode', `${process.version}-${process.arch}`, `${relative(dist, file)}.bin`);
}

export function compile(file: string, cachedData?: Buffer): Script {
  return new Script(Module.wrap(readFileSync(file, 'utf8')), { filename: file, cachedData });
}

/** From now on, this thread loads the build's files from their bytecode. */
export function useBytecode(dist: string): void {
  // oxlint-disable-next-line no-deprecated -- `module.registerHooks` can supply source, but not bytecode
  const { extensions } = createRequire(import.meta.url);
  extensions['.cjs'] = (module: Module, file: string): unknown => {
    const bytecode = bytecodePathOf(file, dist);
    if (!file.startsWith(dist) || !existsSync(bytecode)) return extensions['.js'](module, file);
    const run = compile(file, readFileSync(bytecode)).runInThisContext() as (...scope: unknown[]) => unknown;
    return run(module.exports, createRequire(file), module, file, dirname(file));
  };
}
