import * as z from 'zod';

export const layoutOption = z
  .union([z.string(), z.strictObject({ format: z.literal('json') })])
  .default('%m%n')
  .describe('A Log4j pattern, or `{ format: json }` for JSON Lines.');
