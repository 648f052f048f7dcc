import { accountOf } from '../../remote/accounts/accounts.ts';
import { readKeyFile } from '../../remote/accounts/key-file.ts';
import type { ConfigContext } from '../../pipeline/component.ts';
import { readSample } from '../../pipeline/sample.ts';
import type { SourceDefinition } from '../../pipeline/source.ts';
import { formatDuration } from '../../platform/units.ts';
import { Logstore } from './logstore.ts';
import type { LogstoreSourceOptions } from './options.ts';
import { Project } from './project.ts';
import { LogstoreSource } from './source.ts';

export function defineLogstoreSource(
  options: LogstoreSourceOptions,
  setting: ConfigContext,
): SourceDefinition {
  const account = accountOf(setting.accounts, options.account, 'sls');
  const { logstore, startAt, pollInterval } = options;
  return {
    target: `sls://${account.project}/${logstore}`,
    create: (context) => new LogstoreSource(options, account, context),

    check({ explain, warn }, { baseDir, clock }) {
      readKeyFile(account.ca, baseDir);
      const start =
        typeof startAt === 'number' ? `what arrived at ${new Date(startAt).toISOString()}` : `its ${startAt}`;
      explain(
        `It reads the Logstore ${logstore} of the project ${account.project} from ${start}, and looks for more every ${formatDuration(pollInterval)}.`,
      );
      if (typeof startAt === 'number' && startAt > clock.now())
        warn('startAt is yet to come. Nothing is read until then.');
    },

    async connect(context) {
      const project = new Project(account, context);
      try {
        const store = new Logstore(project, logstore);
        const shards = await store.shards();
        // Reading takes a permission of its own.
        if (shards[0]) await store.cursor(shards[0].id, 'begin');
        const writable = shards.filter(({ isWritable }) => isWritable).length;
        return `The Logstore ${logstore} can be read. Shards: ${writable} writable, ${shards.length - writable} read-only.`;
      } finally {
        await project.close();
      }
    },

    async sample({ count, fromMs }, context) {
      const troubles = new Map<string, unknown>();
      const source = new LogstoreSource(
        // From the end, there would be nothing to show.
        { ...options, startAt: fromMs ?? (startAt === 'end' ? 'beginning' : startAt) },
        account,
        {
          ...context,
          reportHealth: (part, error) => (error ? troubles.set(part, error) : troubles.delete(part)),
        },
      );
      const samples = await readSample(source, count);
      for (const error of troubles.values()) throw error;
      return samples.filter(({ bytes }) => bytes.length > 0);
    },
  };
}
