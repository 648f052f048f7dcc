import * as z from 'zod';
import { checkedBy, listOf } from '../../../platform/options.ts';
import { accountBasics, secret, trustedCertificates } from './parts.ts';

const serverAddress = checkedBy((text) => {
  if (text.includes('@'))
    throw new Error('give the user and password, or the token, in options of their own');
  if (text.includes(',')) throw new Error('write several servers as a list: [nats://a:4222, nats://b:4222]');
  const url = URL.parse(text.includes('://') ? text : `nats://${text}`);
  if (!url?.hostname || !['nats:', 'tls:'].includes(url.protocol))
    throw new Error('write an address such as nats://bus:4222, or tls://bus:4222');
});

export const natsAccount = z
  .strictObject({
    type: z.literal('nats'),
    ...accountBasics,
    servers: listOf(serverAddress)
      .refine((servers) => servers.length > 0, 'name at least one server')
      .describe('The servers of one cluster, as `nats://HOST:PORT`. With `tls://`, TLS is required.'),
    username: z.string().optional().describe('The user, for servers that ask for a password.'),
    password: secret.optional().describe("The user's password."),
    token: secret.optional().describe('The token, for servers that ask for one.'),
    nkeySeed: secret.optional().describe("The seed of a user's NKey, which starts with `SU`."),
    credentials: z.string().optional().describe("A `.creds` file with a user's JWT and seed."),
    ca: trustedCertificates,
    cert: z.string().optional().describe('A PEM file with the certificate to show the servers.'),
    key: z.string().optional().describe('A PEM file with the private key of `cert`.'),
  })
  .refine(({ username, password }) => (username === undefined) === (password === undefined), {
    error: 'give both username and password, or neither',
  })
  .refine(({ cert, key }) => (cert === undefined) === (key === undefined), {
    error: 'give both cert and key, or neither',
  })
  .refine(
    ({ password, token, nkeySeed, credentials }) =>
      [password, token, nkeySeed, credentials].filter((way) => way !== undefined).length <= 1,
    { error: 'choose one way to log in: password, token, nkeySeed or credentials' },
  )
  .describe('A NATS server or cluster with JetStream, for `stream` sources and appenders.');
