// Reads a table with none of the code that wrote it. Its files are a function from a path to bytes.
import { Readable } from 'node:stream';
import { gunzipSync } from 'node:zlib';
import avro from 'avsc';
import { parquetReadObjects } from 'hyparquet';

export const avroRecords = (bytes) => Readable.from([bytes]).pipe(new avro.streams.BlockDecoder()).toArray();

export class TableReader {
  /** `paths()` lists every file of the table. */
  constructor(paths, read) {
    Object.assign(this, { paths, read });
  }

  ids(kind) {
    const pattern = new RegExp(`^${kind}/${kind}-(\\d+)$`);
    const ids = this.paths().flatMap((path) => pattern.exec(path)?.[1] ?? []);
    return ids.map(Number).sort((a, b) => a - b);
  }

  json = (kind, id = this.ids(kind).at(-1)) =>
    id === undefined ? undefined : JSON.parse(this.read(`${kind}/${kind}-${id}`));
  snapshot = (id?) => this.json('snapshot', id);
  schema = (id?) => this.json('schema', id);
  columns = () => Object.fromEntries(this.schema().fields.map(({ name, type }) => [name, type]));
  count = () => this.snapshot()?.totalRecordCount ?? 0;
  avro = (name) => avroRecords(this.read(`manifest/${name}`));

  async manifests(snapshot = this.snapshot()) {
    if (!snapshot) return [];
    return [
      ...(await this.avro(snapshot.baseManifestList)),
      ...(await this.avro(snapshot.deltaManifestList)),
    ];
  }

  /** The live data files, in the order of their rows. */
  async files(snapshot = this.snapshot()) {
    const pathOf = new Map(this.paths().map((path) => [path.split('/').at(-1), path]));
    let files = [];
    for (const { _FILE_NAME: manifest } of await this.manifests(snapshot)) {
      for (const { _KIND: kind, _FILE: file } of await this.avro(manifest)) {
        const { _FILE_NAME: name, _MIN_SEQUENCE_NUMBER: first } = file;
        if (kind === 0) files.push({ name, first, path: pathOf.get(name) });
        else files = files.filter((other) => other.name !== name);
      }
    }
    return files.sort((a, b) => a.first - b.first);
  }

  async rows(snapshot = this.snapshot()) {
    const nulls = Object.fromEntries(Object.keys(this.columns()).map((name) => [name, null]));
    const parts = [];
    for (const { path } of await this.files(snapshot)) {
      const file = new Uint8Array(this.read(path)).buffer;
      const rows = await parquetReadObjects({
        file,
        compressors: { GZIP: (page) => new Uint8Array(gunzipSync(page)) },
      });
      parts.push(rows.map((row) => ({ ...nulls, ...row })));
    }
    return parts.flat();
  }

  /** The data files and manifests that no snapshot uses. */
  async orphans() {
    const used = new Set();
    for (const id of this.ids('snapshot')) {
      const snapshot = this.snapshot(id);
      used.add(snapshot.baseManifestList).add(snapshot.deltaManifestList);
      for (const { _FILE_NAME: name } of await this.manifests(snapshot)) used.add(name);
      for (const { name } of await this.files(snapshot)) used.add(name);
    }
    return this.paths().filter(
      (path) => !/^(?:schema|snapshot|tag|consumer)\//.test(path) && !used.has(path.split('/').at(-1)),
    );
  }
}
