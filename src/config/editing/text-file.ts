// The configuration file's bytes. What is written has the old one's encoding, line ends, mode, owner and links.
import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { access, open, readFile, realpath, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { syncPath, systemDisk } from '../../storage/disk.ts';
import { readText } from '../../platform/read-text.ts';

/** The file is not what the caller last saw. */
export class Conflict extends Error {
  override readonly name = 'Conflict';
}

/** With every line ending in LF. */
export async function textOf(file: string): Promise<string> {
  // A pipe could be read only once, and waiting for it would block the thread.
  if (!(await stat(file)).isFile()) throw new Error('it is not a plain file');
  return readText(file).replaceAll(/\r\n?/g, '\n');
}

function encodedLike(old: Buffer, oldText: string, text: string): Buffer {
  const ended = text.replaceAll('\n', /\r\n?|\n/.exec(oldText)?.[0] ?? '\n');
  const mark = old.toString('hex', 0, 2);
  if (mark === 'fffe') return Buffer.from(`\uFEFF${ended}`, 'utf16le');
  if (mark === 'feff') return Buffer.from(`\uFEFF${ended}`, 'utf16le').swap16();
  return Buffer.from(mark === 'efbb' ? `\uFEFF${ended}` : ended);
}

/** Replaces `before` with `after`, all at once. */
export async function replaceText(file: string, before: string, after: string): Promise<void> {
  if (before.includes('\uFFFD')) throw new Error('it is not valid UTF-8: save it as UTF-8 first');
  const path = await realpath(file);
  await access(path, constants.W_OK);
  const { mode, uid, gid } = await stat(path);
  const temporary = join(dirname(path), `.${basename(path).slice(0, 100)}.${randomUUID()}.tmp`);
  const handle = await open(temporary, 'wx', 0o600);
  try {
    await handle.writeFile(encodedLike(await readFile(path), readText(path), after));
    // Only root can give a file away. Anyone else who may write it keeps at least its group, and so its readers.
    await handle.chown(uid, gid).catch(() => handle.chown(-1, gid));
    await handle.chmod(mode);
    await handle.sync();
    if ((await textOf(path)) !== before) throw new Conflict(`${file} has changed meanwhile.`);
    await rename(temporary, path);
    await syncPath(systemDisk, dirname(path));
  } finally {
    await handle.close();
    await rm(temporary, { force: true });
  }
}
