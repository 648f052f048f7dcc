// The console's HTTP server: the rules that every request meets, the pages, and the routes.
import { readFileSync } from 'node:fs';
import type { SecureContextOptions } from 'node:tls';
import { fastify, type FastifyInstance, type FastifyRequest } from 'fastify';
import { Conflict } from '../config/editing/text-file.ts';
import { builtFile } from '../platform/built.ts';
import { describeError, UsageError } from '../platform/errors.ts';
import { formatPath } from '../platform/problems.ts';
import { ROUTES } from './api/index.ts';
import type { Backend, Route } from './api/route.ts';
import type { Role } from './gate.ts';
import { HttpError } from './http-error.ts';

const MAX_BODY_BYTES = 2 * 1024 ** 2;
const REQUEST_TIMEOUT_MS = 30_000;
const MOST_CONNECTIONS = 512;

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store',
};

const PAGES = {
  'index.html': 'text/html; charset=utf-8',
  'app.js': 'text/javascript; charset=utf-8',
  'app.css': 'text/css; charset=utf-8',
  'icon.svg': 'image/svg+xml',
};

function statusOf(error: unknown): number {
  if (error instanceof Conflict) return 409;
  if (error instanceof UsageError) return 400;
  return (error as { statusCode?: number }).statusCode ?? 500;
}

function inputOf({ input, method }: Route, { params, query, body }: FastifyRequest): Record<string, unknown> {
  const { data, error } = input.safeParse({
    ...((method === 'POST' ? body : query) as object),
    ...(params as object),
  });
  if (data) return data;
  const mistakes = error.issues.map(({ path, message }) =>
    path.length > 0 ? `${formatPath(path)}: ${message}` : message,
  );
  throw new UsageError(mistakes.slice(0, 10).join('\n'));
}

function add(app: FastifyInstance, route: Route, backend: Backend): void {
  const { gate } = backend;
  const roles = new WeakMap<FastifyRequest, Role>();
  app.route({
    method: route.method,
    url: route.path,
    exposeHeadRoute: route.needsNoToken === true,
    // Before the body is read.
    async onRequest(request) {
      gate.checkOrigin(request);
      if (route.needsNoToken) return;
      roles.set(request, gate.roleOf(request));
      if (route.method !== 'GET' && roles.get(request) !== 'admin')
        throw new HttpError(403, 'The read-only token cannot do this.');
    },
    handler(request, reply) {
      if (route.mediaType) reply.type(route.mediaType);
      return route.handle(inputOf(route, request), { ...backend, request, reply, role: roles.get(request) });
    },
  });
}

export function createServer(backend: Backend, tls: SecureContextOptions | undefined): FastifyInstance {
  const { gate, scrub } = backend;
  const app = fastify({
    https: tls ?? null,
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: REQUEST_TIMEOUT_MS,
    // Only the address that the proxy itself added can be believed.
    trustProxy: (_, hop) => gate.options.behindTlsProxy && hop === 0,
  }) as unknown as FastifyInstance;
  app.server.maxConnections = MOST_CONNECTIONS;
  // A form on another site can send text, but not JSON.
  app.removeContentTypeParser('text/plain');
  app.addHook('onRequest', async (request, reply) => {
    reply.headers(HEADERS);
    gate.checkHost(request);
  });
  app.setErrorHandler((error, _, reply) =>
    reply
      .status(statusOf(error))
      .headers(error instanceof HttpError ? error.headers : {})
      .headers(statusOf(error) === 401 ? { 'www-authenticate': 'Bearer' } : {})
      .type('application/json')
      .send({ error: scrub(describeError(error)) }),
  );
  app.setNotFoundHandler(() => {
    throw new HttpError(404, 'There is nothing here. /api/openapi.json lists what there is.');
  });
  for (const [name, type] of Object.entries(PAGES)) {
    const bytes = readFileSync(builtFile(`web/${name}`));
    app.get(name === 'index.html' ? '/' : `/${name}`, (_, reply) => reply.type(type).send(bytes));
  }
  for (const route of ROUTES) add(app, route, backend);
  return app;
}
