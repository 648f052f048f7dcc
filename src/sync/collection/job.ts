// What every kind of run starts with: the directory scanned, the record loaded and the server listed.
import { Journal } from '../../storage/journal.ts';
import { realPathOf } from '../../storage/disk.ts';
import { Refusal } from '../../platform/errors.ts';
import { isWithin } from '../../tailing/files/paths.ts';
import type { Run, TaskContext } from '../task.ts';
import { Attempts } from './attempts.ts';
import { addressOf } from './collection-path.ts';
import { Comparison, type Sides } from './comparison.ts';
import { Datadir, Unreadable } from './datadir.ts';
import { Ledger, type LedgerEntry } from './ledger.ts';
import type { CollectionTaskOptions } from './options.ts';
import { type Place, withTarget } from './targets/index.ts';

export interface Settings extends Place {
  readonly options: CollectionTaskOptions;
  /** Absolute. */
  readonly datadir: string;
}

export interface Job extends Sides {
  readonly run: Run;
  readonly options: CollectionTaskOptions;
  readonly comparison: Comparison;
  readonly ledger: Ledger;
  readonly journal: Journal<LedgerEntry>;
}

export function refuseOwnState({ datadir }: Settings, { stateDir }: TaskContext): void {
  if (isWithin(realPathOf(datadir), realPathOf(stateDir)))
    throw new Refusal(
      `${datadir} holds Skidway's state folder, which would be published: move stateDir out of it`,
    );
}

export async function withJob(
  settings: Settings,
  context: TaskContext,
  run: Run,
  purpose: 'publish' | 'verify',
  work: (job: Job) => Promise<void>,
): Promise<void> {
  const { options } = settings;
  refuseOwnState(settings, context);
  const datadir = new Datadir(settings.datadir, options);
  const survey = await datadir.survey(run.signal);
  for (const { path, reason } of survey.skipped)
    context.report('left-out', `${path} is left out: ${reason}.`);
  if (survey.files.size === 0 && survey.unreadable.length === 0)
    throw new Unreadable(
      `${settings.datadir} has no files to publish, so the collection is left as it is. Is it mounted?`,
    );

  await withTarget(settings, run.signal, async (target) => {
    const sides = { datadir, survey, target, attempts: new Attempts(run, options.concurrency) };
    const comparison = await Comparison.of(sides, purpose === 'publish' && options.removeNotInSource);
    const ledger = new Ledger();
    const readOnly = context.readOnly || run.dryRun || purpose === 'verify';
    const journal = new Journal({ ...context, readOnly }, ledger);
    try {
      const address = addressOf(settings.account, settings.collection);
      if (ledger.address !== address) journal.record({ t: 'address', address });
      await work({ ...sides, run, options, comparison, ledger, journal });
    } finally {
      journal.close();
    }
  });
}
