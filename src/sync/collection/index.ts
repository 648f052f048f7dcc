import { resolve } from 'node:path';
import { accountOf } from '../../remote/accounts/accounts.ts';
import { shownUrl } from '../../remote/http.ts';
import { readKeyFile } from '../../remote/accounts/key-file.ts';
import { scriptWarnings } from '../../notifications/programs.ts';
import type { CheckReport, Details, ConfigContext } from '../../pipeline/component.ts';
import { describeError } from '../../platform/errors.ts';
import { peek } from '../../storage/journal.ts';
import type { TaskContext, TaskDefinition } from '../task.ts';
import { addressOf } from './collection-path.ts';
import { Datadir } from './datadir.ts';
import { refuseOwnState, type Settings, withJob } from './job.ts';
import { Ledger } from './ledger.ts';
import type { CollectionTaskOptions } from './options.ts';
import { publish } from './publish.ts';
import { withTarget } from './targets/index.ts';
import { verify } from './verify.ts';

async function check(
  settings: Settings,
  { explain, warn }: CheckReport,
  context: TaskContext,
): Promise<void> {
  const { options, account, datadir, collection } = settings;
  refuseOwnState(settings, context);
  readKeyFile(account.ca, settings.baseDir);
  const removal = options.removeNotInSource ? 'removes from it what the directory lacks' : 'removes nothing';
  explain(`It publishes ${datadir} to ${collection} at ${shownUrl(account.url)}, and ${removal}.`);
  scriptWarnings(options.notifications, settings.baseDir).forEach(warn);
  try {
    const { files, unreadable, skipped } = await new Datadir(datadir, options).survey();
    if (files.size === 0) warn(`${datadir} has no files to publish.`);
    for (const { path, reason } of [...unreadable, ...skipped].slice(0, 10))
      warn(`${path} is left out: ${reason}.`);
  } catch (error) {
    warn(`${describeError(error)}.`);
  }
}

export function defineCollectionTask(options: CollectionTaskOptions, setting: ConfigContext): TaskDefinition {
  const { baseDir, accounts } = setting;
  const { collection } = options;
  const account = accountOf(accounts, options.account, 'exist', 'webdav');
  const settings = { options, account, collection, baseDir, datadir: resolve(baseDir, options.datadir) };
  const address = addressOf(account, collection);

  const detailsOf = (ledger: Ledger): Details => {
    const isCurrent = ledger.address === address;
    return {
      datadir: settings.datadir,
      collection,
      published: isCurrent ? ledger.known.size : 0,
      waiting: isCurrent ? ledger.owed.size : 0,
    };
  };

  return {
    target: address,
    check: (checkReport, context) => check(settings, checkReport, context),
    connect: () =>
      withTarget(settings, undefined, async (target) =>
        (await target.exists())
          ? `${collection} holds ${(await target.list('')).length} documents and folders at its top.`
          : `${collection} does not exist yet, and will be created.`,
      ),
    create(context) {
      // The record is in memory only during a run.
      let details: (() => Details) | undefined;
      const keep = (facts: Details): (() => Details) => (details = () => facts);
      return {
        run: (run) =>
          withJob(settings, context, run, 'publish', async (job) => {
            if (run.dryRun) return publish(job, context.name);
            details = () => detailsOf(job.ledger);
            await publish(job, context.name).finally(() => keep(detailsOf(job.ledger)));
          }),
        verify: (run) => withJob(settings, context, run, 'verify', verify),
        details: () => (details ?? keep(detailsOf(peek(context.stateDir, new Ledger()))))(),
        close: () => Promise.resolve(),
      };
    },
  };
}
