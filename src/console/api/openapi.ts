import * as z from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import type { Route } from './route.ts';

function schemaOf(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return rest;
}

function operationOf({ method, path, summary, needsNoToken, input, reply, mediaType }: Route): object {
  const { properties = {}, required = [] } = schemaOf(input);
  const isInPath = (name: string): boolean => path.split('/').includes(`:${name}`);
  const [parameters, inBody] = [true, false].map((wanted) =>
    Object.entries(properties).filter(([name]) => (method !== 'POST' || isInPath(name)) === wanted),
  );
  const body = {
    type: 'object',
    properties: Object.fromEntries(inBody!),
    required: required.filter((name) => !isInPath(name)),
    additionalProperties: false,
  };
  return {
    operationId:
      method.toLowerCase() +
      path.replace('/api', '').replaceAll(/[/:.-]+(\w)/g, (_, letter: string) => letter.toUpperCase()),
    summary,
    ...(needsNoToken
      ? { security: [] }
      : method !== 'GET' && { description: 'The read-only token is refused.' }),
    parameters: parameters!.map(([name, schema]) => ({
      name,
      in: isInPath(name) ? 'path' : 'query',
      required: required.includes(name),
      schema,
    })),
    ...(inBody!.length > 0 && { requestBody: { content: { 'application/json': { schema: body } } } }),
    responses: {
      200: {
        description: reply.description ?? 'Done.',
        content: { [mediaType ?? 'application/json']: { schema: schemaOf(reply) } },
      },
      default: { $ref: '#/components/responses/error' },
    },
  };
}

export function openApiOf(routes: readonly Route[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const each of routes)
    (paths[each.path.replaceAll(/:(\w+)/g, '{$1}')] ??= {})[each.method.toLowerCase()] = operationOf(each);
  return {
    openapi: '3.1.0',
    info: { title: 'Skidway', version: manifest.version },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: {
        error: {
          description:
            '400: a wrong request or configuration. 401: no valid token. 403: not allowed. 404: no such thing. 409: the file has changed meanwhile. 429: too many attempts.',
          content: { 'application/json': { schema: schemaOf(z.object({ error: z.string() })) } },
        },
      },
    },
  };
}
