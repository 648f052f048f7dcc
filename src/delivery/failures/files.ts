// A file of failed records has one JSON object a line. Its name says what it holds, so a listing is the whole index.
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { jsonOf } from '../../layout/flow-record.ts';
import type { Failure } from '../../pipeline/failures.ts';
import { parseJson } from '../../platform/json-value.ts';
import type { FieldValue } from '../../platform/record.ts';
import { unlessMissing } from '../../storage/disk.ts';

const FORMAT = 1;
/** `TIME-LABEL-KEY-ITEM.json` holds one record of `exec` or `module`, and `TIME-LABEL-KEY-COUNT.jsonl` any others. */
const NAME = /^\d+-.*-([\da-f]{24})-(?:([\da-f]{24}|none)\.json|(\d+)\.jsonl)$/;

export interface FailureFile {
  /** Names sort by the time of the first failure. */
  readonly name: string;
  /** The digest of what identifies its contents. A folder has one file for each key. */
  readonly key: string;
  /** The digest of the item of which its one record is a version, if any. */
  readonly item: string | undefined;
  readonly count: number;
}

export interface StoredFailure extends Failure {
  readonly id: string;
  readonly time: string;
  readonly item?: string | undefined;
}

/** People may edit these files, so a line need not be a failure. */
export interface FailureLine {
  readonly text: string;
  readonly failure: StoredFailure | undefined;
}

export function digestOf(text: string): string {
  return hash('sha256', text).slice(0, 24);
}

export function fileNamed(name: string): FailureFile | undefined {
  const [, key, item, count = 1] = NAME.exec(name) ?? [];
  return key ? { name, key, item: item === 'none' ? undefined : item, count: Number(count) } : undefined;
}

export function nameOf(stampMs: number, label: string, key: string, ending: string): string {
  return `${stampMs}-${label.replaceAll(/[^\p{L}\p{N}_.-]+/gu, '_').slice(0, 40)}-${key}-${ending}`;
}

export function encodeFailure({ time, reason, id, item, record, ...rest }: StoredFailure): string {
  const members = Object.entries(record as unknown as Record<string, FieldValue>).filter(
    ([, value]) => value !== undefined,
  );
  const head = JSON.stringify({ format: FORMAT, time, reason, id, item, ...rest });
  return `${head.slice(0, -1)},"record":${jsonOf(Object.fromEntries<FieldValue>(members))}}`;
}

function decodeFailure(text: string): StoredFailure | undefined {
  const line = parseJson(text, Infinity) as (Partial<StoredFailure> & { format?: number }) | null | undefined;
  const { origin, message, fields } = line?.record ?? {};
  const isSound =
    line?.format === FORMAT &&
    typeof line.id === 'string' &&
    typeof origin?.path === 'string' &&
    (typeof message === 'string' || (typeof fields === 'object' && fields !== null));
  return isSound ? (line as StoredFailure) : undefined;
}

/** A file that somebody has deleted has no lines. */
export function readLines(path: string): FailureLine[] {
  const whole = new TextDecoder().decode(unlessMissing(() => readFileSync(path)));
  const texts = path.endsWith('.json') ? [whole] : whole.split(/\r?\n/);
  return texts.filter((text) => text.trim() !== '').map((text) => ({ text, failure: decodeFailure(text) }));
}

export function readFailures(path: string): StoredFailure[] {
  return readLines(path).flatMap(({ failure }) => failure ?? []);
}
