// A table's JSON files.
import { parseJson } from '../../../platform/json-value.ts';

export interface Field {
  readonly id: number;
  readonly name: string;
  /** Text such as `BIGINT NOT NULL`, or an object for an array, map or row. */
  readonly type: string | { readonly type: string };
  readonly description?: string;
}

export interface Schema {
  readonly version?: number;
  readonly id: number;
  readonly fields: readonly Field[];
  readonly highestFieldId: number;
  readonly partitionKeys: readonly string[];
  readonly primaryKeys: readonly string[];
  readonly options: Readonly<Record<string, string>>;
  readonly timeMillis?: number;
}

/** Integers that a `number` would round are `bigint`s, so write one with `jsonOf`. */
export type Snapshot = {
  readonly version: number;
  readonly id: number;
  readonly uuid?: string;
  readonly schemaId: number;
  readonly baseManifestList: string;
  readonly baseManifestListSize?: number;
  readonly deltaManifestList: string;
  readonly deltaManifestListSize?: number;
  readonly changelogManifestList?: string | null;
  readonly indexManifest?: string | null;
  readonly commitUser: string;
  readonly commitIdentifier: number | bigint;
  readonly commitKind: string;
  readonly timeMillis: number;
  readonly totalRecordCount?: number;
  readonly deltaRecordCount?: number;
  readonly watermark?: number | bigint | null;
  readonly statistics?: string | null;
  readonly properties?: Record<string, string> | null;
};

/** Each change takes the place of the column of its name. */
export function withChanges(fields: readonly Field[], changes: readonly Omit<Field, 'id'>[]): Field[] {
  return fields.map((field) => {
    const change = changes.find(({ name }) => name === field.name);
    return change ? { ...field, description: '', ...change } : field;
  });
}

export function parseMetadata(bytes: Buffer, where: string): Schema | Snapshot {
  const value = parseJson(new TextDecoder().decode(bytes)) as Schema | Snapshot | null | undefined;
  if (typeof value?.id !== 'number') throw new Error(`${where} is damaged: restore it from a backup`);
  return value;
}
