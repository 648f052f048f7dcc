import { accountOf } from '../../remote/accounts/accounts.ts';
import { Bus } from '../../remote/jetstream/bus.ts';
import { connectionOptions } from '../../remote/jetstream/connect.ts';
import { describeRetention, describeStream } from '../../remote/jetstream/describe.ts';
import type { AppenderDefinition } from '../../pipeline/appender.ts';
import type { ConfigContext } from '../../pipeline/component.ts';
import { peek } from '../../storage/journal.ts';
import { counted } from '../../platform/units.ts';
import { sectionEncoding } from '../../wire/sections.ts';
import { PublisherState } from './publisher-state.ts';
import type { StreamAppenderOptions } from './options.ts';
import { DEFAULT_MAX_AGE_MS, DEFAULT_PARTITIONS, requireSuitable, unusedOptions } from './set-up.ts';
import { type ConnectionState, StreamAppender } from './stream-appender.ts';

export function defineStreamAppender(
  options: StreamAppenderOptions,
  setting: ConfigContext,
): AppenderDefinition {
  const { stream, partitions = DEFAULT_PARTITIONS, maxAge = DEFAULT_MAX_AGE_MS, maxSize = 0 } = options;
  const account = accountOf(setting.accounts, options.account, 'nats');
  const connection: ConnectionState = { account, timeoutFactor: 1 };
  return {
    target: `${options.account}/${stream}`,
    encoding: sectionEncoding(options.flow !== undefined),
    gatherMs: options.gather,
    // Log text of this size compresses to less than the usual payload limit.
    batchBytes: 2 * 1024 * 1024,
    create: (context) => new StreamAppender(options, connection, context),
    savedProgress: (stateDir) => peek(stateDir, new PublisherState()).progress,
    details: (stateDir) => ({
      stream,
      publisher: connection.publisher ?? peek(stateDir, new PublisherState()).publisher ?? null,
    }),
    check({ explain }) {
      connectionOptions(account, setting.baseDir);
      explain(`It publishes to the stream ${stream} at ${account.servers.join(', ')}.`);
      explain(
        `If there is no such stream, it creates one with ${counted(partitions, 'partition')} that ${describeRetention(maxAge, maxSize)}.`,
      );
    },
    connect: () =>
      Bus.during(account, setting.baseDir, async (bus) => {
        const info = await bus.streamInfo(stream);
        if (!info) return `There is no stream ${stream} yet. The first run creates it.`;
        requireSuitable(info);
        return [describeStream(info), unusedOptions(info, options) ?? []].flat().join(' ');
      }),
  };
}
