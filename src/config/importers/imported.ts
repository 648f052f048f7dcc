/** What `import` makes of another program's file. */
export interface Imported {
  /** A configuration as data. A secret in it is an `${env:NAME}` reference, never its value. */
  readonly config: Record<string, unknown>;
  /** What could not be carried over, or must be filled in. Each becomes a comment, and a line on standard error. */
  readonly notes: readonly string[];
}
