import type { AccountOf } from '../../remote/accounts/accounts.ts';
import { systemClock } from '../../platform/clock.ts';
import { Project, SlsError } from './project.ts';

/** Logs in, and says in a sentence what it found. */
export async function testSlsAccount(account: AccountOf<'sls'>, baseDir: string): Promise<string> {
  const project = new Project(account, { baseDir, clock: systemClock });
  try {
    const listing = (await project.getJson('/logstores')) as { total?: unknown } | undefined;
    if (typeof listing?.total !== 'number') throw project.strangeAnswer();
    return `Logstores in the project ${account.project}: ${listing.total}.`;
  } catch (error) {
    // A key that may read one Logstore and no more is a good key.
    if (error instanceof SlsError && /denied by sts or ram/i.test(error.message))
      return `${project.host} knows the key, which may not list Logstores.`;
    throw error;
  } finally {
    await project.close();
  }
}
