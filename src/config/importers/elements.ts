// The tree that importers read, whether its file was XML, properties, YAML or JSON.
// Names match in any letter case and with any prefix.
import type { XmlElement } from '../../platform/xml.ts';

export interface Element extends XmlElement {
  readonly children: readonly Element[];
  /** In a properties file, its part of the keys: `rolling` for `appender.rolling.type`. */
  readonly key?: string;
}

const MOST_NAME_LENGTH = 60;
const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

const plain = (name: string): string => name.slice(name.indexOf(':') + 1).toLowerCase();

export const isNamed = (element: Element, ...names: string[]): boolean =>
  names.some((name) => plain(element.name) === name.toLowerCase());

export const childrenOf = (element: Element, ...names: string[]): Element[] =>
  element.children.filter((child) => isNamed(child, ...names));

export const descendantsOf = (element: Element): Element[] =>
  element.children.flatMap((child) => [child, ...descendantsOf(child)]);

/** An element that stands in no file. */
export const newElement = (
  name: string,
  attributes: Record<string, string> = {},
  content: readonly Element[] | string = [],
): Element => ({
  name,
  attributes,
  children: typeof content === 'string' ? [] : content,
  text: typeof content === 'string' ? content : '',
  line: 0,
});

/** How notes refer to an element. */
export const titleOf = (element: Element): string =>
  (attributeOf(element, 'name') ?? `<${element.name}>`) + (element.line > 0 ? ` (line ${element.line})` : '');

/** Trimmed. An empty attribute counts as absent. */
export function attributeOf(element: Element, name: string): string | undefined {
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
