import type { AccountOf } from '../accounts/accounts.ts';
import { Unreachable } from '../unreachable.ts';
import type { ObjectAccount } from './request.ts';

type S3Account = AccountOf<'s3'>;
type KeyChain = () => Promise<Pick<S3Account, 'accessKeyId' | 'secretAccessKey' | 'sessionToken'>>;

const chains = new WeakMap<S3Account, Promise<KeyChain>>();

/** The account with the keys of the standard AWS chain, if it has none. The library keeps and renews them. */
export async function withKeys(account: ObjectAccount): Promise<ObjectAccount> {
  if (account.type !== 's3' || account.accessKeyId !== undefined) return account;
  const chain = await chains.getOrInsertComputed(account, async () => {
    const { defaultProvider } = await import('@aws-sdk/credential-provider-node');
    return defaultProvider({ profile: account.profile, clientConfig: { region: account.region } });
  });
  try {
    const { accessKeyId, secretAccessKey, sessionToken } = await chain();
    return { ...account, accessKeyId, secretAccessKey, sessionToken };
  } catch (cause) {
    throw new Unreachable(
      'The s3 account has no accessKeyId, and no keys were found in the environment, a profile, a web identity or an instance role',
      { cause },
    );
  }
}
