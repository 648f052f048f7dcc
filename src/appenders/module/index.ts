import { parseJson } from '../../platform/json-value.ts';
import type { AppenderContext, AppenderDefinition, Delivery } from '../../pipeline/appender.ts';
import { AtLeastOnce, savedProgress, type Sink } from '../../pipeline/at-least-once.ts';
import { Mutex } from '../../platform/async.ts';
import type { LogRecord } from '../../platform/record.ts';
import { loadFunction } from '../../platform/user-module.ts';
import type { AppenderPlugin, CreateAppenderPlugin, PluginRecord } from './contract.ts';
import type { ModuleAppenderOptions } from './options.ts';

const MOST_RECORDS_A_CALL = 1000;

type Written = Omit<LogRecord, 'timestamp'> & { timestamp: string };

/** Records come as JSON Lines, the form in which any thread can hand them over. */
function* recordsOf({ provenance, rendered: { bytes } }: Delivery): Generator<PluginRecord[]> {
  const batchId = `${provenance.partition}:${provenance.from}:${provenance.arrivalMs}`;
  let records: PluginRecord[] = [];
  for (let [start, index] = [0, 0]; start < bytes.length; index++) {
    const end = bytes.indexOf(10, start) + 1;
    const record = parseJson(bytes.toString('utf8', start, end), Infinity) as unknown as Written;
    records.push(
      Object.assign(record, { id: `${batchId}:${index}`, timestamp: Date.parse(record.timestamp) }),
    );
    start = end;
    if (records.length < MOST_RECORDS_A_CALL && end < bytes.length) continue;
    yield records;
    records = [];
  }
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
    write: (delivery) =>
      call('write', async () => {
        for (const records of recordsOf(delivery)) await plugin.write(records);
      }),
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
