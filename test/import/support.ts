import { stringify } from 'yaml';
import { importConfiguration } from '../../src/config/importers/index.ts';
import { load } from '../config/support.ts';
import { Workspace } from '../support/workspace.ts';

/** Imports the first of these files, and checks that the result loads. */
export async function importFiles(files, options = {}) {
  const space = new Workspace();
  for (const [name, text] of Object.entries(files)) space.write(name, text);
  const { config, notes } = importConfiguration(space.path(Object.keys(files)[0]), options);
  await load(stringify(config));
  const { appenders } = Object.values(config.forwarders)[0];
  return { config, appenders, first: Object.values(appenders)[0], notes: notes.join('\n') };
}
