import type { HandlerRecord } from '../../delivery/handlers/record.ts';

export type PluginRecord = HandlerRecord;

export interface PluginContext {
  /** `FORWARDER/APPENDER`. */
  readonly name: string;
  /** The configuration's folder, where relative paths should start. */
  readonly baseDir: string;
}

/**
 * A destination of your own, with either `write` or `consume`. A `TemporaryError` or `PermanentError` from those puts
 * the record in an error folder. After any other error the plug-in is closed, made anew after a pause, and sent
 * everything since its last good `flush` again.
 */
export interface AppenderPlugin {
  /** Takes the next records of one source file, in order. Calls overlap only with `agentExecutors`. */
  write?(records: PluginRecord[]): void | Promise<void>;
  /** Takes the next record. */
  consume?(record: PluginRecord): void | Promise<void>;
  /** Makes all that was written safe. It is called within a second of a write, and never during one. */
  flush?(): void | Promise<void>;
  close?(): void | Promise<void>;
}

/** The default export of a plug-in. `options` are those of the appender in the configuration. */
export type CreateAppenderPlugin = (
  options: Record<string, unknown>,
  context: PluginContext,
) => AppenderPlugin | Promise<AppenderPlugin>;
