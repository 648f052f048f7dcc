import { join, relative, resolve } from 'node:path';
import type { AppenderDefinition } from '../../pipeline/appender.ts';
import { realPathOf } from '../../platform/disk.ts';
import { FileAppender } from './file-appender.ts';
import { marksOf, readLedger } from './ledger.ts';
import type { Naming } from './names/naming.ts';
import type { FileAppenderOptions } from './options.ts';
import { settingsOf } from './settings.ts';

const GATHER_MS = 900;

/** The appender's own paths may lead through links, so the path is spelled as each of its patterns would spell it. */
function isOutput(naming: Naming, realPath: string): boolean {
  const active = naming.routeBy.length === 0 ? naming.activePath('') : undefined;
  if (active !== undefined && realPathOf(active) === realPath) return true;
  return [naming.archive, naming.active].some(
    (pattern) => pattern && naming.owns(join(pattern.root, relative(realPathOf(pattern.root), realPath))),
  );
}

export function defineFileAppender(
  options: FileAppenderOptions,
  baseDir: string,
  timeZone: string | undefined,
): AppenderDefinition {
  const settings = settingsOf(options, baseDir, timeZone);
  const { naming, triggers } = settings;
  return {
    encoding: {
      layout: options.layout,
      routeBy: naming.routeBy.length > 0 ? naming.routeBy : undefined,
      timestamps: triggers.byRecord,
    },
    gatherMs: options.immediateFlush ? undefined : GATHER_MS,
    target: resolve(baseDir, options.fileName ?? options.filePattern ?? ''),
    owns: (realPath) => isOutput(naming, realPath),
    create: (context) => new FileAppender(settings, context),
    savedProgress(stateDir) {
      const ledger = readLedger(stateDir);
      ledger.progress.advance(marksOf(ledger.pending));
      return ledger.progress;
    },
  };
}
