import { createPrivateKey } from 'node:crypto';
import { UsageError } from '../../../platform/errors.ts';
import { readPem } from '../pem.ts';
import ssh2 from 'ssh2';

export const NO_CERTIFICATES =
  "Skidway cannot log in with an SSH certificate: add the key itself to the user's authorized_keys, or use the agent";

/** The SSH library does not read PKCS#8, but takes the same key in its older forms. */
function fromPkcs8(pem: string, passphrase: string | undefined): string {
  if (pem.includes('ENCRYPTED') && passphrase === undefined)
    throw new Error('it is encrypted: give passphrase');
  const key = createPrivateKey({ key: pem, passphrase });
  if (key.asymmetricKeyType === 'rsa') return key.export({ type: 'pkcs1', format: 'pem' }).trim();
  if (key.asymmetricKeyType === 'ec') return key.export({ type: 'sec1', format: 'pem' }).trim();
  throw new Error(
    `it is an ${key.asymmetricKeyType} key in PKCS#8, of which only RSA and ECDSA keys can be read: make one in OpenSSH's format with ssh-keygen`,
  );
}

/** The key in a file, in a form that the SSH library takes. */
export function readPrivateKey(path: string, passphrase: string | undefined, baseDir: string): string {
  const pem = readPem(path, baseDir)!;
  if (/^\S+-cert-v0\d@openssh\.com /.test(pem))
    throw new UsageError(`${path} is a certificate. ${NO_CERTIFICATES}`);
  try {
    const usable = /BEGIN (?:ENCRYPTED )?PRIVATE KEY/.test(pem) ? fromPkcs8(pem, passphrase) : pem;
    const key = ssh2.utils.parseKey(usable, passphrase);
    if (key instanceof Error) throw key;
    if (key.isPrivateKey()) return usable;
  } catch (cause) {
    throw new UsageError(`Cannot use the private key ${path}`, { cause });
  }
  throw new UsageError(`${path} is a public key: name the private one, without .pub`);
}
