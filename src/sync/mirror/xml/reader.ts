// Reads elements into options as YAML would give them, and remembers where each was written.
import { describeError } from '../../../platform/errors.ts';
import { formatPath } from '../../../platform/problems.ts';
import { suggestion } from '../../../platform/suggest.ts';
import type { XmlElement } from '../../../platform/xml.ts';

export type Path = readonly PropertyKey[];

export interface Mistake {
  readonly line: number;
  readonly message: string;
}

export interface Attribute {
  /** The option that it becomes, if that has another name. */
  readonly option?: string;
  readonly isRequired?: boolean;
  /** What it throws is the attribute's mistake. Default: the text as it is. */
  readonly read?: (text: string) => unknown;
}

interface Place {
  readonly element: XmlElement;
  readonly attribute?: string;
}

const XML_OWN = /^(?:xmlns(?::|$)|xsi:)/;

const spelled = (name: string, names: readonly string[]): string | undefined =>
  names.find((each) => each.toLowerCase() === name.toLowerCase());

export const isNamed = (element: XmlElement, name: string): boolean => spelled(element.name, [name]) === name;

export function attributeOf({ attributes }: XmlElement, name: string): string | undefined {
  return attributes[spelled(name, Object.keys(attributes)) ?? name]?.trim() || undefined;
}

/** Names are read in any letter case, and an empty attribute is one that is not there. */
export class XmlReader {
  readonly mistakes: Mistake[] = [];
  readonly #places = new Map<string, Place>();
  /** Options that already have a mistake, of which more would only be consequences. */
  readonly #spoiled = new Set<string>();

  complain({ element, attribute }: Place, message: string): void {
    const line = element.attributeLines?.[attribute ?? ''] ?? element.line;
    this.mistakes.push({ line, message: `<${[element.name, attribute].join(' ').trim()}>: ${message}` });
  }

  /** Blames whatever the option at `path`, or the nearest above it, was read from. */
  complainOf(path: Path, message: string): void {
    for (let length = path.length; length >= 0; length--) {
      const key = formatPath(path.slice(0, length));
      if (this.#spoiled.has(key)) return;
      const place = this.#places.get(key);
      if (place) return this.complain(place, message);
    }
  }

  place(path: Path, element: XmlElement, attribute?: string): void {
    this.#places.set(formatPath(path), { element, attribute });
  }

  spoil(path: Path): void {
    this.#spoiled.add(formatPath(path));
  }

  /** The options that an element's attributes give. `children` names the elements that it may hold. */
  read(
    element: XmlElement,
    path: Path,
    known: Readonly<Record<string, Attribute>>,
    children: readonly string[] = [],
  ): Record<string, unknown> {
    const [names, written] = [Object.keys(known), Object.keys(element.attributes)];
    if (!this.#places.has(formatPath(path))) this.place(path, element);
    this.#checkContent(element, children);
    for (const attribute of written.filter((each) => !XML_OWN.test(each))) {
      const advice = names.length > 0 ? suggestion(attribute, names) : 'this element takes none';
      if (!spelled(attribute, names)) this.complain({ element, attribute }, `unknown attribute: ${advice}`);
      else if (spelled(attribute, written) !== attribute)
        this.complain({ element, attribute }, 'this attribute is given twice');
    }
    const options: Record<string, unknown> = {};
    for (const [name, { option = name, isRequired, read = String }] of Object.entries(known)) {
      const [text, attribute] = [attributeOf(element, name), spelled(name, written) ?? name];
      if (text === undefined && !isRequired) continue;
      this.place([...path, option], element, attribute);
      try {
        if (text === undefined) throw new Error('this attribute is required');
        const value = read(text);
        if (value !== undefined) options[option] = value;
      } catch (error) {
        this.complain({ element, attribute }, describeError(error));
        this.spoil([...path, option]);
      }
    }
    return options;
  }

  all(parent: XmlElement, name: string, isRequired = false): XmlElement[] {
    const found = parent.children.filter((child) => isNamed(child, name));
    if (isRequired && found.length === 0) this.complain({ element: parent }, `it needs a <${name}> inside`);
    return found;
  }

  one(parent: XmlElement, name: string, isRequired = false): XmlElement | undefined {
    const [first, ...more] = this.all(parent, name, isRequired);
    for (const element of more) this.complain({ element }, `there is one already, on line ${first!.line}`);
    return first;
  }

  #checkContent(element: XmlElement, children: readonly string[]): void {
    if (element.text.trim() !== '') this.complain({ element }, 'it holds text, and takes none');
    for (const child of element.children.filter(({ name }) => !spelled(name, children))) {
      const advice = children.length > 0 ? suggestion(child.name, children) : 'it takes none';
      this.complain({ element: child }, `unknown element inside <${element.name}>: ${advice}`);
    }
  }
}

export function oneOf<Word extends string>(...words: Word[]): (text: string) => Word {
  const plain = (text: string): string => text.toLowerCase().replaceAll(/[\s_-]/g, '');
  return (text) => {
    const word = words.find((each) => plain(each) === plain(text));
    if (word === undefined) throw new Error(`"${text}" is not a known choice: ${suggestion(text, words)}`);
    return word;
  };
}

export const flag = (text: string): boolean => oneOf('true', 'false')(text) === 'true';

export function whole(text: string): number {
  if (!/^[+-]?\d{1,15}$/.test(text)) throw new Error(`"${text}" is not a whole number`);
  return Number(text);
}

/** Reads `-1` as "not set". */
export function unlessOff<T>(read: (text: string) => T): (text: string) => T | undefined {
  return (text) => (text === '-1' ? undefined : read(text));
}

/** A number of some unit, as a duration. */
export function countOf(unitMs: number, unit: string): (text: string) => string {
  return (text) => {
    if (!/^\d{1,15}(?:\.\d+)?$/.test(text)) throw new Error(`"${text}" is not a number of ${unit}`);
    return `${BigInt(Math.round(Number(text) * unitMs))}ms`;
  };
}

export const milliseconds = countOf(1, 'milliseconds');

export function items(text: string): string[] {
  return text
    .split(/[;,]/)
    .map((item) => item.trim())
    .filter(Boolean);
}
