// The agent's token and certificate: plain files, made at the first start unless they were put there.
import { createPrivateKey, randomBytes, X509Certificate } from 'node:crypto';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import { isTaken, makeFolder, replaceFile, systemDisk } from '../../storage/disk.ts';
import { UsageError } from '../../platform/errors.ts';
import { readText } from '../../platform/read-text.ts';

const LEAST_TOKEN_LENGTH = 16;
const YEAR_MS = 365 * 86_400_000;

export interface CredentialFiles {
  readonly stateDir: string;
  /** The user's own, in place of those in the state folder. */
  readonly cert?: string;
  readonly key?: string;
}

export interface Credentials {
  readonly token: string;
  readonly cert: string;
  readonly key: string;
  readonly paths: Readonly<Record<'token' | 'cert' | 'key', string>>;
}

export async function loadCredentials(files: CredentialFiles): Promise<Credentials> {
  const stateDir = resolve(files.stateDir);
  const paths = {
    token: join(stateDir, 'token'),
    cert: resolve(files.cert ?? join(stateDir, 'cert.pem')),
    key: resolve(files.key ?? join(stateDir, 'key.pem')),
  };
  makeFolder(systemDisk, stateDir, 0o700);
  if (!isTaken(paths.token)) save(paths.token, `${randomBytes(32).toString('hex')}\n`);
  if (files.cert === undefined && !isTaken(paths.cert)) {
    const made = await makeCertificate();
    // The certificate comes last, so a start that is cut short begins again.
    save(paths.key, made.private);
    save(paths.cert, `${made.cert.trim()}\n`);
  }
  const credentials = { token: load(paths.token), cert: load(paths.cert), key: load(paths.key), paths };
  check(credentials);
  return credentials;
}

function save(path: string, text: string): void {
  replaceFile(systemDisk, path, Buffer.from(text));
}

function load(path: string): string {
  try {
    return readText(path).trim();
  } catch (cause) {
    throw new UsageError(`Cannot read ${path}`, { cause });
  }
}

function check({ token, cert, key, paths }: Credentials): void {
  if (token.length < LEAST_TOKEN_LENGTH || !/^[!-~]+$/.test(token)) {
    throw new UsageError(
      `${paths.token} must hold one word of at least ${LEAST_TOKEN_LENGTH} ASCII characters: delete it to have one made`,
    );
  }
  let validTo: string;
  try {
    ({ validTo } = new X509Certificate(cert));
    if (!new X509Certificate(cert).checkPrivateKey(createPrivateKey(key)))
      throw new Error('they do not belong together');
    createSecureContext({ cert, key });
  } catch (cause) {
    throw new UsageError(
      `Cannot use ${paths.cert} and ${paths.key} as a PEM certificate and its unencrypted key`,
      { cause },
    );
  }
  if (Date.parse(validTo) < Date.now())
    throw new UsageError(`${paths.cert} expired on ${validTo}: replace it`);
}

/** Hubs trust this very certificate, so neither its names nor its dates need to protect anything. */
async function makeCertificate(): Promise<{ cert: string; private: string }> {
  const { generate } = await import('selfsigned');
  // OpenSSL finds a trusted certificate by its subject, so those that share a `ca` file must differ in it.
  return generate([{ name: 'commonName', value: `Skidway agent ${randomBytes(8).toString('hex')}` }], {
    keyType: 'ec',
    algorithm: 'sha256',
    notBeforeDate: new Date(Date.now() - YEAR_MS),
    notAfterDate: new Date(Date.now() + 100 * YEAR_MS),
    extensions: [
      { name: 'basicConstraints', cA: false, critical: true },
      { name: 'extKeyUsage', serverAuth: true },
      {
        name: 'subjectAltName',
        altNames: [
          { type: 2, value: hostname() },
          { type: 2, value: 'localhost' },
          { type: 7, ip: '127.0.0.1' },
        ],
      },
    ],
  });
}
