import { parentPort } from 'node:worker_threads';
import type { FailedRecord } from '../pipeline/failures.ts';
import { serve } from '../platform/rpc.ts';
import { checkConfig } from '../service/check.ts';
import { previewDraft } from '../service/draft-preview.ts';
import { failuresOf } from '../service/failures.ts';
import { findFile, forecastRolls, listFiles } from '../service/output-files.ts';
import { newsOf } from '../service/plan.ts';
import { tablesOf } from '../service/preview.ts';
import { closeTail, openTail, readTail } from './tails.ts';

const LONGEST_FAILED_RECORD = 4000;

/** A record can be many megabytes long, and is listed only to be recognised. */
async function listFailures(...args: Parameters<typeof failuresOf>): ReturnType<typeof failuresOf> {
  const cut = (record: FailedRecord): FailedRecord => ({
    ...record,
    message: record.message.slice(0, LONGEST_FAILED_RECORD),
  });
  const found = await failuresOf(...args);
  return found.map((each) => ({ ...each, failed: each.failed.map(cut), setAside: each.setAside.map(cut) }));
}

const api = {
  checkConfig,
  newsOf,
  previewDraft,
  forecastRolls,
  tablesOf,
  listFailures,
  listFiles,
  findFile,
  openTail,
  readTail,
  closeTail,
};

export type ErrandApi = typeof api;

serve(parentPort!, api);
