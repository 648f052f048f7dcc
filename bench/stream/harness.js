import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InvalidArgumentError, program } from 'commander';

export function count(text) {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number above 0.');
}

/** The command line that the scripts here share. */
export const command = program.option(
  '--nats-server <path>',
  'the server to run',
  process.env.NATS_SERVER ?? 'nats-server',
);

/** Gives `work` a scratch folder, which is kept if it fails. `close` must end its processes at once. */
export async function inScratchFolder(close, work) {
  const folder = mkdtempSync(join(tmpdir(), 'skidway-stream-'));
  process.on('exit', close);
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));
  try {
    await work(folder);
  } catch (error) {
    console.error(error, `\nThe files of this run are kept in ${folder}.`);
    process.exit(1);
  }
  await close();
  rmSync(folder, { recursive: true, force: true });
}
