// OpenSSH's known_hosts: plain and hashed names, wildcards and negations, `[host]:port`, and revoked keys.
import { createHash, createHmac } from 'node:crypto';
import type { ServerHostKeyAlgorithm } from 'ssh2';
import { readText } from '../../../platform/read-text.ts';
import type { Address } from '../address.ts';

const SSH_PORT = 22;

/** By key type, best first. */
const ALGORITHMS: Record<string, ServerHostKeyAlgorithm[]> = {
  'ssh-ed25519': ['ssh-ed25519'],
  'ecdsa-sha2-nistp256': ['ecdsa-sha2-nistp256'],
  'ecdsa-sha2-nistp384': ['ecdsa-sha2-nistp384'],
  'ecdsa-sha2-nistp521': ['ecdsa-sha2-nistp521'],
  'ssh-rsa': ['rsa-sha2-512', 'rsa-sha2-256'],
};

interface Line {
  readonly marker: string | undefined;
  readonly hosts: string;
  readonly type: string;
  readonly key: Buffer;
}

export interface HostKeys {
  /** Only those that we hold a key for, or the server might show one that cannot be checked. */
  readonly algorithms: ServerHostKeyAlgorithm[];
  problemWith(key: Buffer): string | undefined;
}

function linesOf(path: string): Line[] {
  let text: string;
  try {
    text = readText(path);
  } catch (cause) {
    throw new Error(`cannot read ${path}, which must hold the server's key`, { cause });
  }
  return [...text.matchAll(/^[ \t]*(?:(@\S+)[ \t]+)?([^#@\s]\S*)[ \t]+(\S+)[ \t]+(\S+)/gm)].map(
    ([, marker, hosts, type, key]) => ({
      marker,
      hosts: hosts!,
      type: type!,
      key: Buffer.from(key!, 'base64'),
    }),
  );
}

function isAbout({ hosts }: Line, name: string): boolean {
  if (hosts.startsWith('|1|')) {
    const [salt = '', hash] = hosts.slice(3).split('|');
    return createHmac('sha1', Buffer.from(salt, 'base64')).update(name).digest('base64') === hash;
  }
  const matching = hosts.split(',').filter((pattern) => {
    const source = pattern
      .replace(/^!/, '')
      .replaceAll(/[^\w*?]/g, '\\$&')
      .replaceAll('*', '.*')
      .replaceAll('?', '.');
    return new RegExp(`^${source}$`, 'i').test(name);
  });
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'));
}

export function hostKeysOf(path: string, { host, port }: Address): HostKeys {
  const lines = linesOf(path);
  const name = port === SSH_PORT ? host : `[${host}]:${port}`;
  const usable = lines.filter(({ marker, type }) => !marker && Object.hasOwn(ALGORITHMS, type));
  // Like ssh, it falls back on the name without the port.
  const known = [name, host]
    .map((each) => usable.filter((line) => isAbout(line, each)))
    .find(({ length }) => length);
  if (!known) {
    const hasAuthority = lines.some((line) => line.marker === '@cert-authority' && isAbout(line, name));
    throw new Error(
      `${path} has no key for ${name}${hasAuthority ? ' (@cert-authority is not supported)' : ''}: ` +
        `add what \`ssh-keyscan -p ${port} ${host}\` prints, once you have checked it`,
    );
  }
  return {
    algorithms: Object.entries(ALGORITHMS).flatMap(([type, names]) =>
      known.some((line) => line.type === type) ? names : [],
    ),
    problemWith(key) {
      const shown = `its host key, SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')},`;
      if (lines.some((line) => line.marker === '@revoked' && line.key.equals(key)))
        return `${shown} is revoked in ${path}`;
      if (known.some((line) => line.key.equals(key))) return undefined;
      return `${shown} is not the one in ${path}: either the key was replaced, or this is another machine`;
    },
  };
}
