/* oxlint-disable no-underscore-dangle -- the names are Paimon's */
import { randomUUID } from 'node:crypto';
import type { Table } from '../catalog.ts';
import type { Storage } from '../storage.ts';
import { type Container, containerFile, decodeRecords, encodeRecords, readContainer } from './avro.ts';
import { parseDataType } from './data-types.ts';
import { LIST_SCHEMA, MANIFEST_SCHEMA, type ManifestEntry, type ManifestMeta } from './manifest-schemas.ts';
import type { Schema, Snapshot } from './metadata.ts';
import { boundsOf, decodeRow, encodeRow, folderOf, type PartitionKey } from './partitions.ts';

/** A data file that is written, as plain data. */
export interface DataFile {
  readonly path: string;
  /** A binary row, in base64. */
  readonly partition: string;
  readonly spec: Readonly<Record<string, string>>;
  readonly bytes: number;
  readonly rows: number;
  readonly firstSequence: number;
  readonly schemaId: number;
  readonly createdMs: number;
}

/** A snapshot names a file that is not there. Most likely it has just expired. */
export class MissingFile extends Error {}

/** Hears the path of each file that is about to be made. */
export type BeforeWriting = (path: string) => void;

export interface Written {
  readonly name: string;
  readonly bytes: number;
}

const VERSION = 2;
const [ADD, DELETE] = [0, 1];
const EMPTY_ROW = encodeRow([], []);
const NO_STATS = { _MIN_VALUES: EMPTY_ROW, _MAX_VALUES: EMPTY_ROW, _NULL_COUNTS: [] };
const OUR_PREFIX = 'manifest-skidway-';
/** So many manifests of like size become one, so an entry is rewritten once for each of these sizes at most. */
const MERGE_COUNT = 16;
const MERGE_BELOW_ENTRIES = [16, 256, 4096];

export function partitionKeysOf({ fields, partitionKeys }: Schema): PartitionKey[] {
  return partitionKeys.map((name) => ({
    name,
    type: parseDataType(fields.find((field) => field.name === name)!.type as string),
  }));
}

export const manifestPath = (name: string): string => `manifest/${name}`;

/** The manifests of a table, and their lists. */
export class Manifests {
  readonly #storage: Storage;
  readonly #schema: Schema;
  readonly #keys: readonly PartitionKey[];

  constructor({ storage, schema }: Pick<Table, 'storage' | 'schema'>) {
    this.#storage = storage;
    this.#schema = schema;
    this.#keys = partitionKeysOf(schema);
  }

