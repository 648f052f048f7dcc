import * as z from 'zod';
import { natsName, streamOptions } from '../../remote/jetstream/options.ts';
import { commonOptions, duration } from '../../platform/options.ts';

export const streamSourceOptions = z
  .strictObject({
    type: z.literal('stream'),
    ...commonOptions,
    ...streamOptions,
    group: natsName
      .optional()
      .describe('Processes that name the same group share the partitions. Without one, it reads them all.'),
    lease: duration
      .refine((ms) => ms >= 1000 && ms <= 300_000, 'choose from 1s to 5m')
      .optional()
      .describe(
        'How long this member of a group may be silent before others take its partitions. Default: `8s`.',
      ),
  })
  .refine(({ group, lease }) => group !== undefined || lease === undefined, {
    error: 'only a member of a group has a lease: add `group`, or leave this out',
    path: ['lease'],
  })
  .describe(
    'Reads a NATS JetStream stream, alone or as one of a group: what `stream` appenders and others publish.',
  );

export type StreamSourceOptions = z.output<typeof streamSourceOptions>;
