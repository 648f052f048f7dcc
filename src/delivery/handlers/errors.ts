// A plug-in's copy of these classes is never the service's own, so they are known by name.

/** The record cannot be handled now. It is kept, and offered again later. */
export class TemporaryError extends Error {
  override readonly name = 'TemporaryError';
}

/** The record can never be handled. It is kept, and offered again only by `replay`. */
export class PermanentError extends Error {
  override readonly name = 'PermanentError';
}

export type FailureKind = 'temporary' | 'permanent';

/** Undefined for any other error, which says that the handler itself is broken. */
export function failureKindOf(error: unknown): FailureKind | undefined {
  const name = (error as Partial<Error> | undefined)?.name;
  return name === 'TemporaryError' ? 'temporary' : name === 'PermanentError' ? 'permanent' : undefined;
}