  async list(name: string): Promise<ManifestMeta[]> {
    return decodeRecords(await this.#read(name)) as ManifestMeta[];
  }

  /** In the order in which they apply. */
  async of(snapshot: Snapshot): Promise<ManifestMeta[]> {
    const lists = [snapshot.baseManifestList, snapshot.deltaManifestList].map((name) => this.list(name));
    return (await Promise.all(lists)).flat();
  }

  async entries({ _FILE_NAME }: ManifestMeta): Promise<ManifestEntry[]> {
    return decodeRecords(await this.#read(_FILE_NAME)) as ManifestEntry[];
  }

  /** The data file of an entry, and those that go with it. */
  pathsOf({ _PARTITION, _BUCKET, _FILE }: ManifestEntry): string[] {
    const folder = folderOf(this.#keys, decodeRow(this.#keys, _PARTITION), this.#schema.options, _BUCKET);
    const names = [_FILE._FILE_NAME, ..._FILE._EXTRA_FILES].filter((name) => !name.includes('/'));
    return names.map((name) => `${folder}/${name}`);
  }

  /** Every file that a snapshot mentions, even as deleted. */
  async pathsIn(snapshot: Snapshot): Promise<Set<string>> {
    const paths = new Set([snapshot.baseManifestList, snapshot.deltaManifestList].map(manifestPath));
    for (const meta of await this.of(snapshot)) {
      paths.add(manifestPath(meta._FILE_NAME));
      for (const entry of await this.entries(meta)) for (const path of this.pathsOf(entry)) paths.add(path);
    }
    return paths;
  }

  writeList(metas: readonly ManifestMeta[], beforeWriting: BeforeWriting): Promise<Written> {
    const records = encodeRecords(
      LIST_SCHEMA,
      metas.map((meta) => ({ ...meta, _VERSION: VERSION })),
    );
    return this.#write('manifest-list-', records, beforeWriting);
  }

  write(
    added: readonly DataFile[],
    deleted: readonly DataFile[] = [],
    beforeWriting: BeforeWriting,
  ): Promise<ManifestMeta> {
    const entries = [
      ...deleted.map((file) => entryOf(file, DELETE)),
      ...added.map((file) => entryOf(file, ADD)),
    ];
    return this.#writeEntries(entries, beforeWriting);
  }

  /** The files of a snapshot that have nothing attached, as ours have not. */
  async plainFiles(snapshot: Snapshot): Promise<DataFile[]> {
    const entries = await this.#entriesOf(await this.of(snapshot));
    const plain = liveAmong([...entries.values()].flat()).filter(
      ({ _BUCKET, _FILE: file }) =>
        _BUCKET + file._LEVEL + file._EXTRA_FILES.length === 0 &&
        !file._EXTERNAL_PATH &&
        !file._EMBEDDED_FILE_INDEX,
    );
    return plain.flatMap((entry) =>
      this.pathsOf(entry).map((path) => ({
        path,
        partition: entry._PARTITION.toString('base64'),
        spec: {},
        bytes: entry._FILE._FILE_SIZE,
        rows: entry._FILE._ROW_COUNT,
        firstSequence: entry._FILE._MIN_SEQUENCE_NUMBER,
        schemaId: entry._FILE._SCHEMA_ID,
        createdMs: entry._FILE._CREATION_TIME ?? 0,
      })),
    );
  }

  /**
   * Gives nothing if one of the files to replace is no longer live. Otherwise it rewrites our manifests that both
   * add and delete the files of earlier compactions, so that those are forgotten.
   */
  async baseForCompaction(
    metas: readonly ManifestMeta[],
    replaces: readonly DataFile[],
    beforeWriting: BeforeWriting,
  ): Promise<readonly ManifestMeta[] | undefined> {
    const entries = await this.#entriesOf(metas);
    const live = new Set(liveAmong([...entries.values()].flat()).map(identityOf));
    if (!replaces.every((file) => live.has(identityOf(entryOf(file, ADD))))) return undefined;

    const ours = metas.filter(isOurs);
    const entriesIn = (some: readonly ManifestMeta[]): ManifestEntry[] =>
      some.flatMap((meta) => entries.get(meta)!);
    const added = new Set(
      entriesIn(ours)
        .filter(({ _KIND }) => _KIND === ADD)
        .map(identityOf),
    );
    const deletedIn = (meta: ManifestMeta): string[] =>
      entries
        .get(meta)!
        .filter(({ _KIND }) => _KIND === DELETE)
        .map(identityOf);
    // A deletion must stay behind the other writer's manifest that adds its file, so such a manifest stays as it is.
    const movable = ours.filter((meta) => deletedIn(meta).every((file) => added.has(file)));
    const addedMovably = new Set(
      entriesIn(movable)
        .filter(({ _KIND }) => _KIND === ADD)
        .map(identityOf),
    );
    const gone = new Set(movable.flatMap(deletedIn));
    if (gone.size === 0 || !gone.isSubsetOf(addedMovably)) return metas;
    const stale = movable.filter((meta) => entries.get(meta)!.some((entry) => gone.has(identityOf(entry))));
    const kept = entriesIn(stale).filter((entry) => !gone.has(identityOf(entry)));
    return inPlaceOf(stale, await this.#writeEntries(kept, beforeWriting), metas);
  }

  async #entriesOf(metas: readonly ManifestMeta[]): Promise<Map<ManifestMeta, ManifestEntry[]>> {
    const entries = new Map<ManifestMeta, ManifestEntry[]>();
    for (const meta of metas) entries.set(meta, await this.entries(meta));
    return entries;
  }

  async #writeEntries(
    entries: readonly ManifestEntry[],
    beforeWriting: BeforeWriting,
  ): Promise<ManifestMeta> {
    const partitions = entries.map(({ _PARTITION }) => _PARTITION);
    const nulls = this.#keys.map(() => 0);
    for (const partition of partitions)
      decodeRow(this.#keys, partition).forEach((value, index) => (nulls[index]! += Number(value === null)));
    const meta = await this.#writeManifest(
      encodeRecords(MANIFEST_SCHEMA, entries),
      partitions,
      nulls,
      beforeWriting,
    );
    const deleted = entries.filter(({ _KIND }) => _KIND === DELETE).length;
    return { ...meta, _NUM_ADDED_FILES: entries.length - deleted, _NUM_DELETED_FILES: deleted };
  }

  /**
   * Joins small manifests, if enough have gathered. Other writers merge their own. These only add files, so their
   * entries may move to an earlier place in the list, but not to a later one, which might be past their deletion.
   */
  async merged(
    metas: readonly ManifestMeta[],
    beforeWriting: BeforeWriting,
  ): Promise<readonly ManifestMeta[]> {
    const ours = metas.filter((meta) => isOurs(meta) && meta._NUM_DELETED_FILES === 0);
    const small = MERGE_BELOW_ENTRIES.map((limit, tier) =>
      ours.filter(
        ({ _NUM_ADDED_FILES: count }) => count < limit && count >= (MERGE_BELOW_ENTRIES[tier - 1] ?? 0),
      ),
    )
      .find(({ length }) => length >= MERGE_COUNT)
      ?.slice(0, 4 * MERGE_COUNT);
    if (!small) return metas;
    const parts = await Promise.all(small.map(({ _FILE_NAME }) => this.#read(_FILE_NAME)));
    if (parts.some(({ schema }) => schema !== MANIFEST_SCHEMA)) return metas;
    const stats = small.map(({ _PARTITION_STATS }) => _PARTITION_STATS);
    const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);
    const whole = await this.#writeManifest(
      {
        schema: MANIFEST_SCHEMA,
        count: sum(parts.map(({ count }) => count)),
        records: Buffer.concat(parts.map(({ records }) => records)),
      },
      stats.flatMap(({ _MIN_VALUES, _MAX_VALUES }) => [_MIN_VALUES, _MAX_VALUES]),
      this.#keys.map((_, index) => sum(stats.map(({ _NULL_COUNTS }) => _NULL_COUNTS?.[index] ?? 0))),
      beforeWriting,
    );
    return inPlaceOf(small, whole, metas);
  }

  async #writeManifest(
    records: Container,
    partitions: readonly Buffer[],
    nulls: readonly number[],
    beforeWriting: BeforeWriting,
  ): Promise<ManifestMeta> {
    const { name, bytes } = await this.#write(OUR_PREFIX, records, beforeWriting);
    const [least, greatest] = boundsOf(
      this.#keys,
      partitions.map((row) => decodeRow(this.#keys, row)),
    );
    const bounds = { _MIN_BUCKET: 0, _MAX_BUCKET: 0, _MIN_LEVEL: 0, _MAX_LEVEL: 0 };
    return {
      _FILE_NAME: name,
      _FILE_SIZE: bytes,
      _NUM_ADDED_FILES: records.count,
      _NUM_DELETED_FILES: 0,
      _PARTITION_STATS: { _MIN_VALUES: least, _MAX_VALUES: greatest, _NULL_COUNTS: nulls },
      _SCHEMA_ID: this.#schema.id,
      ...bounds,
    };
  }

  async #write(prefix: string, records: Container, beforeWriting: BeforeWriting): Promise<Written> {
    const name = `${prefix}${randomUUID()}-0`;
    const bytes = await containerFile(records);
    beforeWriting(manifestPath(name));
    await this.#storage.write(manifestPath(name), bytes);
    return { name, bytes: bytes.length };
  }

  async #read(name: string): Promise<Container> {
    const where = `${this.#storage.location}/${manifestPath(name)}`;
    const bytes = name.includes('/') ? undefined : await this.#storage.read(manifestPath(name));
    if (!bytes) throw new MissingFile(`${where} is missing`);
    try {
      return readContainer(bytes);
    } catch (cause) {
      throw new Error(`Cannot read ${where}`, { cause });
    }
  }
}

const isOurs = ({ _FILE_NAME }: ManifestMeta): boolean => _FILE_NAME.startsWith(OUR_PREFIX);

const identityOf = ({ _FILE }: ManifestEntry): string => `${_FILE._LEVEL} ${_FILE._FILE_NAME}`;

function inPlaceOf(
  parts: readonly ManifestMeta[],
  whole: ManifestMeta,
  metas: readonly ManifestMeta[],
): ManifestMeta[] {
  return metas.flatMap((meta) => (meta === parts[0] ? whole : parts.includes(meta) ? [] : meta));
}

function liveAmong(entries: readonly ManifestEntry[]): ManifestEntry[] {
  const live = new Map<string, ManifestEntry>();
  for (const entry of entries) {
    if (entry._KIND === ADD) live.set(identityOf(entry), entry);
    else live.delete(identityOf(entry));
  }
  return [...live.values()];
}

function entryOf(file: DataFile, kind: number): ManifestEntry {
  const entry = {
    _VERSION: VERSION,
    _KIND: kind,
    _PARTITION: Buffer.from(file.partition, 'base64'),
    _BUCKET: 0,
    _TOTAL_BUCKETS: -1,
    _FILE: {
      _FILE_NAME: file.path.slice(file.path.lastIndexOf('/') + 1),
      _FILE_SIZE: file.bytes,
      _ROW_COUNT: file.rows,
      _MIN_KEY: EMPTY_ROW,
      _MAX_KEY: EMPTY_ROW,
      _KEY_STATS: NO_STATS,
      _VALUE_STATS: NO_STATS,
      _MIN_SEQUENCE_NUMBER: file.firstSequence,
      _MAX_SEQUENCE_NUMBER: file.firstSequence + file.rows - 1,
      _SCHEMA_ID: file.schemaId,
      _LEVEL: 0,
      _EXTRA_FILES: [],
      _CREATION_TIME: file.createdMs,
      _DELETE_ROW_COUNT: 0,
      _FILE_SOURCE: 0,
      _VALUE_STATS_COLS: [],
    },
  };
  return entry;
}
