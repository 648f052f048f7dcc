// What the importers of XML share. Names match in any letter case and with any prefix.
import type { XmlElement } from '../../platform/xml.ts';

const MOST_NAME_LENGTH = 60;
const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

const plain = (name: string): string => name.slice(name.indexOf(':') + 1).toLowerCase();

export const isNamed = (element: XmlElement, ...names: string[]): boolean =>
  names.some((name) => plain(element.name) === name.toLowerCase());

export const childrenOf = (element: XmlElement, ...names: string[]): XmlElement[] =>
  element.children.filter((child) => isNamed(child, ...names));

/** Trimmed. An empty attribute counts as absent. */
export function attributeOf(element: XmlElement, name: string): string | undefined {
  const found = Object.entries(element.attributes).find(([key]) => key.toLowerCase() === name.toLowerCase());
  return found?.[1].trim() || undefined;
}

/** A component's name, close to the wanted one and not yet a key of `taken`. */
export function freeName(wanted: string, taken: object): string {
  const words = wanted
    .normalize('NFKD')
    .replaceAll(/\p{M}/gu, '')
    .match(/[a-z\d]+/gi);
  const stem = words?.join('-').slice(0, MOST_NAME_LENGTH) ?? 'imported';
  const names = new Set(Object.keys(taken).map((name) => name.toLowerCase()));
  let name = stem;
  for (let count = 2; names.has(name.toLowerCase()); count++) name = `${stem}-${count}`;
  return name;
}

/** In the largest unit that needs no rounding. */
export function exactDuration(ms: number): string {
  const [unit, unitMs] = Object.entries(UNITS).find(([, size]) => ms % size === 0)!;
  return `${ms / unitMs}${unit}`;
}
