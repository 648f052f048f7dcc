// What an address says of a change log.
import { unescape } from 'node:querystring';

export interface Log {
  /** Its address with no query, which is safe to show. Its place is saved under this. */
  readonly key: string;
  /** Its newest page. */
  readonly url: URL;
  readonly name: string;
  /** Such as `publication`. */
  readonly type: string;
}

export function keyOf({ origin, pathname }: URL): string {
  return origin + pathname.replace(/\/+$/, '');
}

/** Whether it is the feed that lists all change logs. */
export function isListing(url: string): boolean {
  return /\/changelog\/*$/.test(URL.parse(url)?.pathname ?? '');
}

/** `…/changelog/publication/news` is called `publication-news`, after any prefix. */
export function logAt(url: URL, prefix?: string): Log {
  const words = url.pathname
    .replace(/^.*?\/changelog\//, '')
    .split('/')
    .filter(Boolean);
  const name = unescape(words.join('-'));
  return { key: keyOf(url), url, name: prefix ? `${prefix}-${name}` : name, type: words[0] ?? '' };
}

/**
 * Where a link leads: always to the origin of the page that holds it. Credentials go nowhere else, and a server behind
 * a proxy may not know its public name.
 */
export function followed(href: string, base: URL, page: URL): URL {
  const { pathname, search } = new URL(href, base);
  return Object.assign(new URL(page.origin), { pathname, search });
}
