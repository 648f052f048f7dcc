// The Avro records of manifests and of their lists.
export interface Stats {
  readonly _MIN_VALUES: Buffer;
  readonly _MAX_VALUES: Buffer;
  readonly _NULL_COUNTS: readonly (number | null)[] | null;
}

/** An entry of a manifest list. */
export interface ManifestMeta {
  readonly _FILE_NAME: string;
  readonly _FILE_SIZE: number;
  readonly _NUM_ADDED_FILES: number;
  readonly _NUM_DELETED_FILES: number;
  readonly _PARTITION_STATS: Stats;
  readonly _SCHEMA_ID: number;
}

/** What is read of a manifest's entry. */
export interface ManifestEntry {
  /** 0 adds the file, and 1 deletes it. */
  readonly _KIND: number;
  readonly _PARTITION: Buffer;
  readonly _BUCKET: number;
  readonly _FILE: {
    readonly _FILE_NAME: string;
    readonly _FILE_SIZE: number;
    readonly _ROW_COUNT: number;
    readonly _MIN_SEQUENCE_NUMBER: number;
    readonly _SCHEMA_ID: number;
    readonly _LEVEL: number;
    readonly _CREATION_TIME?: number | null;
    readonly _EXTRA_FILES: readonly string[];
    readonly _EMBEDDED_FILE_INDEX?: Buffer | null;
    readonly _EXTERNAL_PATH?: string | null;
  };
}

function record(
  name: string,
  required: Record<string, unknown>,
  optional: Record<string, unknown> = {},
): object {
  const fields = [
    ...Object.entries(required).map(([field, type]) => ({ name: field, type })),
    ...Object.entries(optional).map(([field, type]) => ({
      name: field,
      type: ['null', type],
      default: null,
    })),
  ];
  return { type: 'record', name, fields };
}

const arrayOf = (items: unknown): object => ({ type: 'array', items });
const stats = (name: string): object =>
  record(name, { _MIN_VALUES: 'bytes', _MAX_VALUES: 'bytes' }, { _NULL_COUNTS: arrayOf(['null', 'long']) });

export const LIST_SCHEMA = JSON.stringify(
  record(
    'org.apache.paimon.avro.generated.record',
    {
      _VERSION: 'int',
      _FILE_NAME: 'string',
      _FILE_SIZE: 'long',
      _NUM_ADDED_FILES: 'long',
      _NUM_DELETED_FILES: 'long',
      _PARTITION_STATS: stats('record__PARTITION_STATS'),
      _SCHEMA_ID: 'long',
    },
    { _MIN_BUCKET: 'int', _MAX_BUCKET: 'int', _MIN_LEVEL: 'int', _MAX_LEVEL: 'int' },
  ),
);

const DATA_FILE = record(
  'record__FILE',
  {
    _FILE_NAME: 'string',
    _FILE_SIZE: 'long',
    _ROW_COUNT: 'long',
    _MIN_KEY: 'bytes',
    _MAX_KEY: 'bytes',
    _KEY_STATS: stats('record__FILE__KEY_STATS'),
    _VALUE_STATS: stats('record__FILE__VALUE_STATS'),
    _MIN_SEQUENCE_NUMBER: 'long',
    _MAX_SEQUENCE_NUMBER: 'long',
    _SCHEMA_ID: 'long',
    _LEVEL: 'int',
    _EXTRA_FILES: arrayOf('string'),
  },
  {
    _CREATION_TIME: { type: 'long', logicalType: 'timestamp-millis' },
    _DELETE_ROW_COUNT: 'long',
    _EMBEDDED_FILE_INDEX: 'bytes',
    _FILE_SOURCE: 'int',
    _VALUE_STATS_COLS: arrayOf('string'),
    _EXTERNAL_PATH: 'string',
  },
);

export const MANIFEST_SCHEMA = JSON.stringify(
  record('org.apache.paimon.avro.generated.record', {
    _VERSION: 'int',
    _KIND: 'int',
    _PARTITION: 'bytes',
    _BUCKET: 'int',
    _TOTAL_BUCKETS: 'int',
    _FILE: DATA_FILE,
  }),
);
