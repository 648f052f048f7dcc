import { accountOf } from '../../remote/accounts/accounts.ts';
import { Bus } from '../../remote/jetstream/bus.ts';
import { connectionOptions } from '../../remote/jetstream/connect.ts';
import { describeStream } from '../../remote/jetstream/describe.ts';
import type { ConfigContext } from '../../pipeline/component.ts';
import type { SourceDefinition } from '../../pipeline/source.ts';
import { formatDuration } from '../../platform/units.ts';
import type { StreamSourceOptions } from './options.ts';
import { sampleStream } from './sample.ts';
import { DEFAULT_LEASE_MS, StreamSource } from './stream-source.ts';
import { requireStream } from './stream-monitor.ts';

export function defineStreamSource(options: StreamSourceOptions, setting: ConfigContext): SourceDefinition {
  const { stream, group, lease = DEFAULT_LEASE_MS } = options;
  const account = accountOf(setting.accounts, options.account, 'nats');
  return {
    target: `${options.account}/${stream}`,
    create: (context) => new StreamSource(options, account, context),
    check({ explain }) {
      connectionOptions(account, setting.baseDir);
      explain(`It reads the stream ${stream} at ${account.servers.join(', ')}, from its oldest message.`);
      explain(
        group === undefined
          ? 'It reads every partition.'
          : `It shares the partitions with the group ${group}, which takes over its share after ${formatDuration(lease)} of silence.`,
      );
    },
    connect: () =>
      Bus.during(account, setting.baseDir, async (bus) => describeStream(await requireStream(bus, stream))),
    sample: (request, context) =>
      Bus.during(account, setting.baseDir, (bus) => sampleStream(bus, stream, request, context)),
  };
}
