import type { LogRecord } from '../../platform/record.ts';

export interface PluginRecord extends LogRecord {
  /** A record that is sent again after a crash or a failure has the same id, so repeats can be dropped. */
  readonly id: string;
}

export interface PluginContext {
  /** `FORWARDER/APPENDER`. */
  readonly name: string;
  /** The configuration's folder, where relative paths should start. */
  readonly baseDir: string;
}

/**
 * A destination of your own. If any call throws, the plug-in is closed, made anew after a pause, and sent everything
 * since its last good `flush` again.
 */
export interface AppenderPlugin {
  /** Takes the next records of one source file, in order. The next call waits for this one. */
  write(records: PluginRecord[]): void | Promise<void>;
  /** Makes all that was written safe. It is called within a second of a write, and never during one. */
  flush?(): void | Promise<void>;
  close?(): void | Promise<void>;
}

/** The default export of a plug-in. `options` are those of the appender in the configuration. */
export type CreateAppenderPlugin = (
  options: Record<string, unknown>,
  context: PluginContext,
) => AppenderPlugin | Promise<AppenderPlugin>;
