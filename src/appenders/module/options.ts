import * as z from 'zod';
import { handlerOptions } from '../../delivery/handlers/options.ts';

export const moduleAppenderOptions = z
  .strictObject({
    type: z.literal('module'),
    ...handlerOptions,
    module: z.string().min(1).describe('A JavaScript file, or a package installed beside the configuration.'),
    options: z.record(z.string(), z.unknown()).default({}).describe('Handed to the plug-in as they are.'),
  })
  .describe('Hands records to a plug-in of your own, at least once.');

export type ModuleAppenderOptions = z.output<typeof moduleAppenderOptions>;
