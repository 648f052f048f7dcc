import { readKeyFile } from '../../remote/accounts/key-file.ts';
import type { Records } from '../../pipeline/batch.ts';
import type { ConfigContext } from '../../pipeline/component.ts';
import type { SourceDefinition } from '../../pipeline/source.ts';
import { inParallel } from '../../platform/async.ts';
import { formatDuration } from '../../platform/units.ts';
import { isListing, keyOf, type Log } from './addresses.ts';
import { Client } from './client.ts';
import { addressesOf, logsAt } from './discovery.ts';
import type { ChangelogSourceOptions } from './options.ts';
import { sampleLog } from './sample.ts';
import { ChangelogSource } from './source.ts';

function explanationOf(options: ChangelogSourceOptions, keys: readonly string[]): string[] {
  const { types, enableSSE, pollInterval, processAllRemainingPages, startAt, direction } = options;
  const all = `all ${types ? `${types.join(' and ')} ` : ''}change logs at `;
  const when = enableSSE ? 'at each server-sent event' : `every ${formatDuration(pollInterval)}`;
  const first = direction === 'next' ? 'from the newest entry back to the oldest' : 'from the oldest entry';
  return [
    `It follows ${keys.map((key) => (isListing(key) ? all + key : key)).join(', ')}.`,
    `It reads ${enableSSE || processAllRemainingPages ? 'all that is new' : 'one page'} ${when}.`,
    startAt === 'end' ? 'A first start skips what the logs hold.' : `A first start reads ${first}.`,
  ];
}

const failingAs =
  (key: string) =>
  (cause: unknown): never => {
    throw new Error(`Cannot read ${key}`, { cause });
  };

export function defineChangelogSource(
  options: ChangelogSourceOptions,
  { baseDir }: ConfigContext,
): SourceDefinition {
  const addresses = addressesOf(options);
  const keys = addresses.map(keyOf);

  async function withLogs<T>(use: (logs: Log[], client: Client) => Promise<T>): Promise<T> {
    const client = new Client(options, baseDir);
    try {
      const found = await Promise.all(
        addresses.map((address) => logsAt(address, options, client).catch(failingAs(keyOf(address)))),
      );
      if (found.flat().length === 0) throw new Error(`${keys.join(', ')} lists no change log to follow`);
      return await use([...new Map(found.flat().map((log) => [log.key, log])).values()], client);
    } finally {
      await client.close();
    }
  }

  return {
    target: keys.toSorted().join('\n'),
    create: (context) => new ChangelogSource(options, context),

    check({ explain }) {
      explanationOf(options, keys).forEach(explain);
      readKeyFile(options.ca, baseDir);
    },

    connect: () =>
      withLogs(async (logs, client) => {
        const streams = new Map<string, URL | undefined>();
        await inParallel(logs, options.executors, async ({ key, url }) => {
          streams.set(url.origin, (await client.page(url).catch(failingAs(key))).events);
        });
        for (const [origin, url] of options.enableSSE ? streams : []) {
          if (!url) throw new Error(`${origin} offers no server-sent events: remove enableSSE`);
          const body = await client.events(url).catch(failingAs(keyOf(url)));
          body.on('error', () => {}).destroy();
        }
        const names = logs.map(({ name }) => name);
        return `It can read ${names.length > 10 ? `${names.length} change logs` : names.join(', ')}.`;
      }),

    sample: ({ count, fromMs }, { name }) =>
      withLogs(async (logs, client) => {
        const samples: Records[] = [];
        for (let [index, wanted] = [0, count]; index < logs.length && wanted > 0; index++) {
          const log = logs[index]!;
          const records = await sampleLog(log, { count: wanted, fromMs }, client, name).catch(
            failingAs(log.key),
          );
          if (records) samples.push(records);
          wanted -= records?.ends?.length ?? 0;
        }
        return samples;
      }),
  };
}
