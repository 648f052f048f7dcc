// Reads a RollingFile or RollingRandomAccessFile.
import type { Part } from '../../../appenders/file/names/file-pattern.ts';
import { attributeOf } from '../elements.ts';
import { fileNameOf, type Section } from '../java/section.ts';
import { finestUnitOf, partsOf, type RollingFile, unitsOf } from '../rolling-file.ts';
import { isLayoutOrFilter, layoutOf } from './console-appender.ts';
import { isStrategy, readStrategy } from './retention.ts';
import { comesTwiceIn, readPolicies } from './triggers.ts';

const SAMPLE_INDEXES = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 25, 100, 1000];
/** Steps of this length pass through every month, day, hour, minute and second, and twenty years. */
const SAMPLE_STEP_MS = ((19 * 24 + 1) * 3600 + 61) * 1000;

const isPolicy = ({ element }: Section): boolean => /polic(?:y|ies)$/i.test(element.name);

/** Paths that its archives can have. */
function samplesOf(parts: readonly Part[]): string[] {
  return Array.from({ length: 400 }, (_, at) =>
    parts
      .map((part) => {
        if (part.kind === 'date') return part.format.format(Date.UTC(2020, 0, 1) + at * SAMPLE_STEP_MS);
        if (part.kind === 'index')
          return String(SAMPLE_INDEXES[at % SAMPLE_INDEXES.length]).padStart(part.width, '0');
        return part.kind === 'text' ? part.text : '';
      })
      .join(''),
  );
}

function fileModeOf(appender: Section): string | undefined {
  const permissions = appender.value('filePermissions');
  if (permissions === undefined) return undefined;
  if (/^rw[x-](?:[r-][w-][x-]){2}$/.test(permissions))
    return `0${Number.parseInt(permissions.replaceAll(/[rwx]/g, '1').replaceAll('-', '0'), 2).toString(8)}`;
  appender.note(`filePermissions="${permissions}" is not carried over: the owner must read and write.`);
  return undefined;
}

function noteOtherParts(appender: Section): void {
  for (const part of appender.parts)
    if (!isPolicy(part) && !isStrategy(part) && !isLayoutOrFilter(part.element))
      appender.note(`<${part.element.name}> is not carried over.`);
  const layout = layoutOf(appender.element);
  if (!/^utf-?8$/i.test(attributeOf(layout, 'charset') ?? 'UTF-8')) appender.note('its files are now UTF-8.');
  if (attributeOf(layout, 'header') ?? attributeOf(layout, 'footer'))
    appender.note(
      "its layout's header and footer are written when the application starts and stops, not in each file.",
    );
}

export function readRollingFile(appender: Section): RollingFile {
  const [fileName, filePattern] = [fileNameOf(appender, 'fileName'), appender.path('filePattern')];
  if (filePattern === undefined) throw new Error('it has no filePattern');
  const parts = partsOf(filePattern);
  const finest = finestUnitOf(filePattern);
  const last = unitsOf(appender.text('filePattern', false)!).at(-1);
  const { triggers, mayRollMore } = readPolicies(appender.parts.filter(isPolicy), { finest, last });
  const strategy = appender.parts.find(isStrategy);
  const archives = {
    isDirect: strategy?.is('DirectWriteRolloverStrategy') ?? appender.text('fileName') === undefined,
    holdsLiveFile: fileName === undefined,
    isDated: parts.some(({ kind }) => kind === 'date'),
    hasIndex: parts.some(({ kind }) => kind === 'index'),
    samples: samplesOf(parts),
  };
  // With no %i, Log4j overwrites a date's archive at each further roll, where we keep every one.
  const { sizeTrigger, startupTrigger, cronTrigger } = triggers;
  const overwrote =
    finest !== undefined &&
    !archives.hasIndex &&
    Boolean(sizeTrigger ?? startupTrigger ?? (cronTrigger && comesTwiceIn(cronTrigger, finest)));
  // A name that was new at each start of the application left files that no limit counted.
  const hadDatedName = !archives.isDirect && fileName === undefined;
  const level = strategy?.value('compressionLevel') ?? '';
  const file: RollingFile = {
    fileName,
    filePattern,
    triggers,
    mayRollMore: mayRollMore || overwrote || hadDatedName,
    ...readStrategy(appender, strategy, archives),
    compressionLevel: (filePattern.endsWith('.zst') ? /^[1-9]$/ : /^\d$/).test(level)
      ? Number(level)
      : undefined,
    emptiesAtStart: appender.emptiesAtStart,
    options: {
      createOnDemand: appender.flag('createOnDemand'),
      immediateFlush: appender.flag('immediateFlush'),
      randomAccess: appender.is('RollingFile') ? false : undefined,
      fileMode: fileModeOf(appender),
      group: appender.text('fileGroup'),
    },
  };
  noteOtherParts(appender);
  strategy?.noteTheRest('stopCustomActionsOnError', 'tempCompressedFilePattern');
  appender.noteTheRest('name', 'bufferSize', 'bufferedIO', 'ignoreExceptions');
  return file;
}
