import { systemClock } from '../../platform/clock.ts';
import { codeOf } from '../../platform/errors.ts';
import type { AccountOf } from '../../remote/accounts/accounts.ts';
import { ObjectClient } from '../../remote/objects/client.ts';
import { type ObjectAccount, xmlOf } from '../../remote/objects/request.ts';
import { RestClient } from './remote/rest-client.ts';

/** Logs in, and says in a sentence what it found. */
export function testLakeAccount(
  account: AccountOf<'s3' | 'oss' | 'catalog'>,
  baseDir: string,
): Promise<string> {
  return account.type === 'catalog' ? testCatalog(account, baseDir) : testObjects(account, baseDir);
}

async function testCatalog(account: AccountOf<'catalog'>, baseDir: string): Promise<string> {
  const client = new RestClient(account, { baseDir, clock: systemClock });
  try {
    return `Databases in the catalog ${account.catalog}: ${(await client.list(['databases'])).length}.`;
  } finally {
    await client.close();
  }
}

async function testObjects(account: ObjectAccount, baseDir: string): Promise<string> {
  const client = new ObjectClient(account, { baseDir, clock: systemClock });
  try {
    const listing = xmlOf(await client.call({ method: 'GET' }));
    if (listing?.name !== 'ListAllMyBucketsResult')
      throw new Error(`The server does not answer as ${account.type.toUpperCase()} does. Check endpoint`);
    return `Buckets that the key can see: ${listing.children.find(({ name }) => name === 'Buckets')?.children.length ?? 0}.`;
  } catch (error) {
    // A key that may use one bucket and no more is a good key. A wrong one gets another code.
    if (codeOf(error) === 'AccessDenied') return 'The server knows the key, which may not list buckets.';
    throw error;
  } finally {
    await client.close();
  }
}
