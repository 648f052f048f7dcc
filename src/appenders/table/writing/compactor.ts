// Joins a table's small files. The slow part, reading and joining, changes nothing and runs beside the appender.
import { inParallel } from '../../../platform/async.ts';
import type { Table } from '../catalog.ts';
import { type DataFile, Manifests } from '../paimon/manifests.ts';
import { isWriteOnly } from '../paimon/writer-options.ts';
import { isOurTable, writableType } from '../rows/mapping.ts';
import { FILES_TO_JOIN, IDLE_MS, planCompaction } from './compaction-plan.ts';
import { newDataPath, writerOf } from './data-paths.ts';
import type { Destination } from './destination.ts';
import type { TableState } from './table-state.ts';
import type { Workers } from './workers.ts';

const READS_AT_ONCE = 8;

/** A file that is not yet written, and the files that it replaces. */
export interface Joined {
  readonly file: DataFile;
  readonly bytes: Uint8Array;
  readonly replaces: readonly DataFile[];
}

export class Compactor {
  readonly #destination: Destination;
  readonly #state: TableState;
  readonly #workers: Workers;
  /** Files that turned out not to be ours to join. */
  readonly #unfit = new Set<string>();
  /** Looking reads every manifest, so it waits for this many files. An earlier run may have left any number. */
  #filesUntilDue = 0;

  constructor(destination: Destination, state: TableState, workers: Workers) {
    this.#destination = destination;
    this.#state = state;
    this.#workers = workers;
  }

  get isDue(): boolean {
    const { table } = this.#destination;
    if (!table || this.#filesUntilDue > 0) return false;
    return isOurTable(table.schema) && !table.isManaged && !isWriteOnly(table.schema.options);
  }

  noteAdded(count: number): void {
    this.#filesUntilDue -= count;
  }

  /** One round. It gives nothing if there is nothing worth joining, and is due again at once if there was. */
  async join(): Promise<Joined[]> {
    const { context } = this.#destination;
    const table = this.#destination.table!;
    this.#filesUntilDue = FILES_TO_JOIN;
    const latest = await table.latestSnapshot();
    // An index marks deleted rows by their places in the files as they are.
    if (!latest || latest.indexManifest) return [];
    const live = await new Manifests(table).plainFiles(latest);
    const groups = planCompaction(
      live.filter((file) => this.#mayJoin(file)),
      context.clock.now(),
    );
    const joined: Joined[] = [];
    for (const group of groups) joined.push(...(await this.#joinGroup(table, group)));
    if (groups.length > 0) this.#filesUntilDue = 0;
    return joined;
  }

  /** Another Skidway may be down with a commit unsettled, and needs its files as evidence when it is back. */
  #mayJoin({ path, createdMs }: DataFile): boolean {
    const { user } = this.#state;
    const isSettled =
      user.includes(writerOf(path) ?? '') || this.#destination.context.clock.now() - createdMs > IDLE_MS;
    return isSettled && !this.#unfit.has(path);
  }

  async #joinGroup({ schema, storage }: Table, group: readonly DataFile[]): Promise<Joined[]> {
    const { options, context } = this.#destination;
    const contents = new Map<DataFile, Buffer>();
    await inParallel(group, READS_AT_ONCE, async (file) => {
      const bytes = await this.#destination.withRetries(() => storage.read(file.path));
      if (bytes) contents.set(file, bytes);
    });
    const found = group.filter((file) => contents.has(file));
    const columns = schema.fields.flatMap((field) => {
      const type = writableType(field);
      return type ? { id: field.id, name: field.name, type } : [];
    });
    const inputs = found.map((file) => contents.get(file)!);
    const { bytes, rows, taken } = await this.#workers.call('merge', inputs, columns, options.compression);
    const replaces = found.filter((_, index) => taken[index]);
    for (const file of group) if (!replaces.includes(file)) this.#unfit.add(file.path);
    if (replaces.length === 0) return [];
    if (rows !== replaces.reduce((sum, file) => sum + file.rows, 0))
      throw new Error(`The files beside ${replaces[0]!.path} do not hold the rows that the manifests say`);
    const first = replaces[0]!;
    const path = newDataPath(first.path.slice(0, first.path.lastIndexOf('/')), this.#state.user);
    const file = {
      ...first,
      path,
      rows,
      bytes: bytes.length,
      schemaId: schema.id,
      createdMs: context.clock.now(),
    };
    return [{ file, bytes, replaces }];
  }
}
