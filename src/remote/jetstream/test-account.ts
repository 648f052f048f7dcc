import { counted, formatSize } from '../../platform/units.ts';
import { Bus } from './bus.ts';
import type { NatsAccount } from './connect.ts';

/** Logs in, and says in a sentence what it found. */
export function testNatsAccount(account: NatsAccount, baseDir: string): Promise<string> {
  return Bus.during(account, baseDir, async (bus) => {
    const { streams, storage } = await bus.manager.getAccountInfo();
    const { version, cluster } = bus.connection.info!;
    return `NATS ${version}${cluster ? `, in the cluster ${cluster},` : ''} has JetStream with ${counted(streams, 'stream')} (${formatSize(storage)}), and takes messages of up to ${formatSize(bus.maxPayload)}.`;
  });
}
