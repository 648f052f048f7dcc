import { RetentionPolicy, type StreamInfo } from '@nats-io/jetstream';
import { counted, formatDuration, formatSize } from '../../platform/units.ts';
import { partitionFilters } from './subjects.ts';

export function describeRetention(maxAgeMs: number, maxBytes: number): string {
  const age = maxAgeMs > 0 ? `for ${formatDuration(maxAgeMs)}` : 'for ever';
  return `keeps messages ${age}${maxBytes > 0 ? `, and at most ${formatSize(maxBytes)}` : ''}`;
}

export function describeStream({ config, state }: StreamInfo): string {
  const shape = `${counted(partitionFilters(config).length, 'partition')} and ${counted(config.num_replicas, 'replica')}`;
  const content = `${counted(state.messages, 'message')} (${formatSize(state.bytes)})`;
  return `The stream ${config.name} has ${shape}, holds ${content}, and ${describeRetention(config.max_age / 1e6, config.max_bytes)}.`;
}

/** Positions are sequence numbers, so a message must stay however often it is read. */
export function requireLimitsRetention({ config }: StreamInfo): void {
  if (config.retention === RetentionPolicy.Limits) return;
  throw new Error(
    `The stream ${config.name} has the retention policy "${config.retention}", which removes messages as they are read. Use a stream with the policy "limits"`,
  );
}
