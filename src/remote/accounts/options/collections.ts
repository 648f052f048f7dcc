import * as z from 'zod';
import { duration } from '../../../platform/options.ts';
import { accountBasics, httpUrl, secret, trustedCertificates } from './parts.ts';

const serverUrl = httpUrl.refine((url) => !/[?#]/.test(url), 'write the address without a ? or # part');

const login = {
  username: z
    .string()
    .regex(/^[^:]+$/, 'write a name with no colon')
    .optional()
    .describe('The user, for HTTP Basic authentication. Without one, requests are anonymous.'),
  // A new eXist has an admin with an empty password.
  password: z.string().meta(secret.meta()!).optional().describe("The user's password."),
  ca: trustedCertificates,
  timeout: duration
    .refine((ms) => ms > 0, 'write a time above zero')
    .prefault('2m')
    .describe('How long the server may be silent before a request fails.'),
};

const hasUser = (account: { username?: string | undefined; password?: string | undefined }): boolean =>
  account.password === undefined || account.username !== undefined;
const NO_USER = { path: ['password'], error: 'a password needs a username' };

export const existAccount = z
  .strictObject({
    type: z.literal('exist'),
    ...accountBasics,
    url: serverUrl
      .refine(
        (url) => !/\/(?:rest|xmlrpc|exist\/(?:webdav|apps))(?:\/|$)/.test(URL.parse(url)?.pathname ?? ''),
        "write the server's own address, such as http://db:8080/exist, without /rest or what follows",
      )
      .describe('Where eXist is, such as `http://db:8080/exist`.'),
    ...login,
  })
  .refine(hasUser, NO_USER)
  .describe('An eXist-db server, for collection tasks.');

export const webdavAccount = z
  .strictObject({
    type: z.literal('webdav'),
    ...accountBasics,
    url: serverUrl.describe("The folder at which a task's `collection` starts."),
    ...login,
  })
  .refine(hasUser, NO_USER)
  .describe('A WebDAV server, for collection tasks.');
