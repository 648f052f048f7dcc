import { posix } from 'node:path';
import type { Stats } from 'ssh2';
import { inParallel } from '../../platform/async.ts';
import { codeOf } from '../../platform/errors.ts';
import type { AccountOf } from '../../remote/accounts/accounts.ts';
import { startSession } from '../../remote/hosts/sftp/index.ts';
import { Session } from '../../remote/hosts/sftp/session.ts';
import type { Destination } from './destination.ts';
import { fileDestination } from './file-destination.ts';

/** Every server takes requests of this size. Many are under way at once, so that the round trips overlap. */
const REQUEST_BYTES = 32 * 1024;

const offsetsIn = (length: number): number[] =>
  Array.from({ length: Math.ceil(length / REQUEST_BYTES) }, (_, index) => index * REQUEST_BYTES);

function unlessCode(code: string): (error: unknown) => undefined {
  return (error) => {
    if (codeOf(error) !== code) throw error;
    return undefined;
  };
}

async function makeFolders(session: Session, folder: string): Promise<void> {
  const exists = (): Promise<unknown> =>
    session.ask((sftp, done) => sftp.stat(folder, done)).catch(unlessCode('ENOENT'));
  if (await exists()) return;
  await makeFolders(session, posix.dirname(folder));
  await session
    .ask((sftp, done) => sftp.mkdir(folder, done))
    .catch(async (error: unknown) => {
      if (!(await exists())) throw error;
    });
}

async function readFrom(session: Session, handle: Buffer, position: number, length: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafeSlow(length);
  await inParallel(offsetsIn(length), 32, async (start) => {
    for (let at = start, end = Math.min(start + REQUEST_BYTES, length); at < end;) {
      const count = await session.ask<number>((sftp, done) =>
        sftp.read(handle, bytes, at, end - at, position + at, done),
      );
      if (count === 0) throw new Error('the file shrank while it was read');
      at += count;
    }
  });
  return bytes;
}

export function sftpDestination(account: AccountOf<'sftp'>, baseDir: string): Destination {
  let current: { session: Session; started: Promise<void> } | undefined;
  const connected = async (): Promise<Session> => {
    if (!current || current.session.lost.aborted) current = startSession(account, baseDir);
    const { session, started } = current;
    await started;
    return session;
  };
  return fileDestination({
    async write(path, pieces, mode) {
      const session = await connected();
      await makeFolders(session, posix.dirname(path));
      const handle = await session.ask<Buffer>((sftp, done) => sftp.open(path, 'w', { mode }, done));
      try {
        let length = 0;
        for await (const piece of pieces) {
          await inParallel(offsetsIn(piece.length), 32, (at) =>
            session.ask((sftp, done) =>
              sftp.write(handle, piece, at, Math.min(REQUEST_BYTES, piece.length - at), length + at, done),
            ),
          );
          length += piece.length;
        }
        await session.ask((sftp, done) => {
          try {
            sftp.ext_openssh_fsync(handle, done);
          } catch {
            // Only OpenSSH can be asked to sync.
            done();
          }
        });
      } finally {
        await session.ask((sftp, done) => sftp.close(handle, done));
      }
    },
    rename: async (from, to) => (await connected()).ask((sftp, done) => sftp.rename(from, to, done)),
    remove: async (path) =>
      (await connected()).ask<void>((sftp, done) => sftp.unlink(path, done)).catch(unlessCode('ENOENT')),
    async open(path) {
      const session = await connected();
      const handle = await session
        .ask<Buffer>((sftp, done) => sftp.open(path, 'r', done))
        .catch(unlessCode('ENOENT'));
      if (!handle) return undefined;
      const { size } = await session.ask<Stats>((sftp, done) => sftp.fstat(handle, done));
      return {
        size,
        read: (position, length) =>
          readFrom(session, handle, position, Math.max(Math.min(length, size - position), 0)),
        close: () => session.ask((sftp, done) => sftp.close(handle, done)),
      };
    },
    close: async () => current?.session.fail(new Error('it was closed')),
  });
}
