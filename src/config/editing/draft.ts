// What the configuration file would be after an edit. It takes and gives plain data, so that a thread can do it.
import { dirname, resolve } from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { UsageError } from '../../platform/errors.ts';
import { formatPath } from '../../platform/problems.ts';
import { parseConfig } from '../load.ts';
import type { Config } from '../schema.ts';
import type { PlacedProblem } from '../yaml-file.ts';
import { type Change, withChanges } from './changes.ts';
import { rewrite } from './rewrite.ts';
import { referencesOf, scrubberOf, secretFilesIn, StandIns } from './secrets.ts';
import type { Written } from './written.ts';

/** A saved file with no problems. */
export interface Sound {
  readonly path: string;
  readonly text: string;
  readonly written: Written;
  readonly config: Config;
  /** With stand-ins for `secrets`. Nothing else here may leave the process. */
  readonly shown: { readonly text: string; readonly data: Written };
  readonly secrets: readonly unknown[];
}

/** `before`, `text` and `config` hold secrets. */
export interface Draft {
  readonly before: string;
  readonly text: string;
  /** Only if there are no problems. */
  readonly config: Config | undefined;
  readonly problems: readonly PlacedProblem[];
  readonly diff: string;
  /** Options that would show a reference's value which the saved file does not show. Nothing may be tried with them. */
  readonly revealing: readonly string[];
  /** This file, and those that hold its keys and secrets. */
  readonly secretFiles: readonly string[];
}

function diffOf(path: string, before: string, after: string): string {
  if (before === after) return '';
  return createTwoFilesPatch(path, path, before, after, undefined, undefined, {
    context: 3,
    headerOptions: FILE_HEADERS_ONLY,
  });
}

/** A secret's own reference is never allowed in another option, not even once it is saved. */
function revealingIn(saved: Written, edited: Written): string[] {
  const [known, wanted] = [referencesOf(saved), referencesOf(edited)];
  const isShown = (name: string): boolean => known.some((each) => each.name === name && !each.isSecret);
  const fresh = wanted.filter(({ name, isSecret }) => !isSecret && !isShown(name));
  const leak = fresh.find(({ name }) =>
    [...known, ...wanted].some((each) => each.isSecret && each.name === name),
  );
  if (leak)
    throw new UsageError(`${formatPath(leak.path)}: ${leak.name} is a secret, and this option is not`);
  return fresh.map(({ path }) => formatPath(path));
}

export async function draftOf(saved: Sound, changes: readonly Change[]): Promise<Draft> {
  const { path, shown, written } = saved;
  const baseDir = dirname(path);
  const standIns = new StandIns(saved.secrets);
  const data = structuredClone(withChanges(shown.data, changes));
  standIns.restore(data, shown.data);
  const text = rewrite(saved.text, data);
  const { config, problems } = await parseConfig(text, baseDir);
  const scrub = scrubberOf(data);
  return {
    before: saved.text,
    text,
    config,
    problems: problems.map((problem) => ({ ...problem, message: scrub(problem.message) })),
    diff: diffOf(path, shown.text, standIns.hide(text, data, baseDir)),
    revealing: revealingIn(written, data),
    secretFiles: [
      path,
      ...[written, data, saved.config, config].flatMap(secretFilesIn).map((each) => resolve(baseDir, each)),
    ],
  };
}
