import type { RecordHandler } from '../../delivery/handlers/dispatcher.ts';
import { defineHandlerAppender } from '../../delivery/handlers/definition.ts';
import { failureKindOf } from '../../delivery/handlers/errors.ts';
import type { AppenderContext, AppenderDefinition } from '../../pipeline/appender.ts';
import type { ConfigContext } from '../../pipeline/component.ts';
import { loadFunction, moduleFile } from '../../platform/user-module.ts';
import type { CreateAppenderPlugin } from './contract.ts';
import type { ModuleAppenderOptions } from './options.ts';

const MAX_RECORDS_PER_CALL = 1000;

async function startPlugin(
  { module, options }: ModuleAppenderOptions,
  { name, baseDir }: AppenderContext,
): Promise<RecordHandler> {
  async function call<T>(method: string, work: () => T | Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (cause) {
      if (['write', 'consume'].includes(method) && failureKindOf(cause)) throw cause;
      throw new Error(`${module} failed to ${method}`, { cause });
    }
  }
  const create = (await loadFunction(module, baseDir)) as CreateAppenderPlugin;
  const plugin = await call('start', async () => {
    const made = await create(structuredClone(options), { name, baseDir });
    if ((typeof made?.write === 'function') === (typeof made?.consume === 'function'))
      throw new Error('it must return an object with a write function or a consume function, and not both');
    return made;
  });
  return {
    maxRecordsPerCall: plugin.write ? MAX_RECORDS_PER_CALL : 1,
    handle: (records) =>
      plugin.write
        ? call('write', () => plugin.write!(records))
        : call('consume', () => plugin.consume!(records[0]!)),
    flush: plugin.flush && (() => call('flush', () => plugin.flush!())),
    close: () => call('close', () => plugin.close?.()),
  };
}

export function defineModuleAppender(
  options: ModuleAppenderOptions,
  { baseDir }: ConfigContext,
): AppenderDefinition {
  return {
    ...defineHandlerAppender(options, baseDir, (context) => startPlugin(options, context)),
    target: options.module,
    check: ({ explain }) => explain(`It hands records to ${moduleFile(options.module, baseDir)}.`),
  };
}
