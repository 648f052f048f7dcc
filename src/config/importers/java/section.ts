import { attributeOf, childrenOf, type Element, isNamed } from '../elements.ts';
import type { Note } from '../imported.ts';
import { withFallbacks } from '../placeholders.ts';
import type { Variables } from './variables.ts';

/** What `Section.limit` gives for a value that depends on the environment. */
export const UNKNOWN = '?';

const isSetting = ({ children, text }: Element): boolean => children.length === 0 && text.trim() !== '';

/** The class that Logback or Log4j 1 makes of an element, without its package. */
export const classOf = (element: Element): string => attributeOf(element, 'class')?.split('.').at(-1) ?? '';

/**
 * One part of a configuration, such as an appender or a policy. A setting is an attribute, or a child element that
 * holds only text. It remembers which settings were read, so that the others can be named in the notes.
 */
export class Section {
  readonly element: Element;
  readonly note: Note;
  readonly #variables: Variables;
  readonly #asked = new Set<string>();

  constructor(element: Element, variables: Variables, note: Note) {
    this.element = element;
    this.#variables = variables;
    this.note = note;
  }

  /** Its children that are not settings. */
  get parts(): Section[] {
    return this.element.children
      .filter((child) => !isSetting(child))
      .map((child) => new Section(child, this.#variables, this.note));
  }

  is(...names: string[]): boolean {
    return isNamed(this.element, ...names);
  }

  /** With variables resolved. What only the running program could know has become an `${env:...}` reference. */
  text(name: string, keepsDates = true): string | undefined {
    this.#asked.add(name.toLowerCase());
    const written = attributeOf(this.element, name) ?? childrenOf(this.element, name).at(-1)?.text.trim();
    return (written && this.#variables.resolve(written, keepsDates).trim()) || undefined;
  }

  /** A file's name, with Windows' separators as ours. */
  path(name: string): string | undefined {
    return this.text(name)?.replaceAll('\\', '/');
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
    const text = this.text(name);
    return text?.includes('${') ? UNKNOWN : text;
  }

  /** A limit that is a whole number. It is `Infinity`, with a note, if it is anything else. */
  count(name: string, otherwise: number): number {
    const text = this.limit(name) ?? String(otherwise);
    if (/^[+-]?\d{1,10}$/.test(text)) return Number(text);
    this.note(`${name} is not a fixed number (${this.text(name)}), and is not carried over.`);
    return Infinity;
  }

  /** Whether a setting is known to be one of these words. `undefined` stands for its absence. */
  isSurely(name: string, ...words: (string | undefined)[]): boolean {
    return words.includes(this.limit(name)?.toLowerCase());
  }

  flag(name: string): boolean | undefined {
    const value = this.value(name);
    return value === undefined ? undefined : value.toLowerCase() === 'true';
  }

  /** Whether `append` is surely off. Emptying a file is never done on a guess. */
  get emptiesAtStart(): boolean {
    if (this.isSurely('append', UNKNOWN))
      this.note('append depends on the environment, and is taken to be true.');
    return this.isSurely('append', 'false');
  }

  /** Names each setting that has not been read, other than the `harmless` ones. */
  noteTheRest(...harmless: string[]): void {
    const known = new Set([...this.#asked, 'class', ...harmless.map((name) => name.toLowerCase())]);
    const inChildren = this.element.children.filter(isSetting).map((child) => child.name);
    for (const name of [...Object.keys(this.element.attributes), ...inChildren])
      if (!known.has(name.toLowerCase())) this.note(`${name} of <${this.element.name}> is not carried over.`);
  }
}

/** A size as the Java libraries read it: commas are dropped, and `MiB` is unknown. */
export function javaSize(text: string): string | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*([KMGT]?)(?:Bs?)?$/i.exec(text.replaceAll(',', '')) ?? [];
  return amount && `${amount}${unit.toUpperCase()}B`;
}

/** A `sizeTrigger`. All three libraries roll at 10 MB if they have no size that they can read. */
export function sizeTriggerOf(section: Section, name: string): string {
  const written = section.value(name) ?? '10MB';
  const size = javaSize(written);
  if (!size) section.note(`the size "${written}" cannot be read, so it rolls at 10 MB.`);
  return Number.parseFloat(size ?? '1') === 0 ? '1B' : (size ?? '10MB');
}

/** The file being written. A `fileName` of ours cannot hold a date. */
export function fileNameOf(appender: Section, setting: string): string | undefined {
  const fileName = appender.path(setting);
  if (!fileName?.includes('%d{')) return fileName?.replaceAll('%', '%%');
  appender.note(
    `its ${setting} had a date in it, so records now go straight to the name that filePattern gives.`,
  );
  return undefined;
}
