import { parentPort } from 'node:worker_threads';
import { draftOf } from '../config/editing/draft.ts';
import { serve } from '../platform/rpc.ts';

const api = { draftOf };

export type DraftApi = typeof api;

serve(parentPort!, api);
