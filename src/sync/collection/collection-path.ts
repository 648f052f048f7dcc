/** They hold what eXist and other applications own, which a sync would remove. */
const SHARED = new Set([
  '/',
  '/db',
  '/db/apps',
  '/db/system',
  '/db/system/repo',
  '/db/system/config',
  '/db/system/config/db',
  '/db/system/config/db/apps',
]);
const ACCOUNTS = '/db/system/security/';

/** Text that is no valid percent-encoding stands for itself. */
export function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Reads `/db/site` or `xmldb:exist:///db/site`. A URI is percent-encoded, and a path is taken as it is. */
export function parseCollection(written: string): string {
  const text = written.trim();
  const [, host, encoded] = /^xmldb:(?:exist:)?(?:\/\/([^/]*))?(.*)$/is.exec(text) ?? [];
  if ((host && host !== 'embedded-eXist-server') || /^https?:/i.test(text))
    throw new Error("the server is the account's: write only the path, such as /db/apps/site/data");
  const names = (encoded === undefined ? text : percentDecoded(encoded)).split('/').filter(Boolean);
  if (names.some((name) => name === '.' || name === '..'))
    throw new Error(`"${text}" has . or .. in it: write the path in full`);
  const path = `/${names.join('/')}`;
  const problem = ownershipProblem(path);
  if (problem) throw new Error(`"${text}" ${problem}`);
  return path;
}

/** Why a whole path in eXist must not be synced to, if it must not. */
export function ownershipProblem(path: string): string | undefined {
  if (SHARED.has(path))
    return 'holds what others own, which a sync would remove: name a collection inside it';
  return `${path}/`.startsWith(ACCOUNTS) ? "holds eXist's accounts: name another collection" : undefined;
}

export function existNameProblem(name: string): string | undefined {
  if (name.includes(':')) return 'eXist cannot keep a name with a colon';
  return name.includes('%2F') ? 'eXist would take the %2F in this name for a slash' : undefined;
}

/** One spelling for one place on one server, whichever account leads there. eXist serves WebDAV under /webdav. */
export function addressOf(account: { type: 'exist' | 'webdav'; url: string }, collection: string): string {
  const { origin, pathname } = new URL(account.url);
  const whole = percentDecoded(pathname).replace(/\/+$/, '') + collection;
  return origin + (account.type === 'webdav' ? whole.replace(/\/webdav(?=\/db(?:\/|$))/, '') : whole);
}
