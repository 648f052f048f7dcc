import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { builtFile } from '../platform/built.ts';
import { codeOf, UsageError } from '../platform/errors.ts';

const starter = (schemaUrl: string): string => `# yaml-language-server: $schema=${schemaUrl}
# Relative paths start at this file's folder. "skidway check" explains what it will do.

sources:
  app:
    type: file
    paths: ['logs/*.log'] # the logs to follow
    # startAt: end # skip what they hold today
    # multiline: { start: '^\\d{4}-' } # keep each stack trace in one record

# flows:
#   errors:
#     - filter: { contains: ERROR }

forwarders:
  archive:
    sources: [app]
    appenders:
      main:
        type: file
        # flow: errors # without a flow it takes all data
        layout: '%m%n' # a Log4j pattern
        fileName: out/app.log
        filePattern: 'out/app-%d{yyyy-MM-dd}-%i.log.gz'
        sizeTrigger: 50MB # roll at this size,
        timeTrigger: 1 # and every day
        maxFiles: 10 # older archives are deleted; remove this line to keep them all
`;

/** Writes a starter configuration. It never overwrites a file. */
export async function init({ config }: { config: string }): Promise<number> {
  const schema = join(dirname(builtFile('skidway.cjs')), '../config/skidway.schema.json');
  try {
    mkdirSync(dirname(config), { recursive: true });
    writeFileSync(config, starter(pathToFileURL(schema).href), { flag: 'wx' });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw new Error(`Cannot write ${config}`, { cause: error });
    throw new UsageError(`${config} already exists and was left as it is: name another file with -c`);
  }
  const quoted = /^[\w./-]+$/.test(config) ? config : `'${config.replaceAll("'", String.raw`'\''`)}'`;
  const flag = resolve(config) === resolve('skidway.yaml') ? '' : ` -c ${quoted}`;
  console.error(
    `Wrote ${config}. Set "paths" to your logs, then:\n  skidway check${flag}\n  skidway run${flag}`,
  );
  return 0;
}
