// Which written values are secret, and the stand-ins that take their place in whatever leaves the process.
import { UsageError } from '../../platform/errors.ts';
import { formatPath } from '../../platform/problems.ts';
import { markedOptions } from '../marked-options.ts';
import { referencesIn } from '../references.ts';
import { configSchema } from '../schema.ts';
import { YamlFile } from '../yaml-file.ts';
import { leavesOf, type Path, valueAt, type Written } from './written.ts';

/** Maps whose keys are the user's own, so that no schema can mark their secrets. */
const FREE_MAPS = new Set<unknown>(['options', 'env', 'params']);
const SECRET_NAME = String.raw`pass(?:word|wd|phrase)?|secret|token|seed|credentials?|(?:api|access|secret|private)[-_.]?key|authorization`;
const SECRET_KEY = new RegExp(`(?:${SECRET_NAME})$`, 'i');
const SECRET_IN_COMMENT = new RegExp(
  String.raw`((?:^|\s)#.*?(?:${SECRET_NAME})["']?:[ \t]+)(?!\$\{[^:]*:[^:]*\}$).+`,
  'gim',
);
const KEY_FILES = new Set<unknown>(['key', 'privateKey', 'credentials']);
const STAND_IN = /^\(secret \d+\)$/;
/** Shorter text is also part of ordinary words, where blanking it would both garble them and give it away. */
const SHORTEST_SOUGHT = 6;
const BLANK = '(secret)';

/** `data` may be parsed, or as it was written. */
function secretPaths(data: unknown): Path[] {
  const marked = [...markedOptions('writeOnly', configSchema, data)].flatMap(({ path, value }) =>
    [...leavesOf(value, path as Path)].map(([leaf]) => leaf),
  );
  const named = [...leavesOf(data)]
    .map(([path]) => path)
    .filter(
      (path) => SECRET_KEY.test(String(path.at(-1))) && path.slice(2).some((key) => FREE_MAPS.has(key)),
    );
  return [...marked, ...named].filter((path) => (valueAt(data, path) ?? '') !== '');
}

function secrecyIn(data: unknown): (path: Path) => boolean {
  const paths = new Set(secretPaths(data).map((path) => JSON.stringify(path)));
  return (path) => paths.has(JSON.stringify(path));
}

/** A reference only says where a secret is, unless it has a default or stands among other text. */
function isBareReference(value: unknown): boolean {
  return typeof value === 'string' && referencesIn(value)[0] === value && !/:-[^}]/.test(value);
}

/** Takes the secrets of a configuration out of any text. */
export function scrubberOf(config: unknown, ...more: string[]): (text: string) => string {
  const secrets = [...secretPaths(config).map((path) => String(valueAt(config, path))), ...more]
    .filter((secret) => secret.length >= SHORTEST_SOUGHT)
    .sort((a, b) => b.length - a.length);
  return (text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, BLANK), text);
}

/** For those who cannot edit: also without what could hold a secret unrecognised, such as a command's arguments. */
export function withoutFreeText(data: Written): Written {
  const copy = structuredClone(data);
  for (const [path] of leavesOf(data)) {
    if (path.slice(2).some((key) => key === 'command' || FREE_MAPS.has(key)))
      Reflect.set(valueAt(copy, path.slice(0, -1)) as object, path.at(-1)!, '…');
  }
  return copy;
}

/** Stand-ins are numbered, so one that comes back finds its secret even if its component was renamed or copied. */
export class StandIns {
  readonly #secrets = new Map<string, unknown>();
  readonly #standIns = new Map<unknown, string>();

  /** Given the `secrets` of another, it numbers them alike. */
  constructor(secrets: readonly unknown[] = []) {
    for (const secret of secrets) this.#standInFor(secret);
  }

  get secrets(): unknown[] {
    return [...this.#secrets.values()];
  }

  /** `data` is what `text` holds. A secret is hidden where it is written, which for an alias is at its anchor. */
  hide(text: string, data: Written, baseDir: string): string {
    const file = new YamlFile(text, baseDir);
    const places = secretPaths(data)
      .map((path) => ({ secret: valueAt(data, path), range: file.rangeOf(path)! }))
      .filter(({ secret }) => !isBareReference(secret))
      .sort((a, b) => a.range[0] - b.range[0]);
    let [hidden, at] = ['', 0];
    for (const { secret, range } of places) {
      if (range[0] < at) continue;
      hidden += text.slice(at, range[0]) + this.#standInFor(secret);
      at = range[0] + text.slice(range[0], range[1]).trimEnd().length;
    }
    return (hidden + text.slice(at)).replaceAll(SECRET_IN_COMMENT, `$1${BLANK}`);
  }

  /** Puts secrets back into `edited`, in place. `shown` is what was edited. */
  restore(edited: Written, shown: Written): void {
    const [isSecret, wasSecret] = [secrecyIn(edited), secrecyIn(shown)];
    for (const [path, value] of leavesOf(edited)) {
      if (typeof value !== 'string' || !STAND_IN.test(value)) continue;
      // An alias can repeat a secret in another option.
      const isUntouched = valueAt(shown, path) === value && !wasSecret(path);
      if (!this.#secrets.has(value) || !(isSecret(path) || isUntouched))
        throw new UsageError(
          `${formatPath(path)}: "${value}" can only keep a saved secret, in a secret option`,
        );
      Reflect.set(valueAt(edited, path.slice(0, -1)) as object, path.at(-1)!, this.#secrets.get(value));
    }
  }

  #standInFor(secret: unknown): string {
    const standIn = this.#standIns.get(secret) ?? `(secret ${this.#standIns.size + 1})`;
    this.#standIns.set(secret, standIn);
    this.#secrets.set(standIn, secret);
    return standIn;
  }
}

/** Each reference in `data`, by whether it fills a secret option. Spacing and defaults are left out of its name. */
export function referencesOf(data: unknown): { path: Path; name: string; isSecret: boolean }[] {
  const isSecret = secrecyIn(data);
  return [...leavesOf(data)].flatMap(([path, value]) =>
    referencesIn(typeof value === 'string' ? value : '').map((reference) => ({
      path,
      name: reference
        .replace(/:-.*\}$/s, '}')
        .replaceAll(/\s/g, '')
        .replace(/^[^:]*/, (kind) => kind.toLowerCase()),
      isSecret: isSecret(path),
    })),
  );
}

/** The key files that a configuration names, and the files that its secrets are read from. */
export function secretFilesIn(data: unknown): string[] {
  const isSecret = secrecyIn(data);
  return [...leavesOf(data)].flatMap(([path, value]) => {
    if (typeof value !== 'string') return [];
    if (isSecret(path))
      return referencesIn(value).flatMap((each) => /^\$\{\s*file\s*:(.*)\}$/is.exec(each)?.[1]?.trim() ?? []);
    return KEY_FILES.has(path.at(-1)) && ['accounts', 'console'].includes(String(path[0])) ? value : [];
  });
}
