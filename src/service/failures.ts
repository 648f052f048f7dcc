import type { Config } from '../config/schema.ts';
import { failureFoldersOf, pageOf } from '../delivery/failures/listing.ts';
import type { FailedRecord } from '../pipeline/failures.ts';
import { appendersNamed, inspectTopology } from './inspect.ts';

export interface Failures {
  readonly appender: string;
  readonly stateDir: string;
  /** Those that the appender could not deliver. */
  readonly failed: readonly FailedRecord[];
  /** Those that a step of its flow failed on. Neither they nor their reasons are masked. */
  readonly setAside: readonly FailedRecord[];
  /** How long the two lists are in full. */
  readonly totals: { readonly failed: number; readonly setAside: number };
}

/** A page of failed records, newest first, for each appender that a target names. The service need not be running. */
export async function failuresOf(
  config: Config,
  target: string | undefined,
  limit: number,
  offset = 0,
): Promise<Failures[]> {
  return appendersNamed(await inspectTopology(config), target).map(({ name, stateDir, definition }) => {
    const { setAside: setAsideFolder, ...failedFolders } = failureFoldersOf(definition, stateDir);
    const failed = pageOf(failedFolders, limit, offset);
    const setAside = pageOf({ setAside: setAsideFolder }, limit, offset);
    const totals = { failed: failed.total, setAside: setAside.total };
    return { appender: name, stateDir, failed: failed.records, setAside: setAside.records, totals };
  });
}
