import { readFileSync } from 'node:fs';
import { builtFile } from '../../platform/built.ts';

export interface Global {
  readonly value: number;
}

interface Memory {
  readonly buffer: ArrayBuffer;
}

/** The parts of the global `WebAssembly` that are used here. Its own types come only with the DOM's. */
declare const WebAssembly: {
  Module: new (bytes: Buffer) => object;
  Memory: new (limits: { initial: number; maximum: number; shared: true }) => Memory;
  Instance: new (module: object, imports: object) => { exports: { memory: Memory } };
};

const PAGE_BYTES = 64 * 1024;

const modules = new Map<string, object>();

export function sharedMemory(leastBytes: number): Memory {
  const pages = Math.ceil(leastBytes / PAGE_BYTES);
  return new WebAssembly.Memory({ initial: pages, maximum: pages, shared: true });
}

/** Loads a kernel from the build. Kernels never grow their memory, so views of `buffer` stay valid. */
export function instantiate(file: string, memory?: Memory): { exports: object; buffer: ArrayBuffer } {
  if (!modules.has(file)) modules.set(file, new WebAssembly.Module(readFileSync(builtFile(file))));
  const { exports } = new WebAssembly.Instance(modules.get(file)!, { env: { memory } });
  return { exports, buffer: exports.memory.buffer };
}
