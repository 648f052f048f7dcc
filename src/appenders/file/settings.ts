import { relative, resolve } from 'node:path';
import { Catalogue } from '../../archives/catalogue.ts';
import type { Accounts } from '../../remote/accounts/accounts.ts';
import { outputFolderPath } from '../../storage/output-folder.ts';
import { type Retention, retentionOf } from './archives/retention.ts';
import { Naming } from './names/naming.ts';
import type { FileAppenderOptions } from './options.ts';
import { CronPeriods } from './writing/cron-periods.ts';
import { type PeriodRule, Periods } from './writing/periods.ts';
import type { Triggers } from './writing/write-plan.ts';

/** A file appender's options, compiled. */
export interface Settings {
  readonly options: FileAppenderOptions;
  /** The configuration's folder, where relative names start. */
  readonly baseDir: string;
  /** The hidden folder beside the output. */
  readonly outputFolder: string;
  readonly naming: Naming;
  readonly triggers: Triggers;
  readonly retention: Retention;
  /** Whether each record ends in a line break, so that a file that does not is torn. */
  readonly writesLines: boolean;
  /** Whether the file is there before any record. With routes, or no fixed name, only a record can say which file. */
  readonly createsEagerly: boolean;
  /** What one opening tells the next, for when the journal cannot be written; and what it tells `status`. */
  readonly memory: { syncFailed: boolean; catalogue?: Catalogue };
  readonly accounts: Accounts;
}

function periodsOf(
  { timeTrigger, modulate, cronTrigger }: FileAppenderOptions,
  { archive: { calendar } }: Naming,
  timeZone: string | undefined,
): PeriodRule | undefined {
  // The cron line is read in the zone that dates the names.
  const zone = calendar?.zone.id ?? timeZone;
  if (cronTrigger !== undefined) return new CronPeriods(cronTrigger, zone === 'local' ? undefined : zone);
  return calendar && timeTrigger > 0 ? new Periods(calendar, timeTrigger, modulate) : undefined;
}

export function settingsOf(
  options: FileAppenderOptions,
  baseDir: string,
  timeZone: string | undefined,
  accounts: Accounts = {},
): Settings {
  const { layout, maxRoutes } = options;
  const naming = new Naming(options, baseDir, timeZone);
  const { hasIndex } = naming.archive;
  const { root } = naming.active ?? naming.archive;
  return {
    options,
    baseDir,
    accounts,
    outputFolder: outputFolderPath(
      root,
      relative(root, resolve(baseDir, options.fileName ?? options.filePattern!)),
    ),
    naming,
    triggers: {
      maxBytes: options.sizeTrigger ?? Infinity,
      periods: periodsOf(options, naming, timeZone),
      byRecord: options.rollBy === 'record',
      maxRoutes,
    },
    retention: retentionOf(options, hasIndex),
    writesLines: typeof layout !== 'string' || /(?:%n|\\n|\n)$/.test(layout),
    createsEagerly: !options.createOnDemand && naming.active !== undefined && naming.routeBy.length === 0,
    memory: { syncFailed: false },
  };
}
