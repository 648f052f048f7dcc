// Reads and replaces the configuration file.
import { createHmac, randomBytes } from 'node:crypto';
import { dirname, resolve } from 'node:path';
import { describeError, UsageError } from '../../platform/errors.ts';
import { parseConfig } from '../load.ts';
import type { PlacedProblem } from '../yaml-file.ts';
import type { Change } from './changes.ts';
import type { Sound } from './draft.ts';
import { StandIns } from './secrets.ts';
import { Conflict, replaceText, textOf } from './text-file.ts';
import { documentOf, type Written, writtenIn } from './written.ts';

export interface Edit {
  /** Of the file that the changes were made to. */
  readonly revision: string;
  readonly changes: readonly Change[];
}

export interface Saved {
  readonly text: string;
  readonly revision: string;
  readonly problems: readonly PlacedProblem[];
  /** A file with problems cannot be shown: a secret under a misspelt key would not be known for one. */
  readonly sound?: Sound;
}

const dataIn = (text: string): Written => writtenIn(documentOf(text));

export class ConfigFile {
  readonly path: string;
  readonly #baseDir: string;
  /** A plain hash would let a reader test guesses at the secrets. */
  readonly #revisionKey = randomBytes(32);
  #last: Saved | undefined;

  constructor(path: string) {
    this.path = resolve(path);
    this.#baseDir = dirname(this.path);
  }

  /** `afresh` also reads again the files that it refers to. */
  async read({ afresh = false } = {}): Promise<Saved> {
    const text = await textOf(this.path).catch((cause: unknown) => {
      throw new Error(`Cannot read ${this.path}`, { cause });
    });
    if (this.#last?.text === text && !afresh) return this.#last;
    const revision = createHmac('sha256', this.#revisionKey).update(text).digest('base64url').slice(0, 22);
    const { config, problems } = await parseConfig(text, this.#baseDir);
    if (!config) return { text, revision, problems };
    const standIns = new StandIns();
    const written = dataIn(text);
    const hidden = standIns.hide(text, written, this.#baseDir);
    const shown = { text: hidden, data: dataIn(hidden) };
    const sound = { path: this.path, text, written, config, shown, secrets: standIns.secrets };
    return (this.#last = { text, revision, problems, sound });
  }

  /** What an edit starts from. */
  async at(revision: string): Promise<Sound> {
    const saved = await this.read();
    if (saved.revision !== revision) throw new Conflict(`${this.path} has changed meanwhile.`);
    if (!saved.sound) throw new UsageError(`${this.path} has mistakes. Correct them in an editor first.`);
    return saved.sound;
  }

  async replace(before: string, after: string): Promise<void> {
    try {
      await replaceText(this.path, before, after);
    } catch (error) {
      throw error instanceof Conflict
        ? error
        : new UsageError(`Cannot write ${this.path}: ${describeError(error)}`);
    }
  }
}
