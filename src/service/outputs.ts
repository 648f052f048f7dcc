import { globSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileAppenderOptions } from '../appenders/file/options.ts';
import { type Settings, settingsOf } from '../appenders/file/settings.ts';
import { loadCatalogue } from '../archives/catalogue-files.ts';
import type { Config } from '../config/schema.ts';
import { UsageError } from '../platform/errors.ts';
import { appendersNamed, inspectTopology } from './inspect.ts';

export interface Output {
  readonly name: string;
  readonly settings: Settings;
  readonly stateDir: string | undefined;
}

/** The file appenders that a target names, for reading back what they wrote. There is at least one. */
export async function outputsNamed(config: Config, target: string | undefined): Promise<Output[]> {
  const outputs = appendersNamed(await inspectTopology(config), target).flatMap(
    ({ name, options, stateDir }) =>
      options.type === 'file'
        ? { name, stateDir, settings: settingsOf(options, config.baseDir, config.timeZone, config.accounts) }
        : [],
  );
  if (outputs.length === 0)
    throw new UsageError(`${target ?? 'The configuration'} has no enabled file appender.`);
  return outputs;
}

/** The outputs whose catalogues lie in a folder, with no state. A configuration lends its accounts, for uploaded archives. */
export function outputsIn(folder: string, config: Config | undefined): Output[] {
  const outputs = globSync(['.*.skidway', '*/.*.skidway'], { cwd: folder }).flatMap((name) => {
    const outputFolder = join(folder, name);
    const { patterns } = loadCatalogue(outputFolder).catalogue;
    if (!patterns) return [];
    const options = fileAppenderOptions.parse({ type: 'file', ...patterns });
    const settings = settingsOf(options, dirname(outputFolder), config?.timeZone, config?.accounts);
    return {
      name: join(dirname(name), patterns.fileName ?? patterns.filePattern),
      stateDir: undefined,
      settings: { ...settings, outputFolder },
    };
  });
  if (outputs.length === 0)
    throw new UsageError(
      `${folder} has no catalogue. That lies in a hidden folder such as .app.log.skidway: copy it too.`,
    );
  return outputs;
}
