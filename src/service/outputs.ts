import { type Settings, settingsOf } from '../appenders/file/settings.ts';
import type { Config } from '../config/schema.ts';
import { UsageError } from '../platform/errors.ts';
import { appendersNamed, inspectTopology } from './inspect.ts';

export interface Output {
  readonly name: string;
  readonly settings: Settings;
  readonly stateDir: string;
}

/** The file appenders that a target names, for reading back what they wrote. There is at least one. */
export async function outputsNamed(config: Config, target: string | undefined): Promise<Output[]> {
  const outputs = appendersNamed(await inspectTopology(config), target).flatMap(
    ({ name, options, stateDir }) =>
      options.type === 'file'
        ? { name, stateDir, settings: settingsOf(options, config.baseDir, config.timeZone) }
        : [],
  );
  if (outputs.length === 0)
    throw new UsageError(`${target ?? 'The configuration'} has no enabled file appender.`);
  return outputs;
}
