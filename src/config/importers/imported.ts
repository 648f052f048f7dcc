/** The result of importing another program's configuration. */
export interface Imported {
  /** A configuration as data. A secret in it is an `${env:NAME}` reference, never its value. */
  readonly config: Record<string, unknown>;
  /** What could not be carried over, or must be filled in. Each becomes a comment, and a line on standard error. */
  readonly notes: readonly string[];
}

export interface ImportOptions {
  /** The active Spring profiles. Undefined if the user named none. */
  readonly profiles?: readonly string[] | undefined;
}

/** Adds one sentence to the notes. */
export type Note = (text: string) => void;
