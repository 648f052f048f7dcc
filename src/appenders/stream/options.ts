import * as z from 'zod';
import { streamOptions } from '../../remote/jetstream/options.ts';
import { appenderOptions } from '../../pipeline/appender-options.ts';
import { duration, size } from '../../platform/options.ts';

export const streamAppenderOptions = z
  .strictObject({
    type: z.literal('stream'),
    ...appenderOptions,
    ...streamOptions,
    partitions: z
      .int()
      .min(1)
      .max(256)
      .optional()
      .describe('For a stream that it creates: how many writers can share it. Default: 8.'),
    replicas: z
      .int()
      .min(1)
      .max(5)
      .optional()
      .describe('For a stream that it creates: how many servers hold it. Default: 3 in a cluster, else 1.'),
    maxAge: duration
      .refine((ms) => ms >= 1000, 'choose at least 1s')
      .optional()
      .describe('For a stream that it creates: how long a message is kept, read or not. Default: `7d`.'),
    maxSize: size
      .refine((bytes) => bytes >= 1024 ** 2, 'choose at least 1MB')
      .optional()
      .describe(
        "For a stream that it creates: its size, compressed, at which publishing waits for `maxAge` to make room. Default: the server's limit.",
      ),
    gather: duration
      .prefault('100ms')
      .describe(
        'Having caught up, it waits this long before it reads again, so that messages are fewer and larger.',
      ),
  })
  .describe('Publishes to a NATS JetStream stream, exactly once, for `stream` sources to read.');

export type StreamAppenderOptions = z.output<typeof streamAppenderOptions>;
