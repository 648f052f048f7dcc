import { join, relative, resolve } from 'node:path';
import { baseAddress } from '../../archives/upload/destination.ts';
import type { AppenderDefinition } from '../../pipeline/appender.ts';
import type { ConfigContext } from '../../pipeline/component.ts';
import { realPathOf } from '../../storage/disk.ts';
import { FileAppender } from './file-appender.ts';
import { marksOf } from './ledger.ts';
import { readLedger } from './location.ts';
import type { Naming } from './names/naming.ts';
import type { FileAppenderOptions } from './options.ts';
import { writtenByOthers } from './positions-file.ts';
import { detailsOf } from './reading/details.ts';
import { forecast } from './reading/forecast.ts';
import { settingsOf } from './settings.ts';
import { followLinks } from './writing/opener.ts';

const GATHER_MS = 900;

/** Links can be changed, so where they lead is believed only for a moment. */
const LINKS_FRESH_MS = 1000;

/** The appender's own paths may lead through links, so a path is first spelled as each of its patterns would spell it. */
function outputTest(naming: Naming): (realPath: string) => boolean {
  const roots = [naming.archive.root, naming.active?.root].filter((root) => root !== undefined);
  const active = naming.routeBy.length === 0 ? naming.activePath('') : undefined;
  let real = { at: -Infinity, roots, active };
  return (realPath) => {
    if (performance.now() - real.at > LINKS_FRESH_MS) {
      real = {
        at: performance.now(),
        roots: roots.map(realPathOf),
        active: active && realPathOf(followLinks(active)),
      };
    }
    const isUnder = (root: string, index: number): boolean =>
      realPath.startsWith(root) && naming.owns(join(roots[index]!, relative(root, realPath)));
    return realPath === real.active || real.roots.some(isUnder);
  };
}

export function defineFileAppender(
  options: FileAppenderOptions,
  { baseDir, timeZone, accounts }: ConfigContext,
): AppenderDefinition {
  const settings = settingsOf(options, baseDir, timeZone, accounts);
  const uploadsTo = options.upload && baseAddress(options.upload, settings);
  const uploadFolder = uploadsTo && !options.upload!.account ? join(realPathOf(uploadsTo), '/') : undefined;
  const isOutput = outputTest(settings.naming);
  const { naming, triggers } = settings;
  return {
    encoding: {
      layout: options.layout,
      routeBy: naming.routeBy.length > 0 ? naming.routeBy : undefined,
      timestamps: triggers.byRecord,
    },
    gatherMs: options.immediateFlush ? undefined : GATHER_MS,
    target: resolve(baseDir, options.fileName ?? options.filePattern ?? ''),
    owns: (path) => isOutput(path) || (uploadFolder !== undefined && path.startsWith(uploadFolder)),
    details: () => detailsOf(settings),
    create: (context) => new FileAppender(settings, context),
    async check(checkReport, { clock }) {
      const { explain } = await import('./explain.ts');
      explain(settings, clock.now()).forEach(checkReport.explain);
    },
    // Its locks, its journal and the file being written.
    openFiles: naming.lockPaths.length + 2,
    writtenByOthers: (stateDir, recognise) =>
      writtenByOthers(settings, readLedger(settings, stateDir), recognise),
    deletesAtStart: (stateDir) => forecast(settings, stateDir, Date.now()).deletesNow.map(({ path }) => path),
    savedProgress(stateDir) {
      const ledger = readLedger(settings, stateDir);
      ledger.progress.advance(marksOf(ledger.pending));
      return ledger.progress;
    },
  };
}
