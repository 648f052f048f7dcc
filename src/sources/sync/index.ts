import type { ConfigContext } from '../../pipeline/component.ts';
import { readSample } from '../../pipeline/sample.ts';
import type { SourceDefinition } from '../../pipeline/source.ts';
import { UsageError } from '../../platform/errors.ts';
import type { SyncSourceOptions } from './options.ts';
import { SyncSource } from './source.ts';

export function defineSyncSource(options: SyncSourceOptions, _setting: ConfigContext): SourceDefinition {
  return {
    target: options.task,
    create: (context) => new SyncSource(options, context),
    check: ({ explain }) => explain(`It reads what the task ${options.task} has copied.`),

    sample({ count, fromMs }, context) {
      if (fromMs !== undefined)
        throw new UsageError(
          `The source ${context.name} reads files, whose lines have no time of arrival to start at.`,
        );
      return readSample(new SyncSource(options, context), count);
    },
  };
}
