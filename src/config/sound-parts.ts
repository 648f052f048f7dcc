import * as z from 'zod';
import { type Account, accountOptions } from '../remote/accounts/options.ts';
import type { Step } from '../flows/options.ts';
import { listOf } from '../platform/options.ts';
import {
  type AppenderOptions,
  appenderOptions,
  flowOptions,
  type SourceOptions,
  sourceOptions,
  type TaskOptions,
  taskOptions,
} from './schema.ts';

/** Of an appender with problems, only the name of its flow is known. */
export type AppenderPart = AppenderOptions | { type?: undefined; flow?: string };

export interface ForwarderPart {
  enabled: boolean;
  sources: string[];
  appenders: Record<string, AppenderPart>;
}

/** A configuration in which a component that has problems of its own is undefined. */
export interface Parts {
  accounts: Record<string, Account | undefined>;
  syncTasks: Record<string, TaskOptions | undefined>;
  sources: Record<string, SourceOptions | undefined>;
  flows: Record<string, Step[] | undefined>;
  forwarders: Record<string, ForwarderPart | undefined>;
}

/** What can be saved of an invalid configuration, so that problems between its parts show in the same run. */
export function soundPartsOf(data: unknown): Promise<Parts> {
  const named = <T>(part: z.ZodType<T>): z.ZodType<Record<string, T | undefined>> =>
    z.record(z.string(), part.optional().catch(undefined)).catch({});
  const anyAppender = z.object({ flow: z.string().optional() }).catch({});
  const forwarder = z.object({
    enabled: z.boolean().catch(true),
    sources: listOf(z.string()).catch([]),
    appenders: z.record(z.string(), z.union([appenderOptions, anyAppender])).catch({}),
  });
  return z
    .object({
      accounts: named(accountOptions),
      syncTasks: named(taskOptions),
      sources: named(sourceOptions),
      flows: named(flowOptions),
      forwarders: named(forwarder),
    })
    .catch({ accounts: {}, syncTasks: {}, sources: {}, flows: {}, forwarders: {} })
    .parseAsync(data);
}
