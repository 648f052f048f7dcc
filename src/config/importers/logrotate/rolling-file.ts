// Reads one stanza's directives.
import { extname, isAbsolute, posix } from 'node:path';
import type { Note } from '../imported.ts';
import {
  escapePercent,
  exactSize,
  finestUnitOf,
  type RollingFile,
  type Triggers,
  UNIT_MS,
} from '../rolling-file.ts';
import type { Directive } from './stanzas.ts';

const PERIODS = {
  hourly: { unit: 'hour', cron: '0 * * * *' },
  daily: { unit: 'day', cron: '0 0 * * *' },
  weekly: { unit: 'week', cron: '0 0 * * 0' },
  monthly: { unit: 'month', cron: '0 0 1 * *' },
  yearly: { unit: 'year', cron: '0 0 1 1 *' },
} as const;
const DATE_LETTERS: Record<string, string> = {
  Y: 'yyyy',
  m: 'MM',
  d: 'dd',
  H: 'HH',
  M: 'mm',
  S: 'ss',
  V: 'ww',
  z: 'Z',
};
/** These concern how logrotate treats the program's own file, or say what Skidway does anyway. */
const NOT_NEEDED =
  /^(?:no[a-z]+|missingok|notifempty|copy|copytruncate|renamecopy|delaycompress|sharedscripts|su|uncompresscmd|dateyesterday|datehourago|createolddir|taboo[a-z]+|allowhardlink|ignoreduplicates)$/;

/** Remembers which directives were read, so that the others can be named in the notes. */
class Directives {
  readonly #all: readonly Directive[];
  readonly #asked = new Set<string>();

  constructor(all: readonly Directive[]) {
    this.#all = all;
  }

  /** The last of these, unless a `no...` after it switches it off. */
  last(...names: string[]): Directive | undefined {
    for (const name of names) this.#asked.add(name);
    const found = this.#all.findLast(
      ({ name }) => names.includes(name) || names.includes(name.replace(/^no/, '')),
    );
    return found && names.includes(found.name) ? found : undefined;
  }

  text(name: string): string | undefined {
    return this.last(name)?.values[0];
  }

  count(name: string): number | undefined {
    const text = this.last(name)?.values.join(' ');
    if (text !== undefined && !/^-?\d{1,9}$/.test(text))
      throw new Error(`"${name} ${text}" needs a whole number`);
    return text === undefined ? undefined : Number(text);
  }

  size(name: string): string | undefined {
    const text = this.last(name)?.values.join('');
    if (text === undefined) return undefined;
    const [, amount, unit = ''] = /^(\d{1,12})([kmg])?b?$/i.exec(text) ?? [];
    if (!amount) throw new Error(`"${name} ${text}" needs a size such as 100M`);
    return exactSize(
      Math.max(Number(amount) * 1024 ** (unit ? 'kmg'.indexOf(unit.toLowerCase()) + 1 : 0), 1),
    );
  }

  get unread(): string[] {
    const names = this.#all.map(({ name }) => name).filter((name) => !this.#asked.has(name));
    return [...new Set(names)].filter((name) => !NOT_NEEDED.test(name) && this.last(name));
  }
}

function datePatternOf(format: string): string {
  const [, before = '', date = '', after = ''] = /^([^%]*)((?:.*%.)?)(.*)$/s.exec(format)!;
  if (date === '%s') return `${before}%d{UNIX}${escapePercent(after)}`;
  const letters = date.replaceAll(/%(.)|[a-z]+/gi, (text, letter?: string) => {
    if (letter === undefined) return `'${text}'`;
    // Seconds since 1970 after a date only keep the names apart, which Skidway does by itself.
    if (letter === 's') return '';
    if (!DATE_LETTERS[letter]) throw new Error(`${text} in its dateformat is not one of logrotate's`);
    return letter === 'Y' && date.includes('%V') ? 'YYYY' : DATE_LETTERS[letter];
  });
  return `${before}%d{${letters.replace(/[-_.]+$/, '')}}${escapePercent(after)}`;
}

