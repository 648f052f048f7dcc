export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const SIGNED_OUT = 'signed-out';
/** A service that is frozen still accepts connections, so what it always answers at once gets only this long. */
export const PATIENCE_MS = 5000;

/** Addresses are relative, so that a proxy may serve the console under a path. */
export function urlOf(path: string, query: Record<string, string | number> = {}): string {
  const search = new URLSearchParams(Object.entries(query).map(([key, value]) => [key, String(value)]));
  return `api/${path}${search.size > 0 ? `?${search.toString()}` : ''}`;
}

async function request<T>(url: string, init?: RequestInit): Promise<T> {
  const response = await fetch(url, init).catch(() => {
    throw new ApiError(0, 'Skidway does not answer.');
  });
  if (response.ok) return (await response.json()) as T;
  if (response.status === 401) dispatchEvent(new Event(SIGNED_OUT));
  const { error } = (await response.json().catch(() => ({}))) as { error?: string };
  throw new ApiError(response.status, error ?? `The answer was ${response.status} ${response.statusText}.`);
}

export function get<T>(
  path: string,
  query?: Record<string, string | number>,
  signal?: AbortSignal,
): Promise<T> {
  return request(urlOf(path, query), { signal });
}

export function post<T>(path: string, body: object = {}): Promise<T> {
  return request(urlOf(path), {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
}

export function signOut(): Promise<unknown> {
  return request(urlOf('session'), { method: 'DELETE', signal: AbortSignal.timeout(PATIENCE_MS) });
}
