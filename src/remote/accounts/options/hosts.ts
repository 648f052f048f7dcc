import * as z from 'zod';
import { checkedBy, choice, duration } from '../../../platform/options.ts';
import { accountBasics, secret } from './parts.ts';

const agentUrl = checkedBy((text) => {
  const url = URL.parse(text);
  if (url?.protocol !== 'https:') throw new Error('write an address such as https://web-1:7421');
  if (url.username || url.password || url.pathname !== '/' || url.search)
    throw new Error('write only https://HOST:PORT');
});

const timeout = duration
  .refine((ms) => ms >= 100 && ms <= 3_600_000, 'write a time between 100ms and 1h')
  .prefault('20s')
  .describe('How long the host may be silent before it counts as lost.');

export const localAccount = z
  .strictObject({ type: z.literal('local'), ...accountBasics })
  .describe("This machine's own files.");

export const agentAccount = z
  .strictObject({
    type: z.literal('agent'),
    ...accountBasics,
    url: agentUrl
      .optional()
      .describe('`https://HOST:PORT`. Leave it out if each node names its host; the port is then 7421.'),
    token: secret.describe("What the file `token` in the agent's state folder holds."),
    ca: z
      .string()
      .optional()
      .describe(
        "A PEM file with the agent's `cert.pem`, or several agents', or the authority that signed them. Default: the system's authorities.",
      ),
    compression: choice('auto', 'always', 'never')
      .default('auto')
      .describe('`auto` compresses while the link is slower than the compressor.'),
    timeout,
  })
  .describe('A host that runs `skidway agent`, as a source of logs or as a proxy.');

export const sftpAccount = z
  .strictObject({
    type: z.literal('sftp'),
    ...accountBasics,
    host: z.string().min(1).optional().describe('The SSH server. Leave it out if each node names its host.'),
    port: z.int().min(1).max(65_535).default(22).describe("The server's port."),
    username: z.string().min(1).describe('The user to log in as.'),
    privateKey: z.string().optional().describe("The file of the user's private key."),
    passphrase: secret.optional().describe('What the private key is encrypted with.'),
    password: secret.optional().describe("The user's password, for a server that takes no key."),
    knownHosts: z
      .string()
      .optional()
      .describe("An OpenSSH `known_hosts` file that has the server's key. Default: `~/.ssh/known_hosts`."),
    compression: choice('always', 'never')
      .default('never')
      .describe("SSH's own compression, which pays on links slower than about 200 Mbit/s."),
    pollInterval: duration
      .refine((ms) => ms >= 10 && ms <= 3_600_000, 'write a time between 10ms and 1h')
      .prefault('1s')
      .describe('How often a `continuous` task looks for changes.'),
    timeout,
  })
  .refine(({ privateKey, password }) => privateKey !== undefined || password !== undefined, {
    error: 'give privateKey or password',
  })
  .describe('A host with an SSH server and no agent.');