function compressionOf(directives: Directives): { suffix: string; level: number | undefined } {
  const program = `${directives.text('compresscmd') ?? ''} ${directives.text('compressext') ?? ''}`;
  const level = directives.last('compressoptions')?.values.find((option) => /^-[1-9]$/.test(option));
  const suffix = /zst/.test(program)
    ? '.zst'
    : /bz/.test(program)
      ? '.bz2'
      : /xz|lzma/.test(program)
        ? '.xz'
        : '.gz';
  return { suffix: directives.last('compress') ? suffix : '', level: level ? -Number(level) : undefined };
}

function triggersOf(directives: Directives, filePattern: string, note: Note): Triggers {
  // A period and `size` exclude each other. With neither, logrotate rotates at 1 MB.
  const { name, values } = directives.last('size', ...Object.keys(PERIODS)) ?? { name: 'size', values: [] };
  const sizeTrigger = name === 'size' ? (directives.size('size') ?? '1MB') : directives.size('maxsize');
  if (sizeTrigger)
    note(
      `it rolls as soon as it passes ${sizeTrigger}. logrotate looked only when it ran, so its archives could hold more.`,
    );
  if (name === 'size') return { sizeTrigger };
  const { unit, cron } = PERIODS[name as keyof typeof PERIODS];
  if (finestUnitOf(filePattern) === unit && values.length === 0) return { sizeTrigger, timeTrigger: 1 };
  return {
    sizeTrigger,
    cronTrigger: /^[1-6]$/.test(values[0] ?? '') && unit === 'week' ? `0 0 * * ${values[0]}` : cron,
  };
}

function permissionsOf(directives: Directives, note: Note): Record<string, unknown> {
  const values = directives.last('create')?.values ?? [];
  const mode = /^0?[0-7]{3}$/.test(values[0] ?? '') ? values[0]!.padStart(4, '0') : undefined;
  const [owner, group] = values.slice(mode ? 1 : 0);
  if (owner) note(`its files belong to the user that runs Skidway, not to ${owner}.`);
  return { fileMode: mode && `0${(Number.parseInt(mode, 8) | 0o600).toString(8)}`, group };
}

/** `folder` and `name` are where the copy goes, in our syntax. */
export function readRollingFile(
  all: readonly Directive[],
  folder: string,
  name: string,
  note: Note,
): RollingFile {
  const directives = new Directives(all);
  const isHourly = directives.last('size', ...Object.keys(PERIODS))?.name === 'hourly';
  const format = directives.text('dateformat') ?? (isHourly ? '-%Y%m%d%H' : '-%Y%m%d');
  const mark = directives.last('dateext') ? datePatternOf(format) : '.%i';
  // `extension .log` gives app.1.log for app.log. `addextension` does the same, and adds it where it is missing.
  const [kept, added] = [directives.text('extension'), directives.text('addextension')];
  const wanted = (added ?? kept)?.replace(/^\.?/, '.');
  const extension = wanted !== undefined && (added !== undefined || extname(name) === wanted) ? wanted : '';
  const stem = extension && name.endsWith(extension) ? name.slice(0, -extension.length) : name;
  const olddir = directives.text('olddir') ?? '';
  const isInside = !isAbsolute(olddir) && !olddir.includes('..');
  if (!isInside) note(`its archives are in ${folder}/old, since logrotate still fills ${olddir}.`);
  const { suffix, level } = compressionOf(directives);
  const filePattern =
    posix.join(folder, isInside ? escapePercent(olddir) : 'old', stem) + mark + extension + suffix;

  const [rotate = 0, maxage = 0] = [directives.count('rotate'), directives.count('maxage')];
  if (!directives.last('rotate'))
    note('it has no rotate, whose default is 0. If logrotate.conf sets one, write that as maxFiles.');
  const file: RollingFile = {
    fileName: posix.join(folder, name),
    filePattern,
    triggers: triggersOf(directives, filePattern, note),
    isNewestFirst: mark === '.%i',
    limits: { files: rotate < 0 ? undefined : rotate, ageMs: maxage > 0 ? maxage * UNIT_MS.day : undefined },
    compressionLevel: level,
    options: permissionsOf(directives, note),
  };
  for (const unread of directives.unread) note(`${unread} is not carried over.`);
  return file;
}
