// `npm test`, `npm run bench` and `npm run soak`. A first argument that names a folder chooses what runs.
import { globSync } from 'node:fs';
import { basename, dirname } from 'node:path';

interface Command {
  /** Matches one file in each folder that can be named. */
  readonly named: string;
  readonly unnamed: readonly string[];
  readonly argumentsFor: (file: string) => string[];
}

const VITEST = ['node_modules/vitest/vitest.mjs', 'run'];

const COMMANDS: Record<string, Command> = {
  test: {
    named: 'test/*/vitest.config.ts',
    unnamed: VITEST,
    argumentsFor: (file) => [...VITEST, '--config', file],
  },
  bench: { named: 'bench/*/run.{js,ts}', unnamed: ['bench/run.js'], argumentsFor: (file) => [file] },
  soak: { named: 'bench/*/soak.{js,ts}', unnamed: ['bench/soak/run.js'], argumentsFor: (file) => [file] },
};

const [command, ...words] = process.argv.slice(2);
const { named, unnamed, argumentsFor } = COMMANDS[command!]!;
const files = new Map(
  globSync(named, { exclude: ['bench/soak/*'] }).map((file) => [basename(dirname(file)), file]),
);
if (words[0] === '--list') {
  console.log([...files.keys()].sort().join('\n'));
} else {
  const file = files.get(words[0] ?? '');
  const args = file ? [...argumentsFor(file), ...words.slice(1)] : [...unnamed, ...words];
  process.execve!(process.execPath, [process.execPath, ...args]);
}
