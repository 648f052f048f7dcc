// What a file appender will do, in words, for `check`.
import type { UploadOptions } from '../../archives/upload/options.ts';
import { formatDuration, formatSize } from '../../platform/units.ts';
import { deletesAnything, unusedOptions } from './archives/retention.ts';
import type { Settings } from './settings.ts';

function rolling({ options, naming }: Settings): string {
  const { sizeTrigger, timeTrigger, modulate, cronTrigger, startupTrigger, rollBy } = options;
  const unit = naming.archive.calendar?.unit.replace('halfDay', 'half day');
  const triggers = [];
  if (sizeTrigger !== undefined) triggers.push(`once it is larger than ${formatSize(sizeTrigger)}`);
  const clock =
    rollBy === 'record' ? "the records' own timestamps" : 'the time at which records are forwarded';
  if (timeTrigger > 0) {
    const every = timeTrigger === 1 ? `every ${unit}` : `every ${timeTrigger} ${unit}s`;
    triggers.push(`${every}${modulate ? ` (on multiples of ${timeTrigger})` : ''}, going by ${clock}`);
  }
  if (cronTrigger !== undefined) triggers.push(`on the cron schedule "${cronTrigger}", going by ${clock}`);
  if (startupTrigger !== undefined)
    triggers.push(
      `at each start${startupTrigger > 1 ? ` if it has at least ${formatSize(startupTrigger)}` : ''}`,
    );
  return triggers.length === 0
    ? 'It never rolls, so it grows without limit.'
    : `It rolls ${triggers.join(', and ')}.`;
}

function archiving({ options, naming, retention }: Settings, nowMs: number): string {
  const example = naming.archivePath(
    naming.archive.nameAt(nowMs, naming.routeBy.map((name) => `<${name}>`).join('/')),
  );
  const level = options.compressionLevel === undefined ? '' : ` at level ${options.compressionLevel}`;
  const compressed = naming.compression ? `, compressed${level}` : '';
  const order = !naming.archive.hasIndex
    ? 'A name that is taken gets a counter.'
    : `The newest has ${retention.numbering === 'min' ? 'index 1' : 'the highest index'}.`;
  return `Archives are named like ${example}${compressed}. ${order}`;
}

function keeping({ retention, naming }: Settings): string {
  const { maxFiles, maxAgeMs, maxTotalBytes } = retention;
  const limits = [];
  if (maxFiles < Infinity) {
    const counted = naming.active ? 'archives' : 'files, counting the one being written';
    limits.push(`beyond the newest ${maxFiles} ${counted}`);
  }
  if (maxAgeMs < Infinity) limits.push(`${formatDuration(maxAgeMs)} after their last write`);
  if (maxTotalBytes < Infinity)
    limits.push(`while together they are larger than ${formatSize(maxTotalBytes)}`);
  if (limits.length === 0)
    return deletesAnything(retention) ? 'No route has a limit of its own.' : 'No archive is ever deleted.';
  return `Old archives are deleted ${limits.join(', and ')}${naming.routeBy.length > 0 ? ', for each route' : ''}.`;
}

function uploading({ to, keepLocal }: UploadOptions): string {
  const then =
    keepLocal === undefined
      ? ''
      : ` Its local file is deleted ${keepLocal > 0 ? `${formatDuration(keepLocal)} after its last record` : 'at once'}.`;
  return `Each archive is uploaded to ${to}, and no limit deletes it before that.${then}`;
}

export function explain(settings: Settings, nowMs: number): string[] {
  const { options, naming, triggers } = settings;
  const rolls =
    triggers.periods !== undefined || triggers.maxBytes < Infinity || options.startupTrigger !== undefined;
  return [
    naming.active ? `It writes to ${options.fileName}.` : `It writes straight to ${options.filePattern}.`,
    ...(naming.routeBy.length > 0
      ? [`Each ${naming.routeBy.join(' and ')} gets files of its own, up to ${options.maxRoutes}.`]
      : []),
    ...(options.append ? [] : ['Each start after a clean stop empties the file.']),
    rolling(settings),
    ...(rolls ? [archiving(settings, nowMs)] : []),
    ...(options.filePattern === undefined ? [] : [keeping(settings)]),
    ...(options.maxAppenderSize
      ? [`The oldest archives are deleted while all its files exceed ${formatSize(options.maxAppenderSize)}.`]
      : []),
    ...(options.upload ? [uploading(options.upload)] : []),
    ...unusedOptions(options).map((note) => `Note: ${note}`),
  ];
}
