// A data file's name says which Skidway wrote it, by the last part of its `commitUser`.
import { randomUUID } from 'node:crypto';

export function newDataPath(folder: string, user: string): string {
  return `${folder}/data-${randomUUID()}-${user.slice(-12)}.parquet`;
}

/** Undefined for a file of another program, or of state format 1. */
export function writerOf(path: string): string | undefined {
  return /\/data-[\da-f-]{36}-([\da-f]{12})\.parquet$/.exec(path)?.[1];
}
