import { hostname } from 'node:os';
import * as z from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import type { Role } from '../gate.ts';
import { type Call, nothing, route } from './route.ts';

const session = z.object({
  role: z.enum(['admin', 'viewer']),
  host: z.string(),
  version: z.string(),
  hasFile: z.boolean().describe('Whether the configuration came from a file, which can then be edited.'),
});

export type Session = z.output<typeof session>;

function sessionOf(role: Role, { file }: Call): Session {
  return { role, host: hostname(), version: manifest.version, hasFile: file !== undefined };
}

export const sessionRoutes = [
  route({
    method: 'POST',
    path: '/api/session',
    summary: 'Signs in: exchanges a token for a cookie.',
    needsNoToken: true,
    input: z.strictObject({ token: z.string() }),
    reply: session,
    handle({ token }, call) {
      const { role, cookie } = call.gate.signIn(call.request, token);
      call.reply.header('set-cookie', cookie);
      return sessionOf(role, call);
    },
  }),
  route({
    method: 'GET',
    path: '/api/session',
    summary: 'What the token or cookie allows.',
    input: nothing,
    reply: session,
    handle: (_, call) => sessionOf(call.role!, call),
  }),
  route({
    method: 'DELETE',
    path: '/api/session',
    summary: "Signs out: ends the cookie's session.",
    needsNoToken: true,
    input: nothing,
    reply: nothing,
    handle(_, { gate, request, reply }) {
      reply.header('set-cookie', gate.signOut(request));
      return {};
    },
  }),
];
