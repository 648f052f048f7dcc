// Java's properties files, in which dotted keys spell a tree.
import { type Pair, parseLines } from 'dot-properties';
import { lineFinder } from '../../../platform/line-finder.ts';
import { requireDecoded } from '../../../platform/read-text.ts';
import type { Element } from '../elements.ts';

const MAX_DEPTH = 100;

export interface Property {
  readonly key: string;
  readonly value: string;
  readonly line: number;
}

/** As in Java, the last of a key's values counts. */
export function parseProperties(text: string): Property[] {
  const lineAt = lineFinder(text);
  const pairs = parseLines(text, true).filter((node): node is Required<Pair> => node.type === 'PAIR');
  const properties = pairs.map(({ key, value, range }) => ({ key, value, line: lineAt(range[0]) }));
  return [...new Map(properties.map((property) => [property.key, property])).values()];
}

/**
 * One element for each name that follows `prefix` in the keys. A key with more below it is a child, whose own value is
 * its `text`, and any other key is an attribute.
 */
export function elementsUnder(properties: readonly Property[], prefix: string): Element[] {
  const below = properties.filter(({ key }) => key.startsWith(prefix));
  return groupsOf(below.map((property) => ({ ...property, key: property.key.slice(prefix.length) }))).map(
    ([name, group]) => elementOf(name, group, 1),
  );
}

/** By the first name of the key, which is taken off. */
function groupsOf(properties: readonly Property[]): [string, Property[]][] {
  const groups = Map.groupBy(properties, ({ key }) => key.split('.', 1)[0]!);
  return [...groups].map(([name, group]) => [
    name,
    group.map((property) => ({ ...property, key: property.key.slice(name.length + 1) })),
  ]);
}

function elementOf(name: string, properties: readonly Property[], depth: number): Element {
  const { line } = properties[0]!;
  if (depth > MAX_DEPTH) throw new Error(`line ${line}: the key has more than ${MAX_DEPTH} parts`);
  const attributes: [string, string][] = [];
  const children: Element[] = [];
  for (const [key, group] of groupsOf(properties.filter((property) => property.key !== ''))) {
    if (group.some((property) => property.key !== '')) children.push(elementOf(key, group, depth + 1));
    else attributes.push([key, requireDecoded(group[0]!.value)]);
  }
  const text = properties.find(({ key }) => key === '')?.value.trim() ?? '';
  return { name, key: name, attributes: Object.fromEntries(attributes), children, text, line };
}

/** One line of a properties file. A space at the end is escaped, since editors would remove it. */
export function propertyLine(key: string, value: string): string {
  const escaped = value
    .replaceAll('\\', '\\\\')
    .replaceAll(/^ | $|[^ -~]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `${key} = ${escaped}`;
}
