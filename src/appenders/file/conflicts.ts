// Mistakes that lie between a file appender's options, or between two appenders.
import { compressionOf } from '../../compression/suffix.ts';
import { describeError } from '../../platform/errors.ts';
import { parseCron } from '../../platform/schedule.ts';
import { timeZoneNamed } from '../../platform/time-zone.ts';
import { parseParts } from './names/file-pattern.ts';
import { Naming } from './names/naming.ts';
import type { FileAppenderOptions } from './options.ts';

interface Conflict {
  readonly option: keyof FileAppenderOptions;
  readonly message: string;
}

const NEED_A_PATTERN = [
  'sizeTrigger',
  'timeTrigger',
  'cronTrigger',
  'startupTrigger',
  'maxFiles',
  'maxAge',
  'maxTotalSize',
  'maxAppenderSize',
  'upload',
] as const;

function compressionLevelProblem({
  compressionLevel: level,
  filePattern = '',
}: FileAppenderOptions): string | undefined {
  const compression = compressionOf(filePattern);
  if (level === undefined) return undefined;
  if (!compression) return 'nothing is compressed: end filePattern in .gz, .zst or .zip';
  const [lowest, highest] = compression === '.zst' ? [1, 22] : [0, 9];
  return level < lowest || level > highest
    ? `${compression} takes a level from ${lowest} to ${highest}`
    : undefined;
}

function* conflictsInValues(options: FileAppenderOptions): Generator<Conflict> {
  const { fileName, filePattern, sizeTrigger, timeTrigger } = options;
  if (fileName === undefined && filePattern === undefined) {
    yield { option: 'fileName', message: 'give a fileName, a filePattern or both' };
  }
  if (compressionOf(fileName ?? '')) {
    yield {
      option: 'fileName',
      message: 'the file being written is plain text: put .gz, .zst or .zip on filePattern instead',
    };
  }
  if (/\.(bz2|xz|deflate|pack200|lz4)$/i.test(filePattern ?? '')) {
    yield {
      option: 'filePattern',
      message: 'this kind of compression is not offered: end the pattern in .gz, .zst or .zip',
    };
  }
  for (const option of NEED_A_PATTERN) {
    if (filePattern === undefined && options[option]) {
      yield {
        option,
        message: 'this needs a filePattern to name the rolled files, such as app-%d-%i.log.gz',
      };
    }
  }
  for (const option of [
    'sizeTrigger',
    'startupTrigger',
    'maxAge',
    'maxTotalSize',
    'maxAppenderSize',
  ] as const) {
    if (options[option] === 0)
      yield { option, message: '0 is ambiguous: leave the option out to switch it off' };
  }
  const levelProblem = compressionLevelProblem(options);
  if (levelProblem) yield { option: 'compressionLevel', message: levelProblem };
  if (timeTrigger === 0 && options.modulate) {
    yield { option: 'modulate', message: 'there are no periods to align: set timeTrigger' };
  }
  if (timeTrigger === 0 && options.cronTrigger === undefined && options.rollBy === 'record') {
    const instead = sizeTrigger === undefined ? '' : ' as well as sizeTrigger';
    yield { option: 'rollBy', message: `records can date files only by period: set timeTrigger${instead}` };
  }
}

function* conflictsInTriggers(options: FileAppenderOptions): Generator<Conflict> {
  const { cronTrigger, timeTrigger, startupTrigger, append } = options;
  if (startupTrigger !== undefined && !append) {
    yield {
      option: 'append',
      message: 'this would empty the file that startupTrigger archives: remove one of the two',
    };
  }
  if (cronTrigger === undefined) return;
  if (timeTrigger > 0) {
    yield {
      option: 'cronTrigger',
      message: 'timeTrigger also says when a period ends: remove one of the two',
    };
  }
  try {
    parseCron(cronTrigger);
  } catch (error) {
    yield { option: 'cronTrigger', message: describeError(error) };
  }
}

function* conflictsInPattern(option: 'fileName' | 'filePattern', pattern: string): Generator<Conflict> {
  try {
    const parts = parseParts(pattern, timeZoneNamed('UTC'));
    if (option === 'fileName' && parts.some(({ kind }) => kind === 'date' || kind === 'index')) {
      yield {
        option,
        message: '%d and %i belong in filePattern; to write straight to such a name, leave fileName out',
      };
    }
    const index = parts.findIndex(({ kind }) => kind === 'index');
    const afterIndex = index === -1 ? [] : parts.slice(index + 1);
    if (
      afterIndex.some((part) => part.kind === 'index' || (part.kind === 'text' && part.text.includes('/')))
    ) {
      yield { option, message: '%i can stand once, and only in the name of the file, not of a folder' };
    }
  } catch (error) {
    yield { option, message: describeError(error) };
  }
}

function* conflictsBetweenNames(options: FileAppenderOptions): Generator<Conflict> {
  const option = options.filePattern === undefined ? 'fileName' : 'filePattern';
  try {
    const naming = new Naming(options, '/', 'UTC');
    if (options.timeTrigger > 0 && !naming.archive.calendar) {
      yield {
        option: 'timeTrigger',
        message: 'this counts units of a date: add one to filePattern, such as %d{yyyy-MM-dd}',
      };
    }
    if (naming.active && naming.active.fields.join() !== naming.routeBy.join()) {
      yield { option, message: 'fileName and filePattern must hold the same %X{...} names' };
    } else if (naming.archiveName(naming.activePath(naming.otherRoute) ?? '')) {
      yield {
        option,
        message: 'an archive could take the name of the file being written: make the two differ',
      };
    }
  } catch (error) {
    yield { option, message: describeError(error) };
  }
}

export function conflictsIn(options: FileAppenderOptions): Conflict[] {
  const { fileName, filePattern } = options;
  const inPatterns = [
    ...(fileName === undefined ? [] : conflictsInPattern('fileName', fileName)),
    ...(filePattern === undefined ? [] : conflictsInPattern('filePattern', filePattern)),
  ];
  const canCompare = inPatterns.length === 0 && (fileName ?? filePattern) !== undefined;
  return [
    ...conflictsInValues(options),
    ...conflictsInTriggers(options),
    ...(canCompare ? conflictsBetweenNames(options) : inPatterns),
  ];
}

/** Whether either appender could write, rename or delete a file of the other. */
export function outputsCollide(
  first: FileAppenderOptions,
  second: FileAppenderOptions,
  baseDir: string,
): boolean {
  const samplesOf = (naming: Naming, options: FileAppenderOptions): string[] => {
    const names = [1, 2].map((index) =>
      naming.archive.nameAt(Date.UTC(2001, 0, 1, 1), naming.otherRoute, index),
    );
    const archives = options.filePattern === undefined ? [] : names;
    const active = naming.activePath(naming.otherRoute);
    const written = active === undefined ? archives.map((name) => naming.archive.pathOf(name)) : [active];
    return [...written, ...archives.map((name) => naming.archivePath(name))];
  };
  const a = new Naming(first, baseDir, 'UTC');
  const b = new Naming(second, baseDir, 'UTC');
  return (
    samplesOf(a, first).some((path) => b.owns(path)) || samplesOf(b, second).some((path) => a.owns(path))
  );
}
