/** The command line or the configuration is wrong. Commands exit with 2. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** Going on would risk data, and trying again cannot help until a person acts. It stops a start. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
}

/** The system error code, such as `ENOENT`, if there is one. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** The message of an error, followed by those of its causes. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause === undefined ? error.message : `${error.message}: ${describeError(error.cause)}`;
}
