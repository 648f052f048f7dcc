import type { Records } from '../../pipeline/batch.ts';
import type { SampleRequest } from '../../pipeline/source.ts';
import type { Log } from './addresses.ts';
import type { Client } from './client.ts';
import type { Change } from './feed.ts';
import { pagesBack } from './paging.ts';
import { linesOf, recordsIn, timeOf } from './records.ts';

/** With no time to start at, a look is not worth a walk to the far end of a long log. */
const MOST_PAGES = 100;

/** A log's oldest changes since a time or, with none, the oldest of its latest pages. */
export async function sampleLog(
  log: Log,
  { count, fromMs }: SampleRequest,
  client: Client,
  source: string,
): Promise<Records | undefined> {
  const isWanted = ({ time }: Change): boolean => fromMs === undefined || (timeOf(time) ?? fromMs) >= fromMs;
  let [oldest, pages] = [[] as Change[], 0];
  for await (const [{ changes }] of pagesBack(client.page, log.url)) {
    const wanted = changes.filter(isWanted).reverse();
    oldest = [...wanted, ...oldest].slice(0, count);
    if (fromMs === undefined ? ++pages === MOST_PAGES : wanted.length === 0 && changes.length > 0) break;
  }
  return recordsIn(linesOf(log, oldest), source);
}
