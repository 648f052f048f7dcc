import { resolve, sep } from 'node:path';
import { realPathOf } from '../../storage/disk.ts';
import { UsageError } from '../../platform/errors.ts';
import type { AppenderContext, AppenderDefinition, FailedRecord } from '../../pipeline/appender.ts';
import { AtLeastOnce, savedProgress } from '../at-least-once.ts';
import { HandlerSink } from './handler-sink.ts';
import type { RecordHandler } from './dispatcher.ts';
import { type Folders, foldersOf, KINDS, listFailures, readFailure } from './failure-files.ts';
import type { HandlerOptions } from './options.ts';

function latestFailures(folders: Folders, most: number): FailedRecord[] {
  const files = KINDS.flatMap((kind) => listFailures(folders, kind)).sort((a, b) =>
    a.name < b.name ? 1 : -1,
  );
  return files.slice(0, most).flatMap((file) => {
    try {
      const { pending, time, reason } = readFailure(folders, file)!;
      return {
        id: pending.id,
        time,
        reason,
        message: pending.record.message,
        isPermanent: file.kind === 'permanent',
      };
    } catch {
      // It was delivered a moment ago, or is damaged, which the appender reports.
      return [];
    }
  });
}

/** All that two kinds of handler have in common. */
export function defineHandlerAppender(
  options: HandlerOptions,
  baseDir: string,
  start: (context: AppenderContext) => Promise<RecordHandler>,
): Omit<AppenderDefinition, 'target' | 'check'> {
  const given = KINDS.flatMap((kind) => options[`${kind}ErrorsFolder`] ?? []).map(
    (folder) => realPathOf(resolve(baseDir, folder)) + sep,
  );
  if (new Set(given).size < given.length)
    throw new UsageError(
      `temporaryErrorsFolder and permanentErrorsFolder are both ${given[0]}: give each its own`,
    );
  return {
    encoding: { layout: { format: 'json' } },
    owns: (realPath) => given.some((folder) => realPath.startsWith(folder)),
    savedProgress,
    create(context) {
      const sink = new HandlerSink(options, context, () => start(context));
      return Object.assign(new AtLeastOnce(sink, context), { retryFailures: sink.retryFailures.bind(sink) });
    },
    details(stateDir) {
      const folders = foldersOf(options, baseDir, stateDir);
      return Object.fromEntries(KINDS.map((kind) => [`${kind}Errors`, listFailures(folders, kind).length]));
    },
    failures: (stateDir, most) => latestFailures(foldersOf(options, baseDir, stateDir), most),
  };
}
