import { parseJson } from '../../platform/json-value.ts';
import type { AppenderContext, AppenderDefinition, Delivery } from '../../pipeline/appender.ts';
import { AtLeastOnce, savedProgress, type Sink } from '../../pipeline/at-least-once.ts';
import { Mutex } from '../../platform/async.ts';
import type { LogRecord } from '../../platform/record.ts';
import { loadFunction } from '../../platform/user-module.ts';
import type { AppenderPlugin, CreateAppenderPlugin, PluginRecord } from './contract.ts';
import type { ModuleAppenderOptions } from './options.ts';

/** Records come as JSON Lines, the form in which any thread can hand them over. */
function recordsOf({ provenance: { partition, from, arrivalMs }, rendered }: Delivery): PluginRecord[] {
  const lines = rendered.bytes.toString().split('\n').slice(0, -1);
  return lines.map((line, index) => {
    const record = parseJson(line, Infinity) as unknown as Omit<LogRecord, 'timestamp'> & {
      timestamp: string;
    };
    return {
      ...record,
      timestamp: Date.parse(record.timestamp),
      id: `${partition}:${from}:${arrivalMs}:${index}`,
    };
  });
}

function sinkOf({ module, options }: ModuleAppenderOptions, { name, baseDir }: AppenderContext): Sink {
  const turns = new Mutex();
  let plugin: AppenderPlugin;
  const call = (method: string, work: () => void | Promise<void>): Promise<void> =>
    turns.run(async () => {
      try {
        await work();
      } catch (cause) {
        throw new Error(`${module} failed to ${method}`, { cause });
      }
    });
  return {
    wantsExactRepeats: true,
    async open() {
      const create = (await loadFunction(module, baseDir)) as CreateAppenderPlugin;
      await call('start', async () => {
        plugin = await create(structuredClone(options), { name, baseDir });
        if (typeof plugin?.write !== 'function')
          throw new Error('it must return an object with a write function');
      });
    },
    write: (delivery) => call('write', () => plugin.write(recordsOf(delivery))),
    flush: () => call('flush', () => plugin.flush?.()),
    close: () => call('close', () => plugin.close?.()),
  };
}

export function defineModuleAppender(options: ModuleAppenderOptions): AppenderDefinition {
  return {
    encoding: { layout: { format: 'json' } },
    target: options.module,
    create: (context) => new AtLeastOnce(sinkOf(options, context), context),
    savedProgress,
  };
}
