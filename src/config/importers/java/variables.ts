// The `${...}` of Java's logging libraries. What the file defines is filled in, and what only the running
// program knows becomes a reference to the environment.
import { withFallbacks } from '../placeholders.ts';

const MOST_LOOKUPS = 1000;
/** System properties with the same value wherever Skidway runs. */
const CONSTANTS = new Map(Object.entries({ 'file.separator': '/', 'path.separator': ':' }));
/** System properties that the environment has under another name. */
const ENVIRONMENT_NAMES = new Map(
  Object.entries({
    'user.home': 'HOME',
    'user.name': 'USER',
    'user.dir': 'PWD',
    'java.io.tmpdir': 'TMPDIR',
    hostName: 'HOSTNAME',
  }),
);
/** Every shell has these, with another meaning than a `${sys:path}` or a `${ctx:user}`. */
const SHELL_VARIABLES = /^(?:HOME|HOSTNAME|LANG|LOGNAME|MAIL|PATH|PWD|SHELL|TERM|USER)$/;

/**
 * Where each library looks for `${name}`:
 * - `log4j2`: in the file. A prefix such as `sys:` or `env:` looks elsewhere first.
 * - `logback`: in the file, then in the system properties and the environment.
 * - `log4j1`: in the system properties, then in the file.
 */
export type Dialect = 'log4j2' | 'logback' | 'log4j1';

function environmentNameOf(key: string): string {
  const name = key.replaceAll(/\W/g, '_').toUpperCase();
  return ENVIRONMENT_NAMES.get(key) ?? (SHELL_VARIABLES.test(name) ? `APP_${name}` : name);
}

/** The offset of the brace that closes the one before `from`. */
function closeOf(text: string, from: number): number {
  for (let [at, depth] = [from, 1]; at < text.length; at++) {
    if (text[at] === '{') depth++;
    else if (text[at] === '}' && --depth === 0) return at;
  }
  throw new Error(`a \${ in "${text}" is not closed`);
}

export class Variables {
  /** Each environment variable that a result reads, with the lookup that it stands for. */
  readonly references = new Map<string, string>();
  /** The lookups that have been replaced by their defaults for good. */
  readonly pinned = new Set<string>();
  /** True if a file that could not be read may define more. */
  isIncomplete = false;
  readonly #dialect: Dialect;
  readonly #values = new Map<string, string>();
  /** Names that a profile or a condition may set. */
  readonly #conditional = new Set<string>();
  #count = 0;
  /** How many references have had no default but their own name. */
  #madeUpDefaults = 0;
  #keepsDates = true;

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
  }

  /** A conditional value, such as one in a `<springProfile>`, is only a default, and yields to a certain one. */
  define(name: string, value: string, isConditional = false): void {
    const isKnown = this.#values.has(name) && !this.#conditional.has(name);
    if (isConditional && isKnown && this.#values.get(name) === value) return;
    if (isConditional) this.#conditional.add(name);
    if (!isConditional || !isKnown) this.#values.set(name, value);
  }

  /** A date lookup becomes a `%d`, or plain text without `keepsDates`. */
  resolve(text: string, keepsDates = true): string {
    [this.#count, this.#keepsDates] = [0, keepsDates];
    return this.#expand(text, []);
  }

  /** The values of the variables that `text` names, and of those that they name in turn. */
  definitionsBehind(text: string): string[] {
    const texts = new Set([text]);
    for (const each of texts)
      for (const [, name] of each.matchAll(/\$\{([\w.-]+)/g)) texts.add(this.#values.get(name!) ?? text);
    return [...texts].slice(1);
  }

  /** Log4j looks `$${...}` up later, at each roll, which gives the same result. */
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
    if (kind === 'log4j' && this.#values.has(head)) return this.#values.get(head)!;

    const key = withFallbacks(this.#expand(writtenKey, within)).trim();
    if (kind !== 'env' && CONSTANTS.has(key)) return CONSTANTS.get(key)!;
    // Where a lookup finds nothing, Log4j tries the property of that name, and then the default.
    const defined = within.includes(key) ? undefined : this.#values.get(key);
    const otherwise = defined ?? fallback;
    const madeUpBefore = this.#madeUpDefaults;
    const value = otherwise && this.#expand(otherwise, defined === undefined ? within : [...within, key]);
    if (kind === undefined && value !== undefined && this.#isCertain(key, defined)) return value;
    if (kind === undefined && this.#dialect === 'log4j2' && within.includes(key))
      throw new Error(`the property ${key} refers to itself`);

    // Rolling and retention are worked out from the dates and the index, so the environment must not change those.
    // In Log4j 1 any property can be overridden, and no limit would be left if that made numbers unknown.
    const isNumber = this.#dialect === 'log4j1' && /^\d+\s*(?:[KMG]B)?$/i.test(value ?? '');
    // References cannot nest, and a default such as `${user.home}/logs` is of no use without its own.
    const needsInner = this.#madeUpDefaults > madeUpBefore;
    if (value !== undefined && (isNumber || needsInner || /[%{}]/.test(withFallbacks(value)))) {
      this.pinned.add(`\${${head}}`);
      return value;
    }

    if (value === undefined) this.#madeUpDefaults++;
    const plainKey = key.replaceAll(/[^\w.-]/g, '_');
    const isEnvironment = kind === 'env' || (this.#dialect === 'logback' && /^[A-Z][A-Z\d_]*$/.test(key));
    const variable = isEnvironment ? plainKey : environmentNameOf(key);
    if (kind !== 'env' || value === undefined) this.references.set(variable, `\${${head}}`);
    if (value?.includes('${')) this.references.set(variable, `\${${lookup}}`);
    return `\${env:${variable}:-${value === undefined ? plainKey : withFallbacks(value)}}`;
  }

  /** Whether a name with no prefix has this value however the program is started. */
  #isCertain(key: string, defined: string | undefined): boolean {
    if (this.#dialect === 'log4j1' || this.#conditional.has(key)) return false;
    return defined !== undefined || (this.#dialect === 'log4j2' && !this.isIncomplete);
  }
}
