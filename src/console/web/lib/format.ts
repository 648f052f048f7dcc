import { formatDuration, formatSize } from '../../../platform/units.ts';

export { formatDuration, formatSize };

const counts = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const times = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const relative = new Intl.RelativeTimeFormat('en', { style: 'short' });
const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
  ['second', 1000],
] as const;

export const formatCount = (count: number): string => counts.format(count);
export const formatRate = (bytes: number): string => `${formatSize(Math.round(bytes))}/s`;
export const formatTime = (iso: string): string => times.format(new Date(iso));
export const plural = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
export const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export function fromNow(iso: string): string {
  const ms = Date.parse(iso) - Date.now();
  const found = UNITS.find(([, size]) => Math.abs(ms) >= size);
  return found ? relative.format(Math.round(ms / found[1]), found[0]) : 'just now';
}

/** `maxTotalSize` and `bytes-lost` as words. */
export function inWords(key: string): string {
  const words = key
    .replaceAll(/(?<=[a-z])[A-Z](?![A-Z])/g, (letter) => ` ${letter.toLowerCase()}`)
    .replaceAll('-', ' ');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** The folder that all these paths share, with its last slash. */
export function commonFolder(paths: readonly string[]): string {
  let folder = paths[0]?.replace(/[^/]*$/, '') ?? '';
  while (!paths.every((path) => path.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, '');
  return folder;
}
