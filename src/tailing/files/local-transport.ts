import { checksumsOf, readFiles } from './read.ts';
import { scan } from './scan.ts';
import type { Transport } from './transport.ts';
import { LocalTree } from './local-tree.ts';
import { watchFolder } from './watch.ts';

function reusedMemory(): (length: number) => Buffer {
  let memory = Buffer.alloc(0);
  return (length) => {
    if (memory.length < length) memory = Buffer.allocUnsafeSlow(length);
    return memory.subarray(0, length);
  };
}

export function localTransport(): Transport {
  const tree = new LocalTree();
  return {
    address: 'this machine',
    wireBytes: 0,
    list: (folder, signal) => scan(tree, folder, { signal }),
    read: (folder, requests, readOptions) =>
      readFiles(
        readOptions?.reusesBytes ? new LocalTree({}, reusedMemory()) : tree,
        folder,
        requests,
        readOptions,
      ),
    checksums: (folder, requests, algorithm, signal) =>
      checksumsOf(readFiles(tree, folder, requests, { signal }), requests, algorithm),
    watch: (folder, signal) => watchFolder(tree, folder, signal),
    greet: () => Promise.resolve("This machine's own files need no login."),
    close: () => {},
  };
}
