// A RollingFile or RollingRandomAccessFile, as a file appender.
import { parseParts, type Part } from '../../../appenders/file/names/file-pattern.ts';
import type { DateUnit } from '../../../layout/date-format.ts';
import { DATE_UNITS } from '../../../layout/date-letters.ts';
import { timeZoneNamed } from '../../../platform/time-zone.ts';
import { withFallbacks, withPlaceholders } from './lookups.ts';
import type { Plugin } from './plugin.ts';
import { isStrategy, retentionOf } from './retention.ts';
import { triggersOf } from './triggers.ts';

const OTHER_COMPRESSION = /\.(?:bz2|xz|zst|deflate|pack200)$/;
const SAMPLE_INDEXES = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 25, 100, 1000];
/** Steps of this length pass through every month, day, hour, minute and second, and twenty years. */
const SAMPLE_STEP_MS = ((19 * 24 + 1) * 3600 + 61) * 1000;

export const staysWithTheApplication = ({ name }: { name: string }): boolean =>
  /(?:layout|filters?)$/i.test(name);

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

function modeOf(appender: Plugin): string | undefined {
  const permissions = appender.value('filePermissions');
  if (permissions === undefined) return undefined;
  if (/^rw[x-](?:[r-][w-][x-]){2}$/.test(permissions))
    return `0${Number.parseInt(permissions.replaceAll(/[rwx]/g, '1').replaceAll('-', '0'), 2).toString(8)}`;
  appender.note(`filePermissions="${permissions}" is not carried over: the owner must read and write.`);
  return undefined;
}

function namesOf(appender: Plugin): { fileName: string | undefined; filePattern: string } {
  const [fileName, filePattern] = ['fileName', 'filePattern'].map((name) =>
    appender.text(name)?.replaceAll('\\', '/'),
  );
  if (filePattern === undefined) throw new Error('it has no filePattern');
  if (!fileName?.includes('%d{')) return { fileName: fileName?.replaceAll('%', '%%'), filePattern };
  appender.note(
    'its fileName had a date in it, so records now go straight to the name that filePattern gives.',
  );
  return { fileName: undefined, filePattern };
}

const partsOf = (pattern: string): Part[] => parseParts(withPlaceholders(pattern), timeZoneNamed('UTC'));

const unitsOf = (parts: readonly Part[]): DateUnit[] =>
  parts.flatMap((part) => (part.kind === 'date' ? (part.format.unit ?? []) : []));

export function fileAppenderOf(appender: Plugin): Record<string, unknown> {
  const { fileName, filePattern } = namesOf(appender);
  const parts = partsOf(filePattern);
  const finest = DATE_UNITS.find((unit) => unitsOf(parts).includes(unit));
  const last = unitsOf(partsOf(appender.text('filePattern', false)!)).at(-1);
  const isPolicy = ({ element }: Plugin): boolean => /polic(?:y|ies)$/i.test(element.name);
  const triggers = triggersOf(appender.parts.filter(isPolicy), { finest, last });
  const strategy = appender.parts.find(isStrategy);
  for (const part of appender.parts)
    if (!isPolicy(part) && !isStrategy(part) && !staysWithTheApplication(part.element))
      appender.note(`<${part.element.name}> is not carried over.`);

  const archives = {
    isDirect: strategy?.is('DirectWriteRolloverStrategy') ?? appender.text('fileName') === undefined,
    holdsLiveFile: fileName === undefined,
    isDated: parts.some(({ kind }) => kind === 'date'),
    hasIndex: parts.some(({ kind }) => kind === 'index'),
    samples: samplesOf(parts),
  };
  // A name that was new at each start of the application left files that no limit counted.
  triggers.mayRollMore ||= !archives.isDirect && fileName === undefined;
  const retention = retentionOf(appender, strategy, archives, triggers);

  const ourPattern = filePattern.replace(OTHER_COMPRESSION, '.gz');
  if (ourPattern !== filePattern) appender.note('new archives are .gz, and the older ones are left alone.');
  const level = strategy?.value('compressionLevel') ?? '';
  // With a roll at start-up, Log4j had archived the file before it emptied it. With no fileName, ours is an archive.
  const emptiesFile =
    appender.isSurely('append', 'false') && !triggers.rollsOnStartup && fileName !== undefined;
  if (appender.isSurely('append', '?'))
    appender.note('append depends on the environment, and is taken to be true.');
  const options = {
    type: 'file',
    fileName,
    filePattern: ourPattern,
    ...triggers.options,
    ...retention,
    compressionLevel:
      /^\d$/.test(level) && /\.(?:gz|zip)$/.test(withFallbacks(ourPattern)) ? Number(level) : undefined,
    append: emptiesFile ? false : undefined,
    createOnDemand: appender.flag('createOnDemand'),
    immediateFlush: appender.flag('immediateFlush'),
    randomAccess: appender.is('RollingFile') ? false : undefined,
    fileMode: modeOf(appender),
    group: appender.text('fileGroup'),
  };
  strategy?.noteTheRest('stopCustomActionsOnError', 'tempCompressedFilePattern');
  appender.noteTheRest('name', 'bufferSize', 'bufferedIO', 'ignoreExceptions');
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}
