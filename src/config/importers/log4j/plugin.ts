import type { XmlElement } from '../../../platform/xml.ts';
import { attributeOf, childrenOf, isNamed } from '../elements.ts';
import { type Lookups, withFallbacks } from './lookups.ts';

export type Note = (text: string) => void;

/** The strict form, `<Appender type="RollingFile">`, as the concise one. */
export function concise(element: XmlElement): XmlElement {
  const typeKey = Object.keys(element.attributes).find((key) => key.toLowerCase() === 'type');
  const children = element.children.map(concise);
  if (!typeKey || !isNamed(element, 'appender', 'layout', 'filter', 'policy', 'triggeringPolicy', 'strategy'))
    return { ...element, children };
  const { [typeKey]: name, ...attributes } = element.attributes;
  return { ...element, name: name!.trim(), attributes, children };
}

/** One element of a Log4j configuration. A setting is an attribute, or a child element that holds only text. */
export class Plugin {
  readonly element: XmlElement;
  readonly note: Note;
  readonly #lookups: Lookups;
  readonly #asked = new Set<string>();

  constructor(element: XmlElement, lookups: Lookups, note: Note) {
    this.element = element;
    this.#lookups = lookups;
    this.note = note;
  }

  /** Its children that are not settings. */
  get parts(): Plugin[] {
    return this.element.children
      .filter((child) => child.children.length > 0 || child.text.trim() === '')
      .map((child) => new Plugin(child, this.#lookups, this.note));
  }

  is(...names: string[]): boolean {
    return isNamed(this.element, ...names);
  }

  /** With lookups resolved. What only the running program could know has become an `${env:...}` reference. */
  text(name: string, keepsDates = true): string | undefined {
    this.#asked.add(name.toLowerCase());
    const written = attributeOf(this.element, name) ?? childrenOf(this.element, name)[0]?.text.trim();
    return (written && this.#lookups.resolve(written, keepsDates).trim()) || undefined;
  }

  /** For a setting that must be known now. */
  value(name: string): string | undefined {
    const text = this.text(name);
    const value = text && withFallbacks(text);
    if (value !== text) this.note(`${name} depends on the environment, and is taken to be ${value}.`);
    return value;
  }

  /** A limit that depends on the environment could be higher there than its default, so it counts as unknown. */
  limit(name: string): string | undefined {
    return this.text(name)?.replace(/^.*\$\{.*$/s, '?');
  }

  /** Whether a setting is known to be this word, or to be absent. */
  isSurely(name: string, ...words: (string | undefined)[]): boolean {
    return words.includes(this.limit(name)?.toLowerCase());
  }

  flag(name: string): boolean | undefined {
    const value = this.value(name);
    return value === undefined ? undefined : value.toLowerCase() === 'true';
  }

  /** Names each setting that nobody has asked for. */
  noteTheRest(...harmless: string[]): void {
    const known = new Set([...this.#asked, ...harmless.map((name) => name.toLowerCase())]);
    const inChildren = this.element.children.filter(
      (child) => child.children.length === 0 && child.text.trim(),
    );
    for (const name of [...Object.keys(this.element.attributes), ...inChildren.map((child) => child.name)])
      if (!known.has(name.toLowerCase())) this.note(`${name} of <${this.element.name}> is not carried over.`);
  }
}

/** As Log4j reads a size: it drops commas, and knows no `MiB`. */
export function log4jSize(text: string): string | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*([KMGT]?)B?$/i.exec(text.replaceAll(',', '')) ?? [];
  return amount && `${amount}${unit.toUpperCase()}B`;
}
