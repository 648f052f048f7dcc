import { readSample } from '../../pipeline/sample.ts';
import type { SourceDefinition } from '../../pipeline/source.ts';
import { describeError, UsageError } from '../../platform/errors.ts';
import { FileSource } from './index.ts';
import type { FileSourceOptions } from './options.ts';

export function defineFileSource(options: FileSourceOptions): SourceDefinition {
  return {
    target: options.paths.toSorted().join('\n'),
    create: (context) => new FileSource(options, context),

    async check({ explain, warn }, context) {
      const source = new FileSource(options, {
        ...context,
        report: (_, message) => warn(message),
        reportHealth: (_, error) => error !== undefined && warn(describeError(error)),
      });
      const reader = source.reader(() => {});
      await source.start();
      explain(
        `It follows ${options.paths.join(', ')}. Files with something in them now: ${reader.lag().length}.`,
      );
      await source.close();
    },

    sample({ count, fromMs }, context) {
      if (fromMs !== undefined)
        throw new UsageError(
          `The source ${context.name} reads files, whose lines have no time of arrival to start at.`,
        );
      const multiline = options.multiline && { ...options.multiline, wait: 0 };
      const impatient = { ...options, multiline, partialLineWait: 0, startAt: 'beginning' as const };
      return readSample(new FileSource(impatient, context), count);
    },
  };
}
