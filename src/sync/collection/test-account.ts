import type { AccountOf } from '../../remote/accounts/accounts.ts';
import { shownUrl } from '../../remote/http.ts';
import { withTarget } from './targets/index.ts';

/** Logs in, and says in a sentence what it found. */
export async function testCollectionAccount(
  account: AccountOf<'exist' | 'webdav'>,
  baseDir: string,
): Promise<string> {
  const isExist = account.type === 'exist';
  await withTarget({ account, collection: isExist ? '/db' : '', baseDir }, undefined, (target) =>
    target.exists(),
  );
  return `${isExist ? 'eXist' : 'WebDAV'} answers at ${shownUrl(account.url)}, to ${account.username ?? 'a guest'}.`;
}
