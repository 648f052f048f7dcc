import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const PROGRAM = fileURLToPath(new URL('streams-peer.js', import.meta.url));

export const streams = {
  id: 'streams',
  isPeer: true,
  prepare: () => ({ name: 'split2 + rotating-file-stream' }),
  command: (workload, input, folder) => [
    process.execPath,
    PROGRAM,
    workload.name,
    join(folder, 'out'),
    ...input.files,
  ],
};
