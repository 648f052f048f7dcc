import { existsSync, statSync } from 'node:fs';
import { createRequire, type ModuleHooks, registerHooks } from 'node:module';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { builtFile } from './built.ts';

let hooks: ModuleHooks | undefined;

/** Lets users' modules import `skidway` wherever they lie, also when it is installed globally or from the archive. */
function provideOwnPackage(): void {
  const url = pathToFileURL(builtFile('index.js')).href;
  hooks ??= registerHooks({
    resolve: (specifier, context, next) =>
      specifier === 'skidway' ? { url, shortCircuit: true } : next(specifier, context),
  });
}

/** The file of a user's module: a path from the configuration's folder, or a package installed there. */
export function moduleFile(name: string, baseDir: string): string {
  const local = resolve(baseDir, name);
  const isFile = /^[./]/.test(name) || existsSync(local);
  try {
    return createRequire(join(baseDir, 'skidway.yaml')).resolve(isFile ? local : name);
  } catch {
    throw new Error(
      isFile ? `There is no module ${local}` : `The package ${name} is not installed in ${baseDir}`,
    );
  }
}

/** The function that a user's module exports by default. A file that has changed is loaded anew. */
export async function loadFunction(name: string, baseDir: string): Promise<(...args: never[]) => unknown> {
  const file = moduleFile(name, baseDir);
  provideOwnPackage();
  let loaded: { default?: unknown };
  try {
    loaded = (await import(`${pathToFileURL(file).href}?${statSync(file).mtimeMs}`)) as typeof loaded;
  } catch (cause) {
    throw new Error(`Cannot load the module ${name}`, { cause });
  }
  if (typeof loaded.default !== 'function')
    throw new Error(`The module ${name} must have a function as its default export`);
  return loaded.default as (...args: never[]) => unknown;
}
