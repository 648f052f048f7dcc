import { isListing, type Log, logAt } from './addresses.ts';
import type { Client } from './client.ts';
import type { ChangelogSourceOptions } from './options.ts';
import { pagesBack } from './paging.ts';

const MOST_LOGS = 10_000;

export function addressesOf({ urls, url }: ChangelogSourceOptions): URL[] {
  return [...new Set(urls ?? url)].map((each) => new URL(each));
}

/** The logs that one configured address stands for now. */
export async function logsAt(address: URL, options: ChangelogSourceOptions, client: Client): Promise<Log[]> {
  const { name, types } = options;
  if (!isListing(address.href)) {
    const isOnly = name !== undefined && addressesOf(options).length === 1;
    return [isOnly ? { ...logAt(address), name } : logAt(address, name)];
  }
  const logs = new Map<string, Log>();
  for await (const [page] of pagesBack(client.page, address)) {
    for (const log of page.logs.map((url) => logAt(url, name)))
      if (types?.some((type) => type === log.type) ?? true) logs.set(log.key, log);
    if (logs.size > MOST_LOGS)
      throw new Error(`It lists more than ${MOST_LOGS} change logs: choose some with types`);
  }
  return [...logs.values()];
}
