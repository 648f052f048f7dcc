import { resolve, sep } from 'node:path';
import { realPathOf } from '../../storage/disk.ts';
import { UsageError } from '../../platform/errors.ts';
import type { AppenderContext, AppenderDefinition } from '../../pipeline/appender.ts';
import { AtLeastOnce, savedProgress } from '../at-least-once.ts';
import { listFailureFiles } from '../failures/folder.ts';
import { HandlerSink } from './handler-sink.ts';
import type { RecordHandler } from './dispatcher.ts';
import { errorFolderPaths, KINDS } from './error-folders.ts';
import type { HandlerOptions } from './options.ts';

/** What the `exec` and `module` appenders have in common. */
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
      const folders = errorFolderPaths(options, baseDir, stateDir);
      return Object.fromEntries(
        KINDS.map((kind) => [`${kind}Errors`, listFailureFiles(folders[kind]).length]),
      );
    },
    errorFolders: (stateDir) => errorFolderPaths(options, baseDir, stateDir),
  };
}
