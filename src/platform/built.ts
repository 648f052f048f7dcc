import { createRequire } from 'node:module';

/** The path of a file in the build. Threads and kernels are loaded from there even when the caller runs from source. */
export function builtFile(name: string): string {
  return createRequire(import.meta.url).resolve(`#built/${name}`);
}
