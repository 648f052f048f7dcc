// One declaration gives a route its validation, its access rule and its part of the OpenAPI description.
import type { FastifyReply, FastifyRequest } from 'fastify';
import * as z from 'zod';
import type { ConfigFile } from '../../config/editing/config-file.ts';
import type { Service } from '../../service/service.ts';
import type { DraftApi } from '../draft-thread.ts';
import type { ErrandApi } from '../errand-thread.ts';
import type { Errands } from '../errands.ts';
import type { Gate, Role } from '../gate.ts';
import type { Pulse } from '../pulse.ts';

/** What the routes work on. */
export interface Backend {
  readonly service: Service;
  /** Absent when the configuration came from no file. */
  readonly file: ConfigFile | undefined;
  /** Reads the configuration again. It resolves to the reason if that is refused. */
  readonly reload: () => Promise<string | undefined>;
  readonly pulse: Pulse;
  /** Listings, tails, previews and connection tests. */
  readonly errands: Errands<ErrandApi>;
  /** Apart from the errands, so that a preview that hangs does not stop the edit that mends it. */
  readonly drafts: Errands<DraftApi>;
  readonly gate: Gate;
  /** Takes the running configuration's secrets out of text. */
  readonly scrub: (text: string) => string;
}

export interface Call extends Backend {
  readonly request: FastifyRequest;
  readonly reply: FastifyReply;
  readonly role: Role | undefined;
}

type Frozen<T> = T extends object ? { readonly [Key in keyof T]: Frozen<T[Key]> } : T;

export interface Route<Input extends z.ZodObject = z.ZodObject, Reply extends z.ZodType = z.ZodType> {
  /** A GET is open to both tokens, and anything else to the full one only. */
  readonly method: 'GET' | 'POST' | 'DELETE';
  readonly path: string;
  readonly summary: string;
  readonly needsNoToken?: true;
  /** The path's parameters, with those of the query or the JSON body. */
  readonly input: Input;
  readonly reply: Reply;
  /** Default: JSON. */
  readonly mediaType?: string;
  handle(input: z.output<Input>, call: Call): Frozen<z.output<Reply>> | Promise<Frozen<z.output<Reply>>>;
}

export function route<Input extends z.ZodObject, Reply extends z.ZodType>(
  declared: Route<Input, Reply>,
): Route {
  return declared;
}

/** What the read-only token is told in place of text that it may not read. */
export const WITHHELD = 'The full token is shown why.';

export const nothing = z.strictObject({});

/** A count in a query, where everything is text. */
export function count(byDefault: number, most: number): z.ZodDefault<z.ZodCoercedNumber> {
  return z.coerce.number().int().min(0).max(most).default(byDefault);
}

/** A weak password can equal a name. Blanking that would both give it away and break whatever refers to it. */
const IDENTIFIERS = new Set(['id', 'name', 'type', 'kind', 'appender', 'source', 'outcome']);

/** Applies `scrub` to the text in plain data. */
export function scrubbed<T>(data: T, scrub: (text: string) => string): T {
  return JSON.parse(JSON.stringify(data), (key, value: unknown) =>
    typeof value === 'string' && !IDENTIFIERS.has(key) ? scrub(value) : value,
  ) as T;
}
