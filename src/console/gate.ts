// Who may come in. Editing the configuration runs commands, so loopback alone is no protection: every program on the
// machine can reach it, and so can every page that a browser there has open.
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import type { ConsoleOptions } from '../config/console-options.ts';
import { HttpError } from './http-error.ts';

export type Role = 'admin' | 'viewer';

export interface Caller {
  readonly ip: string;
  readonly method: string;
  readonly headers: IncomingHttpHeaders;
}

export type GateOptions = ConsoleOptions & { readonly token: string };

const MOST_FAILURES = 10;
const FAILURE_WINDOW_MS = 60_000;
const MOST_ADDRESSES = 10_000;
const SESSION_MS = 12 * 3_600_000;
const MOST_SESSIONS = 1000;

const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();

function dropOldest(map: Map<string, unknown>, most: number): void {
  if (map.size > most) map.delete(map.keys().next().value!);
}

export class Gate {
  /** A reload replaces them. A session lasts only as long as its token. */
  options: GateOptions;
  readonly #onLockOut: (ip: string) => void;
  /** By role, so that viewers cannot crowd admins out. */
  readonly #sessions = { admin: new Map(), viewer: new Map() } as Record<
    Role,
    Map<string, { token: string; endMs: number }>
  >;
  readonly #failures = new Map<string, { count: number; endMs: number }>();

  constructor(options: GateOptions, onLockOut: (ip: string) => void) {
    this.options = options;
    this.#onLockOut = onLockOut;
  }

  /** A page that points its own name at this machine still sends that name. */
  checkHost({ headers }: Caller): void {
    const name = URL.parse(`http://${headers.host ?? ''}`)?.hostname.replaceAll(/^\[|\]$|\.$/g, '') ?? '';
    const known = ['localhost', hostname().toLowerCase(), this.options.listen.host, ...this.options.hosts];
    if (!isIP(name) && !known.includes(name))
      throw new HttpError(421, 'The console does not answer to this host name. Add it to console.hosts.');
  }

  /** Another port of this host counts as the same site for cookies, so the whole origin must match. */
  checkOrigin({ headers }: Caller): void {
    const site = headers['sec-fetch-site'];
    const isOurs =
      site === undefined ? this.#isOwnOrigin(headers) : site === 'same-origin' || site === 'none';
    if (!isOurs) throw new HttpError(403, 'Requests from other sites are refused.');
  }

  roleOf(caller: Caller): Role {
    const { authorization, origin } = caller.headers;
    if (authorization !== undefined)
      return this.#admit(caller, /^bearer +(.*)$/i.exec(authorization)?.[1] ?? '');
    const role = this.#sessionRole(caller);
    if (!role) throw new HttpError(401, 'Sign in, or send a token as "Authorization: Bearer TOKEN".');
    if (origin === undefined && !['GET', 'HEAD'].includes(caller.method))
      throw new HttpError(403, 'A change made with a cookie must name its Origin.');
    return role;
  }

  /** For a response that outlasts a reload or a sign-out. */
  stillAdmits(caller: Caller): boolean {
    const { authorization } = caller.headers;
    return (
      (authorization === undefined
        ? this.#sessionRole(caller)
        : this.#roleFor(authorization.replace(/^\S+ +/, ''))) !== undefined
    );
  }

  signIn(caller: Caller, token: string): { role: Role; cookie: string } {
    const role = this.#admit(caller, token.trim());
    const id = randomBytes(32).toString('base64url');
    this.#sessions[role].set(id, { token: token.trim(), endMs: Date.now() + SESSION_MS });
    dropOldest(this.#sessions[role], MOST_SESSIONS);
    return { role, cookie: this.#cookie(caller, id) };
  }

  /** Returns the cookie that clears the browser's. */
  signOut(caller: Caller): string {
    for (const sessions of Object.values(this.#sessions)) sessions.delete(this.#sessionId(caller));
    return `${this.#cookie(caller, '')}; Max-Age=0`;
  }

  #isOwnOrigin({ origin, host }: IncomingHttpHeaders): boolean {
    if (origin === undefined) return true;
    const url = URL.parse(origin);
    if (!url) return false;
    const { behindTlsProxy, hosts } = this.options;
    // A proxy may put its own Host in the place of the browser's.
    return url.host === host || (behindTlsProxy && url.protocol === 'https:' && hosts.includes(url.host));
  }

  #roleFor(token: string): Role | undefined {
    const is = (known: string | undefined): boolean =>
      known !== undefined && timingSafeEqual(digestOf(known), digestOf(token));
    return is(this.options.token) ? 'admin' : is(this.options.readOnlyToken) ? 'viewer' : undefined;
  }

  /** Past the limit even the right token is refused, or guessing could go on. Sessions are not affected. */
  #admit({ ip }: Caller, token: string): Role {
    const nowMs = performance.now();
    const earlier = this.#failures.get(ip);
    const failures =
      earlier && earlier.endMs > nowMs ? earlier : { count: 0, endMs: nowMs + FAILURE_WINDOW_MS };
    if (failures.count >= MOST_FAILURES) {
      const seconds = Math.ceil((failures.endMs - nowMs) / 1000);
      throw new HttpError(429, `Too many wrong tokens. Try again in ${seconds} seconds.`, {
        'retry-after': String(seconds),
      });
    }
    const role = this.#roleFor(token);
    if (role) return role;
    this.#failures.set(ip, failures);
    dropOldest(this.#failures, MOST_ADDRESSES);
    if (++failures.count === MOST_FAILURES) this.#onLockOut(ip);
    throw new HttpError(401, 'That is not a token of this console.');
  }

  #sessionRole(caller: Caller): Role | undefined {
    const id = this.#sessionId(caller);
    const session = this.#sessions.admin.get(id) ?? this.#sessions.viewer.get(id);
    if (!session || session.endMs < Date.now()) return undefined;
    session.endMs = Date.now() + SESSION_MS;
    return this.#roleFor(session.token);
  }

  /** Cookies are shared among a host's ports, so each console there needs a name of its own. */
  #cookieName({ headers }: Caller): string {
    return `skidway${/:\d+$/.exec(headers.host ?? '')?.[0].replace(':', '-') ?? ''}`;
  }

  #sessionId(caller: Caller): string {
    return (
      new RegExp(`(?:^|;) *${this.#cookieName(caller)}=([^;]*)`).exec(caller.headers.cookie ?? '')?.[1] ?? ''
    );
  }

  #cookie(caller: Caller, id: string): string {
    const secure = this.options.tls || this.options.behindTlsProxy ? '; Secure' : '';
    return `${this.#cookieName(caller)}=${id}; Path=/; HttpOnly; SameSite=Strict${secure}`;
  }
}
