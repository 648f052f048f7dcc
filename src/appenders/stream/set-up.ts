import { DiscardPolicy, RetentionPolicy, StorageType, type StreamInfo } from '@nats-io/jetstream';
import { type Bus, failure, hasApiCode, SIZE_REQUIRED } from '../../remote/jetstream/bus.ts';
import { requireLimitsRetention } from '../../remote/jetstream/describe.ts';
import { partitionCount, partitionSubject, subjectsFor } from '../../remote/jetstream/subjects.ts';
import type { StreamAppenderOptions } from './options.ts';

export const DEFAULT_PARTITIONS = 8;
export const DEFAULT_MAX_AGE_MS = 7 * 86_400_000;

const CLUSTER_REPLICAS = 3;
const NOT_CLUSTERED = 10_074;
/** Too few servers, and an account with no limits for that many replicas. */
const NO_ROOM_FOR_REPLICAS = [10_005, 10_120];

export async function findOrCreateStream(bus: Bus, options: StreamAppenderOptions): Promise<StreamInfo> {
  const { stream, replicas } = options;
  const found = await bus.streamInfo(stream);
  if (found) return found;
  try {
    // The server that we are connected to may be a leaf node, so only JetStream can say whether it is a cluster.
    return await createStream(bus, options, replicas ?? CLUSTER_REPLICAS).catch((error: unknown) => {
      if (replicas === undefined && hasApiCode(error, NOT_CLUSTERED)) return createStream(bus, options, 1);
      throw error;
    });
  } catch (error) {
    // Another publisher may have been quicker, with other options.
    const rival = await bus.streamInfo(stream);
    if (rival) return rival;
    throw failure(
      `Cannot create the stream ${stream}${adviceFor(error, replicas ?? CLUSTER_REPLICAS)}`,
      error,
    );
  }
}

function createStream(bus: Bus, options: StreamAppenderOptions, replicas: number): Promise<StreamInfo> {
  const { stream, partitions = DEFAULT_PARTITIONS, maxAge = DEFAULT_MAX_AGE_MS, maxSize = -1 } = options;
  return bus.manager.streams.add({
    name: stream,
    description: 'Log records from Skidway',
    subjects: subjectsFor(stream, partitions),
    num_replicas: replicas,
    storage: StorageType.File,
    retention: RetentionPolicy.Limits,
    discard: DiscardPolicy.New,
    max_age: maxAge * 1e6,
    max_bytes: maxSize,
  });
}

function adviceFor(error: unknown, replicas: number): string {
  if (hasApiCode(error, SIZE_REQUIRED)) return ' without a size (set maxSize)';
  return replicas > 1 && hasApiCode(error, NOT_CLUSTERED, ...NO_ROOM_FOR_REPLICAS)
    ? ` with ${replicas} replicas (start more servers, or lower replicas)`
    : '';
}

/** Throws if publishing to a stream would lose records, or cannot work. */
export function requireSuitable(info: StreamInfo): void {
  const { name, discard, max_bytes, max_msgs, max_msgs_per_subject } = info.config;
  requireLimitsRetention(info);
  if (partitionCount(info.config) === 0) {
    throw new Error(
      `The stream ${name} was not made for Skidway: it lacks subjects such as ${partitionSubject(name, 0)}. Choose a name that is not in use`,
    );
  }
  if (max_msgs_per_subject > 0 || (discard !== DiscardPolicy.New && (max_bytes > 0 || max_msgs > 0))) {
    throw new Error(
      `The stream ${name} drops old messages to make room, read or not. Set its discard policy to "new", with no limit for each subject`,
    );
  }
}

/** A stream is never changed, as publishers could disagree about it. So options that it does not follow are reported. */
export function unusedOptions({ config }: StreamInfo, options: StreamAppenderOptions): string | undefined {
  const actual = {
    partitions: partitionCount(config),
    replicas: config.num_replicas,
    maxAge: config.max_age / 1e6,
    maxSize: config.max_bytes,
  };
  const names = (Object.keys(actual) as (keyof typeof actual)[]).filter(
    (name) => options[name] !== undefined && options[name] !== actual[name],
  );
  if (names.length === 0) return undefined;
  return `The stream ${config.name} already exists and differs in ${names.join(', ')}. It is used as it is: change it with \`nats stream edit\`.`;
}
