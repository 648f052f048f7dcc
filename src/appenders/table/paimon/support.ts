import { Refusal } from '../../../platform/errors.ts';
import type { TableDefinition } from '../catalog.ts';
import { typeNameOf, writableType } from '../rows/mapping.ts';
import { canPartition } from './data-types.ts';

/** Options that change how a table must be written, each with the one value that is supported. */
const REQUIRED_OPTIONS = {
  type: 'table',
  bucket: '-1',
  'file.format': 'parquet',
  'manifest.format': 'avro',
  'row-tracking.enabled': 'false',
  'data-evolution.enabled': 'false',
  'data-file.path-directory': '',
  branch: 'main',
};

export function refuseUnsupported(
  { fields, primaryKeys, partitionKeys, options }: TableDefinition,
  name: string,
): void {
  const refuse = (reason: string): never => {
    throw new Refusal(
      `Cannot write to ${name}: ${reason}. Name an append table without that, or a new table.`,
    );
  };
  if (primaryKeys.length > 0) refuse('it has a primary key');
  for (const [key, value] of Object.entries(REQUIRED_OPTIONS))
    if ((options[key] ?? value).toLowerCase() !== value) refuse(`it has the option ${key}=${options[key]}`);
  for (const field of fields.filter(({ name: column }) => partitionKeys.includes(column))) {
    const type = writableType(field);
    if (!type || !canPartition(type)) refuse(`it is partitioned by the type ${typeNameOf(field)}`);
  }
}
