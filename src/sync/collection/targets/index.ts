import { Connection, type ServerAccount } from './connection.ts';
import { ExistTarget } from './exist.ts';
import type { Target } from './target.ts';
import { WebdavTarget } from './webdav.ts';

export interface Place {
  readonly account: ServerAccount;
  readonly collection: string;
  readonly baseDir: string;
}

/** The connections last as long as the work, and are cut when the signal aborts. */
export async function withTarget<T>(
  { account, collection, baseDir }: Place,
  signal: AbortSignal | undefined,
  work: (target: Target) => Promise<T>,
): Promise<T> {
  const connection = new Connection(account, baseDir, signal);
  try {
    return await work(new (account.type === 'exist' ? ExistTarget : WebdavTarget)(connection, collection));
  } finally {
    await connection.close();
  }
}
