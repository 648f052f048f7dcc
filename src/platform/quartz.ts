// Quartz cron lines, rewritten so that croner reads them as Quartz does.

interface Field {
  readonly least: number;
  readonly most: number;
  readonly names?: readonly string[];
}

const MONTHS = ['JAN', 'FEB', 'MAR', 'APR', 'MAY', 'JUN', 'JUL', 'AUG', 'SEP', 'OCT', 'NOV', 'DEC'];
const WEEKDAYS = ['SUN', 'MON', 'TUE', 'WED', 'THU', 'FRI', 'SAT'];
const DAY = 3;
const WEEKDAY = 5;
const FIELDS: readonly Field[] = [
  { least: 0, most: 59 },
  { least: 0, most: 59 },
  { least: 0, most: 23 },
  { least: 1, most: 31 },
  { least: 1, most: 12, names: MONTHS },
  { least: 1, most: 7, names: WEEKDAYS },
  { least: 1970, most: 2199 },
];

function valueOf(text: string, { least, most, names = [] }: Field): number {
  const value = /^\d+$/.test(text) ? Number(text) : names.indexOf(text) + 1 || NaN;
  if (value >= least && value <= most) return value;
  throw new Error(
    `${text} is not from ${least} to ${most}${names === WEEKDAYS ? ', where 1 is Sunday' : ''}`,
  );
}

/** A range may run over the field's end, as `22-2` does. */
function valuesOf(item: string, field: Field): number[] {
  const [, from, to, stepText] = /^(?:\*?|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(item) ?? [];
  if (from === undefined && !/^\*$|^\*?\/\d+$/.test(item))
    throw new Error(`"${item}" is not a value, range or step`);
  if (stepText !== undefined && /[A-Z]/.test(item))
    throw new Error(`Quartz ignores the step in ${item}: write numbers, or list the names`);
  const count = field.most - field.least + 1;
  const step = Number(stepText ?? 1);
  if (step < 1 || step > count) throw new Error(`the step in ${item} is not from 1 to ${count}`);
  const first = from === undefined ? field.least : valueOf(from, field);
  const openEnd = from === undefined || stepText !== undefined ? field.most : first;
  const length = ((to === undefined ? openEnd : valueOf(to, field)) - first + count) % count;
  return Array.from(
    { length: Math.floor(length / step) + 1 },
    (_, at) => ((first - field.least + at * step) % count) + field.least,
  );
}

function rewrite(text: string, at: number): string {
  const field = FIELDS[at]!;
  if (text === '*' || (text === '?' && (at === DAY || at === WEEKDAY))) return '*';
  if (at === DAY && /^L-\d/.test(text))
    throw new Error(`${text}, a day counted from the month's end, is not offered`);
  if (at === DAY && /^(?:L|LW|\d+W)$/.test(text)) return text;
  if (at === WEEKDAY && text === 'L') return '7';
  const [, weekday, which] = (at === WEEKDAY && /^(\w+?)(L|#[1-5])$/.exec(text)) || [];
  if (weekday) return `${valueOf(weekday, field)}${which}`;
  return [...new Set(text.split(',').flatMap((item) => valuesOf(item, field)))].join(',');
}

/** Takes six or seven fields. Quartz insists on one `?`; a line without it is taken where it can mean only one thing. */
export function fromQuartz(line: string): string {
  const fields = line.toUpperCase().split(' ');
  const [day, weekday] = [fields[DAY]!, fields[WEEKDAY]!];
  if (!/^[*?]$/.test(day) && !/^[*?]$/.test(weekday))
    throw new Error('it gives both a day of the month and a weekday: write ? for one of them');
  if (day === '*' && /\d/.test(weekday))
    throw new Error(
      '1 is Sunday in Quartz and Monday elsewhere: write names such as MON, or ? as the day of the month',
    );
  return fields.map(rewrite).join(' ');
}
