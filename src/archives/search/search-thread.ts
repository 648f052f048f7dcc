// A thread that searches blocks and makes indexes.
import { setPriority } from 'node:os';
import { parentPort, workerData } from 'node:worker_threads';
import { serve } from '../../platform/rpc.ts';
import { indexArchive, scan } from './scanner.ts';

const LOWEST_PRIORITY = 19;

// On Linux this concerns the calling thread alone, so that forwarding comes first.
if ((workerData as { isBackground: boolean }).isBackground && process.platform === 'linux')
  setPriority(LOWEST_PRIORITY);

const api = { scan, indexArchive };

export type SearchApi = typeof api;

serve(parentPort!, api);
