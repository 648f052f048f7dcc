import { resolve } from 'node:path';
import { stringify } from 'yaml';
import type { Imported } from '../config/importers/imported.ts';
import { importConfiguration } from '../config/importers/index.ts';
import { UsageError } from '../platform/errors.ts';

interface Flags {
  readonly profile?: readonly string[];
}

function imported(file: string, { profile }: Flags): Imported {
  const profiles = profile?.flatMap((list) => list.split(',')).map((name) => name.trim());
  try {
    return importConfiguration(resolve(file), { profiles });
  } catch (cause) {
    throw new UsageError(`Cannot import ${file}`, { cause });
  }
}

/** Prints the YAML that does what another program's configuration did. */
export async function importFile(file: string, flags: Flags): Promise<number> {
  const { config, notes } = imported(file, flags);
  const comments = notes.flatMap((note) => note.split(/[\r\n]+/)).map((line) => `# ${line}\n`);
  process.stdout.write(comments.join('') + stringify(config, { lineWidth: 0, aliasDuplicateObjects: false }));
  if (!process.stdout.isTTY) for (const note of notes) console.error(note);
  return 0;
}
