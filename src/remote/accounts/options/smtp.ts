import * as z from 'zod';
import { choice } from '../../../platform/options.ts';
import { accountBasics, secret, trustedCertificates } from './parts.ts';

export const smtpAccount = z
  .strictObject({
    type: z.literal('smtp'),
    ...accountBasics,
    host: z.string().describe('The mail server.'),
    port: z.int().min(1).max(65_535).optional().describe('Default: 465 with `tls: implicit`, else 587.'),
    tls: choice('starttls', 'implicit', 'none')
      .optional()
      .describe(
        'Default: `implicit` on port 465; otherwise STARTTLS if it is offered, and always before a password is sent.',
      ),
    ca: trustedCertificates,
    username: z.string().optional().describe('Leave it out for a server that needs no login.'),
    password: secret.optional().describe("The user's password."),
    from: z
      .string()
      .optional()
      .describe("The sender's address. Default: `skidway@` and this machine's name."),
  })
  .refine(({ username, password }) => (username === undefined) === (password === undefined), {
    error: 'give both username and password, or neither',
  })
  .describe('A mail server, for notifications.');
