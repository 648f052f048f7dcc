// The order in which a log's pages are read. Links are followed, and never built.
import type { Log } from './addresses.ts';
import type { Client } from './client.ts';
import type { Change, Page, SkimmedPage } from './feed.ts';

/** Where the reading of a log stands. `url` is the page to fetch next. */
export type Place =
  /** Nothing is read yet. */
  | { readonly stage: 'beginning' | 'end' }
  /** On the way back to the oldest entry. */
  | { readonly stage: 'seeking'; readonly url: string }
  /** Handing on history from newest to oldest. What changed meanwhile is at `newer`. */
  | { readonly stage: 'backwards'; readonly url: string; readonly newer: string }
  | { readonly stage: 'following'; readonly url: string };

/** Changes in the order to hand them on, and the place after them. */
export interface Step {
  readonly changes: readonly Change[];
  readonly place: Place;
}

/** A server whose empty pages always link to another has nothing more for now. */
const MOST_EMPTY_PAGES = 100;

function newerThan({ newer }: Page): string {
  if (newer) return newer.href;
  throw new Error('A page has entries but no "previous" link, so there is no way to what follows them');
}

/** Notices links that lead in a circle, in constant memory. */
function circleGuard(): (url: URL) => URL {
  let [count, landmark] = [0, ''];
  return (url) => {
    if (url.href === landmark) throw new Error("Its pages' links lead in a circle");
    if (Number.isInteger(Math.log2(++count))) landmark = url.href;
    return url;
  };
}

/** The page at `from`, and each older one. */
export async function* pagesBack<P extends Page | SkimmedPage>(
  fetch: (url: URL) => Promise<P>,
  from: URL,
): AsyncGenerator<[P, URL]> {
  const unseen = circleGuard();
  for (let url: URL | undefined = from; url;) {
    const page: P = await fetch(unseen(url));
    yield [page, url];
    url = page.changes.length === 0 && page.older?.href === url.href ? undefined : page.older;
  }
}

async function* forwards(client: Client, from: string): AsyncGenerator<Step> {
  const unseen = circleGuard();
  for (let [url, empties] = [from, 0]; empties < MOST_EMPTY_PAGES;) {
    const page = await client.page(unseen(new URL(url)));
    const isEmpty = page.changes.length === 0;
    if (isEmpty && (page.newer?.href ?? url) === url) return;
    if (newerThan(page) === url) throw new Error('A page with entries names itself as its "previous" one');
    [url, empties] = [newerThan(page), isEmpty ? empties + 1 : 0];
    yield { changes: page.changes.toReversed(), place: { stage: 'following', url } };
  }
}

async function* fromOldest(client: Client, log: Log, from: URL): AsyncGenerator<Step> {
  // The page is kept, not fetched again: the newest one shifts with every change.
  let oldest: SkimmedPage | undefined;
  for await (const [page, url] of pagesBack(client.skim, from)) {
    if (page.changes.length === 0) continue;
    oldest = page;
    yield { changes: [], place: { stage: 'seeking', url: url.href } };
  }
  if (oldest) {
    const page = oldest.whole();
    const url = newerThan(page);
    yield { changes: page.changes.toReversed(), place: { stage: 'following', url } };
    yield* forwards(client, url);
  } else if (from.href !== log.url.href) {
    // All that an interrupted search had found has moved to the top since.
    yield* fromOldest(client, log, log.url);
  }
}

async function* fromNewest(client: Client, from: URL, known?: string): AsyncGenerator<Step> {
  let newer = known;
  for await (const [page] of pagesBack(client.page, from)) {
    if (newer === undefined && page.changes.length === 0) continue;
    newer ??= newerThan(page);
    const place: Place = page.older
      ? { stage: 'backwards', url: page.older.href, newer }
      : { stage: 'following', url: newer };
    yield { changes: page.changes, place };
  }
  if (newer === undefined) return;
  yield { changes: [], place: { stage: 'following', url: newer } };
  yield* forwards(client, newer);
}

async function* fromEnd(client: Client, log: Log): AsyncGenerator<Step> {
  for await (const [page] of pagesBack(client.page, log.url)) {
    if (!page.newer && page.changes.length === 0) continue;
    yield { changes: [], place: { stage: 'following', url: newerThan(page) } };
    return;
  }
  // There is nothing to skip, so whatever it holds next time is new.
  yield { changes: [], place: { stage: 'beginning' } };
}

/** Reads on from a place until the log has nothing more for now. */
export function stepsFrom(
  place: Place,
  log: Log,
  direction: 'previous' | 'next',
  client: Client,
): AsyncGenerator<Step> {
  switch (place.stage) {
    case 'beginning':
      return direction === 'next' ? fromNewest(client, log.url) : fromOldest(client, log, log.url);
    case 'end':
      return fromEnd(client, log);
    case 'seeking':
      return fromOldest(client, log, new URL(place.url));
    case 'backwards':
      return fromNewest(client, new URL(place.url), place.newer);
    case 'following':
      return forwards(client, place.url);
  }
}
