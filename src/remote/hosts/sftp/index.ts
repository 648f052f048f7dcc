// A host with only an SSH server. Everything that an agent would do there is done here, over the wire.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../../../platform/errors.ts';
import { blockBytesOf, checksumsOf, readFile } from '../../../tailing/files/read.ts';
import { scan } from '../../../tailing/files/scan.ts';
import type {
  Changes,
  Folder,
  ListedFile,
  Piece,
  ReadOptions,
  ReadRequest,
  Transport,
} from '../../../tailing/files/transport.ts';
import type { Tree } from '../../../tailing/files/tree.ts';
import type { AccountOf } from '../../accounts/accounts.ts';
import { formatAddress, parseAddress } from '../address.ts';
import type { Proxies } from '../agent/dial.ts';
import { hostKeysOf } from './known-hosts.ts';
import { readPrivateKey } from './private-key.ts';
import { type Login, Session } from './session.ts';
import { SftpTree } from './sftp-tree.ts';

/** Each file takes several round trips before its first block, so the next few are begun early. */
const AHEAD = { files: 32, bytes: 16 * 1024 ** 2 };

function loginOf(account: AccountOf<'sftp'>, baseDir: string, host = account.host): Login {
  if (host === undefined) throw new UsageError('The sftp account has no host, and none is named beside it');
  const { username, passphrase, password } = account;
  const path = account.privateKey;
  const privateKey = path === undefined ? undefined : readPrivateKey(path, passphrase, baseDir);
  return {
    address: parseAddress(host, account.port),
    credentials: { username, privateKey, passphrase, password },
    hasCertificate: path !== undefined && existsSync(resolve(baseDir, `${path}-cert.pub`)),
    compresses: account.compression === 'always',
    timeoutMs: account.timeout,
  };
}

const labelOf = ({ credentials, address }: Login): string =>
  `sftp://${credentials.username}@${formatAddress(address)}`;

export function startSession(
  account: AccountOf<'sftp'>,
  baseDir: string,
  login = loginOf(account, baseDir),
  proxies?: Proxies,
): { session: Session; started: Promise<void> } {
  const knownHosts = resolve(baseDir, account.knownHosts ?? `${homedir()}/.ssh/known_hosts`);
  const session = new Session(labelOf(login), login);
  const started = session.start(
    () => hostKeysOf(knownHosts, login.address),
    proxies && ((signal) => proxies.tunnelTo(login.address, signal)),
  );
  return { session, started };
}

export function sftpTransport(
  account: AccountOf<'sftp'>,
  baseDir: string,
  host?: string,
  proxies?: Proxies,
): Transport {
  const login = loginOf(account, baseDir, host);
  const address = labelOf(login);
  let current: { session: Session; tree: Promise<Tree> } | undefined;
  let earlierBytes = 0;

  function connected(): Promise<Tree> {
    if (current && !current.session.lost.aborted) return current.tree;
    earlierBytes += current?.session.wireBytes ?? 0;
    const { session, started } = startSession(account, baseDir, login, proxies);
    current = { session, tree: started.then(() => new SftpTree(session)) };
    return current.tree;
  }

  const list: Transport['list'] = (folder, signal) =>
    untilAborted(
      connected().then((tree) => scan(tree, folder, { signal })),
      signal,
    );

  async function* read(
    folder: Folder,
    requests: readonly ReadRequest[],
    options: ReadOptions = {},
  ): AsyncGenerator<Piece> {
    if (requests.length > 0)
      yield* readAhead(await untilAborted(connected(), options.signal), folder, requests, options);
  }

  return {
    address,
    get wireBytes() {
      return earlierBytes + (current?.session.wireBytes ?? 0);
    },
    list,
    read,
    checksums: (folder, requests, algorithm, signal) =>
      checksumsOf(read(folder, requests, { signal }), requests, algorithm),
    watch: (folder, signal) =>
      poll(async () => (await list(folder, signal)).files, account.pollInterval, signal),
    greet: (signal) =>
      untilAborted(
        connected().then(() => `Logged in to ${address}, whose host key is known.`),
        signal,
      ),
    close: () => current?.session.fail(new Error('the connection was closed')),
  };
}

/** A request that is on the wire cannot be taken back, and others share the connection, so it is left to finish. */
function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(signal.reason);
    if (signal.aborted) giveUp();
    signal.addEventListener('abort', giveUp);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp));
  });
}

async function* readAhead(
  tree: Tree,
  folder: Folder,
  requests: readonly ReadRequest[],
  options: ReadOptions,
): AsyncGenerator<Piece> {
  const width = Math.min(AHEAD.files, AHEAD.bytes / blockBytesOf(options));
  const begun: { pieces: AsyncGenerator<Piece>; next: Promise<IteratorResult<Piece>> }[] = [];
  const advance = (pieces: AsyncGenerator<Piece>): Promise<IteratorResult<Piece>> => {
    const next = pieces.next();
    // It is awaited in its turn, unless an earlier failure has ended the call.
    next.catch(() => {});
    return next;
  };
  try {
    for (let index = 0; index < requests.length || begun.length > 0;) {
      for (; index < requests.length && begun.length < width; index++) {
        const pieces = readFile(tree, folder, requests[index]!, index, options);
        begun.push({ pieces, next: advance(pieces) });
      }
      const file = begun[0]!;
      const step = await untilAborted(file.next, options.signal);
      if (step.done) begun.shift();
      else {
        file.next = advance(file.pieces);
        yield step.value;
      }
    }
  } finally {
    for (const { pieces } of begun) void pieces.return(undefined);
  }
}

async function* poll(
  list: () => Promise<ListedFile[]>,
  intervalMs: number,
  signal: AbortSignal,
): AsyncGenerator<Changes> {
  let known: Map<string, ListedFile> | undefined;
  try {
    for (;;) {
      const all = await list();
      const earlier = known;
      known = new Map(all.map((file) => [file.path, file]));
      const files = all.filter(({ path, size, mtimeMs }) => {
        const was = earlier?.get(path);
        return earlier && (was?.size !== size || was.mtimeMs !== mtimeMs);
      });
      const relist = earlier?.size !== known.size || files.some(({ path }) => !earlier.has(path));
      if (relist || files.length > 0) yield { files, relist };
      await sleep(intervalMs, undefined, { signal });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
