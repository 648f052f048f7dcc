import { readFileSync } from 'node:fs';
import { builtFile } from '../../platform/built.ts';

export interface Global {
  readonly value: number;
}

/** The parts of the global `WebAssembly` that are used here. Its own types come only with the DOM's. */
declare const WebAssembly: {
  Module: new (bytes: Buffer) => object;
  Instance: new (module: object) => { exports: { memory: { buffer: ArrayBuffer } } };
};

/** Loads a kernel from the build. Kernels never grow their memory, so views of `buffer` stay valid. */
export function instantiate(file: string): { exports: object; buffer: ArrayBuffer } {
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(readFileSync(builtFile(file))));
  return { exports, buffer: exports.memory.buffer };
}
