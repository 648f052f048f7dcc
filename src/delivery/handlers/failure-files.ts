// A failed record is one JSON file. Its name tells its record and its item, so that a listing is the whole index.
import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { jsonOf } from '../../layout/flow-record.ts';
import { unlessMissing } from '../../storage/disk.ts';
import { parseJson } from '../../platform/json-value.ts';
import type { Fields } from '../../platform/record.ts';
import type { FailureKind } from './errors.ts';
import type { HandlerOptions } from './options.ts';
import { lineOf, type PendingRecord, recordOf } from './pending-records.ts';

const FORMAT = 1;
const NAME = /^\d+-.*-([\da-f]{24})-([\da-f]{24}|none)\.json$/;

export const KINDS = ['temporary', 'permanent'] as const;

export type Folders = Readonly<Record<FailureKind, string>>;

export interface FailureFile {
  readonly kind: FailureKind;
  /** Names sort by the time of the first failure. */
  readonly name: string;
  readonly idDigest: string;
  readonly itemDigest: string;
}

export interface Failure {
  readonly pending: PendingRecord;
  readonly time: string;
  readonly reason: string;
}

/** Inside a folder that it is given, each appender keeps to one of its own, whose name a rename leaves alone. */
export function foldersOf(options: HandlerOptions, baseDir: string, stateDir: string): Folders {
  const folderOf = (kind: FailureKind): string => {
    const given = options[`${kind}ErrorsFolder`];
    return given === undefined
      ? join(stateDir, `.${kind}-errors`)
      : resolve(baseDir, given, basename(stateDir));
  };
  return { temporary: folderOf('temporary'), permanent: folderOf('permanent') };
}

export function digestOf(text: string | undefined): string {
  return text === undefined ? 'none' : hash('sha256', text).slice(0, 24);
}

export function nameFor({ id, item, record }: PendingRecord, stamp: number): string {
  const label = record.origin.file.replaceAll(/[^\p{L}\p{N}_.-]+/gu, '_').slice(0, 40);
  return `${stamp}-${label}-${digestOf(id)}-${digestOf(item)}.json`;
}

export function fileNamed(kind: FailureKind, name: string): FailureFile | undefined {
  const [, idDigest, itemDigest] = NAME.exec(name) ?? [];
  return idDigest && itemDigest ? { kind, name, idDigest, itemDigest } : undefined;
}

/** Oldest first. Files that are not ours are left alone. */
export function listFailures(folders: Folders, kind: FailureKind): FailureFile[] {
  const names = unlessMissing(() => readdirSync(folders[kind])) ?? [];
  return names.sort().flatMap((name) => fileNamed(kind, name) ?? []);
}

export function encodeFailure({ pending, time, reason }: Failure): Buffer {
  const head = JSON.stringify({ format: FORMAT, time, reason, id: pending.id, item: pending.item });
  return Buffer.from(`${head.slice(0, -1)},"record":${lineOf(pending)}}\n`);
}

/** Undefined if somebody has deleted the file. */
export function readFailure(folders: Folders, { kind, name }: FailureFile): Failure | undefined {
  const path = join(folders[kind], name);
  const text = unlessMissing(() => readFileSync(path, 'utf8'));
  if (text === undefined) return undefined;
  type Saved = { format: number; time: string; reason: string; id: string; item?: string; record?: Fields };
  const saved = parseJson(text, Infinity) as Saved | undefined;
  if (saved?.format !== FORMAT || typeof saved.record?.['message'] !== 'string' || !saved.record['origin'])
    throw new Error(`${path} is damaged, or from a later Skidway: mend it, or move it away`);
  const { id, item, time, reason } = saved;
  const json = jsonOf(saved.record);
  const bytes = Buffer.from(json);
  return {
    pending: { id, item, record: recordOf(id, json), bytes, start: 0, end: bytes.length },
    time,
    reason,
  };
}
