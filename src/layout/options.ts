import * as z from 'zod';
import { describeError } from '../platform/errors.ts';
import { choice } from '../platform/options.ts';
import { timeZoneNamed } from '../platform/time-zone.ts';
import { compileLayout } from './layout.ts';

export const patternOption = z.string().superRefine((pattern, context) => {
  try {
    compileLayout(pattern, timeZoneNamed('UTC'));
  } catch (error) {
    context.addIssue({ code: 'custom', message: describeError(error) });
  }
});

export const layoutOption = z
  .union([patternOption, z.strictObject({ format: choice('json') })], {
    error: 'write a pattern in quotes, such as "%m%n", or { format: json }',
  })
  .refine((layout) => typeof layout !== 'string' || !/^\s*(?:json)?\s*$/i.test(layout), {
    error: 'this would print nothing of the records: write a pattern such as "%m%n", or { format: json }',
  })
  .default('%m%n')
  .describe('A Log4j pattern, or `{ format: json }` for JSON Lines.');
