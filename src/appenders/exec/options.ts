import * as z from 'zod';
import { commandLine } from '../../notifications/command-line.ts';
import { handlerOptions } from '../../delivery/handlers/options.ts';
import { choice, duration } from '../../platform/options.ts';

export const execAppenderOptions = z
  .strictObject({
    type: z.literal('exec'),
    ...handlerOptions,
    command: commandLine.describe(
      'The program and its arguments. No shell runs unless the command names one.',
    ),
    input: choice('message', 'json')
      .default('message')
      .describe("What the program reads: the record's message, or the whole record as JSON."),
    timeout: duration
      .refine((ms) => ms > 0 && ms <= 7 * 86_400_000, 'choose a time from 1ms to 7d')
      .prefault('60s')
      .describe('A program that takes longer is killed with its children, which is a temporary failure.'),
  })
  .describe(
    'Runs a program for each record, at least once. Exit 0 is success, 1 a permanent failure, and anything else a temporary one.',
  );

export type ExecAppenderOptions = z.output<typeof execAppenderOptions>;
