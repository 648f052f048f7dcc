import { explain } from '../appenders/file/explain.ts';
import { readLedger } from '../appenders/file/ledger.ts';
import { settingsOf } from '../appenders/file/settings.ts';
import { refuseToDeleteStrangers } from '../appenders/file/starting.ts';
import type { Config } from '../config/schema.ts';
import { describeError } from '../platform/errors.ts';
import { describeSchedule } from '../platform/schedule.ts';
import { moduleFile } from '../platform/user-module.ts';
import type { Blueprint, PlannedAppender, PlannedSource } from './blueprint.ts';
import { inspectBlueprint, lookingContext } from './inspect.ts';

export interface Finding {
  readonly kind: 'source' | 'appender';
  readonly name: string;
  readonly description?: string | undefined;
  readonly explanation: string[];
  /** What is wrong now, but could come right while the service runs. */
  readonly warnings: string[];
  refusal?: string;
}

async function checkSource(
  config: Config,
  blueprint: Blueprint,
  planned: PlannedSource,
  finding: Finding,
): Promise<void> {
  const { name, stateDir, options, definition } = planned;
  if (options.type === 'stdin') return void finding.explanation.push('It reads standard input.');
  const source = definition.create({
    ...lookingContext(config, name, stateDir, blueprint),
    report: (_, message) => finding.warnings.push(message),
    trouble: (_, error) => error !== undefined && finding.warnings.push(describeError(error)),
  });
  const reader = source.reader(() => {});
  await source.start();
  finding.explanation.push(
    `It follows ${options.paths.join(', ')}. Files with something in them now: ${reader.lag().length}.`,
  );
  await source.close();
}

function checkAppender(
  config: Config,
  { options, forwarder, stateDir }: PlannedAppender,
  { explanation }: Finding,
): void {
  const through = options.flow === undefined ? 'all data' : `what the flow ${options.flow} passes`;
  explanation.push(
    `It takes ${through} from ${forwarder.sources.join(', ')}, ${describeSchedule(forwarder.schedule)}.`,
  );
  if (options.type === 'stdout') explanation.push('It writes to standard output.');
  if (options.type === 'module')
    explanation.push(`It hands records to ${moduleFile(options.module, config.baseDir)}.`);
  if (options.type !== 'file') return;
  const settings = settingsOf(options, config.baseDir, config.timeZone);
  explanation.push(...explain(settings, Date.now()));
  refuseToDeleteStrangers(settings, readLedger(stateDir));
}

/** Says what each component of a valid configuration will do, and what would stop it from starting. */
export async function checkConfig(config: Config): Promise<Finding[]> {
  const blueprint = await inspectBlueprint(config);
  const findings: Finding[] = [];
  for (const planned of [...blueprint.sources, ...blueprint.appenders]) {
    const { name, options } = planned;
    const kind = 'forwarder' in planned ? 'appender' : 'source';
    const finding: Finding = { kind, name, description: options.description, explanation: [], warnings: [] };
    findings.push(finding);
    try {
      if ('forwarder' in planned) checkAppender(config, planned, finding);
      else await checkSource(config, blueprint, planned, finding);
    } catch (error) {
      finding.refusal = describeError(error);
    }
  }
  return findings;
}
