// Log4j's `${...}`. Properties are filled in, and what only the running program knows is left to the environment.
import { dirname } from 'node:path';
import type { XmlElement } from '../../../platform/xml.ts';
import { attributeOf, isNamed } from '../elements.ts';

const MOST_LOOKUPS = 1000;
const REFERENCE = /\$\{env:([^{}:]+):-([^{}]*)\}/g;
const VARIABLES = new Map(
  Object.entries({
    'user.home': 'HOME',
    'user.name': 'USER',
    'user.dir': 'PWD',
    'java.io.tmpdir': 'TMPDIR',
    hostName: 'HOSTNAME',
  }),
);
/** Every shell has these, for something else than a `${sys:path}` or a `${ctx:user}` means. */
const SHELL_VARIABLES = new Set([
  'HOME',
  'HOSTNAME',
  'LANG',
  'LOGNAME',
  'MAIL',
  'PATH',
  'PWD',
  'SHELL',
  'TERM',
  'USER',
]);

function variableFor(key: string): string {
  const name = key.replaceAll(/\W/g, '_').toUpperCase();
  return VARIABLES.get(key) ?? (SHELL_VARIABLES.has(name) ? `APP_${name}` : name);
}

export const withFallbacks = (text: string): string => text.replaceAll(REFERENCE, '$2');

/** Text in which two references are alike only if they read the same variable with the same default. */
export const withPlaceholders = (text: string): string =>
  text.replaceAll(REFERENCE, (reference) => `ENV${Buffer.from(reference).toString('hex')}`);

/** Where the brace that is open before `from` closes. */
function closeOf(text: string, from: number): number {
  for (let [at, depth] = [from, 1]; at < text.length; at++) {
    if (text[at] === '{') depth++;
    else if (text[at] === '}' && --depth === 0) return at;
  }
  throw new Error(`a \${ in "${text}" is not closed`);
}

export class Lookups {
  /** Each variable that a result reads, with the lookup that it stands for. */
  readonly variables = new Map<string, string>();
  /** The lookups that have been replaced by their defaults for good. */
  readonly pinned = new Set<string>();
  readonly #properties = new Map<string, string>();
  /** Properties that an arbiter, such as a `<SpringProfile>`, may set. */
  readonly #conditional = new Set<string>();
  readonly #folder: string;
  #hasIncludes = false;
  #count = 0;
  #keepsDates = true;

  constructor(root: XmlElement, file: string) {
    this.#folder = dirname(file);
    this.#gather(root, true);
  }

  /** A date lookup becomes a `%d`, or without `keepsDates` plain text. */
  resolve(text: string, keepsDates = true): string {
    [this.#count, this.#keepsDates] = [0, keepsDates];
    return this.#expand(text, []);
  }

  #gather(parent: XmlElement, isCertain: boolean): void {
    for (const child of parent.children) {
      const name = attributeOf(child, 'name') ?? '';
      if (isNamed(child, 'include')) this.#hasIncludes = true;
      else if (isNamed(child, 'Appenders', 'Loggers')) continue;
      else if (!isNamed(child, 'Property')) this.#gather(child, isCertain && isNamed(child, 'Properties'));
      else if (!isCertain) this.#conditional.add(name);
      else this.#properties.set(name, child.text.trim() || (attributeOf(child, 'value') ?? ''));
    }
  }

  /** `$${...}` is only looked up later, at each roll, so it gives the same. */
  #expand(text: string, within: readonly string[]): string {
    let [done, rest] = ['', text];
    for (let start; (start = /\$?\$\{/.exec(rest));) {
      const from = start.index + start[0].length;
      const to = closeOf(rest, from);
      done += rest.slice(0, start.index) + this.#lookUp(rest.slice(from, to), within);
      rest = rest.slice(to + 1);
    }
    return done + rest;
  }

  #lookUp(lookup: string, within: readonly string[]): string {
    if (++this.#count > MOST_LOOKUPS) throw new Error(`a setting needs more than ${MOST_LOOKUPS} lookups`);
    const [head = '', fallback] = lookup.split(/:-(.*)/s);
    const [, prefix, writtenKey = head] = /^(\w+):(.*)$/s.exec(head) ?? [];
    const kind = prefix?.toLowerCase();
    if (kind === 'date') return this.#keepsDates ? `%d{${this.#expand(writtenKey, within)}}` : '_';
    if (head === 'log4j:configParentLocation') return this.#folder;

    const key = withFallbacks(this.#expand(writtenKey, within));
    // Where a lookup finds nothing, Log4j tries the property of that name, and then the default.
    const property = within.includes(key) ? undefined : this.#properties.get(key);
    const otherwise = property ?? fallback;
    const value = otherwise && this.#expand(otherwise, property === undefined ? within : [...within, key]);
    const mayBeSetElsewhere = this.#conditional.has(key) || (this.#hasIncludes && property === undefined);
    if (kind === undefined && value !== undefined && !mayBeSetElsewhere) return value;
    if (kind === undefined && within.includes(key)) throw new Error(`the property ${key} refers to itself`);

    // Rolling and retention are worked out from the dates and the index, so the environment must not change those.
    if (value !== undefined && /[%{}]/.test(withFallbacks(value))) {
      this.pinned.add(`\${${head}}`);
      return withFallbacks(value);
    }

    const plainKey = key.replaceAll(/[^\w.-]/g, '_');
    const variable = kind === 'env' ? plainKey : variableFor(key);
    if (kind !== 'env' || value === undefined) this.variables.set(variable, `\${${head}}`);
    if (value?.includes('${')) this.variables.set(variable, `\${${lookup}}`);
    return `\${env:${variable}:-${value === undefined ? plainKey : withFallbacks(value)}}`;
  }
}
