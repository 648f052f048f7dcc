// How far each log has been written into an output is a fact about that output, so a copy of it lies in the hidden
// folder. With it, a state folder that is new, wrong or lost sends nothing twice. Recovery never depends on it.
import { globSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AppenderContext } from '../../pipeline/appender.ts';
import type { Position } from '../../pipeline/batch.ts';
import type { Mark } from '../../pipeline/progress.ts';
import type { PartitionIdentity } from '../../pipeline/source.ts';
import { Refusal } from '../../platform/errors.ts';
import { statOf } from '../../storage/disk.ts';
import type { Ledger } from './ledger.ts';
import type { Settings } from './settings.ts';

const FORMAT = 1;
/** While logs keep appearing, the file is written no more often than this. */
const REST_MS = 10_000;

interface Saved {
  readonly format: number;
  /** The state that wrote it, and where that was. */
  readonly stateId: string;
  readonly stateDir: string;
  /** Only after a clean stop. Otherwise the output may hold more of these logs than their positions say. */
  readonly isExact: boolean;
  readonly logs: readonly (readonly [identity: PartitionIdentity, position: Position])[];
}

const pathOf = ({ outputFolder }: Settings): string => join(outputFolder, 'positions.json');

/** It is not synced, so a power failure can leave it torn. */
function read(settings: Settings): Saved | undefined {
  try {
    const saved = JSON.parse(readFileSync(pathOf(settings), 'utf8')) as Saved;
    return saved.format === FORMAT ? saved : undefined;
  } catch {
    return undefined;
  }
}

/** Someone who deletes both the state and the visible files wants to start afresh. */
function holdsRecords({ naming }: Settings): boolean {
  return [naming.active?.root, naming.archive.root].some(
    (root) =>
      root !== undefined &&
      globSync('**', { cwd: root }).some(
        (name) => naming.owns(join(root, name)) && statOf(join(root, name))?.size,
      ),
  );
}

/** The positions that other state has reached in our logs, where they are past ours. Refuses if they are uncertain. */
export async function writtenByOthers(
  settings: Settings,
  { location, progress }: Ledger,
  recognise: AppenderContext['recognise'],
): Promise<Mark[]> {
  const { fileName, filePattern, append } = settings.options;
  const saved = read(settings);
  if (!saved || saved.stateId === location!.stateId || !append || !holdsRecords(settings)) return [];
  const marks: Mark[] = [];
  for (const [identity, position] of saved.logs) {
    for (const [source, partition] of await recognise(identity)) marks.push([source, partition, position]);
  }
  if (marks.length > 0 && !saved.isExact) {
    throw new Refusal(
      `${fileName ?? filePattern} already holds records of these logs. They were written with the state in ${saved.stateDir}, ` +
        `by a run that has not stopped cleanly, and this is other state. Run with that state, as in \`skidway run --state-dir ${saved.stateDir}\`. ` +
        `If it is lost, \`rm ${pathOf(settings)}\` lets the logs be sent again from their beginning.`,
    );
  }
  return marks.filter(
    ([source, partition, position]) => position > (progress.of(source).get(partition) ?? 0),
  );
}

export class PositionsFile {
  readonly #context: AppenderContext;
  readonly #ledger: Ledger;
  readonly #path: string;
  #listed = new Set<string>();
  #hasUnlisted = false;
  #restUntil = -Infinity;

  constructor(settings: Settings, context: AppenderContext, ledger: Ledger) {
    this.#context = context;
    this.#ledger = ledger;
    this.#path = pathOf(settings);
  }

  /** Keeps the list of logs current. Their positions matter only at a stop. */
  noteCommit(marks: readonly Mark[]): void {
    const nowMs = this.#context.clock.elapsed();
    this.#hasUnlisted ||= marks.some(([source, partition]) => !this.#listed.has(`${source} ${partition}`));
    if (!this.#hasUnlisted || nowMs < this.#restUntil) return;
    this.#restUntil = nowMs + REST_MS;
    this.save(false);
  }

  save(isExact: boolean): void {
    const { identityOf, stateDir } = this.#context;
    const marks = this.#ledger.progress.marks();
    const saved: Saved = {
      format: FORMAT,
      stateId: this.#ledger.location!.stateId,
      stateDir: join(stateDir, '../..'),
      isExact,
      logs: marks.flatMap(([source, partition, position]) => {
        const identity = identityOf(source, partition);
        return identity ? [[identity, position] as const] : [];
      }),
    };
    this.#listed = new Set(marks.map(([source, partition]) => `${source} ${partition}`));
    this.#hasUnlisted = false;
    try {
      writeFileSync(`${this.#path}.tmp`, JSON.stringify(saved), { mode: 0o600 });
      renameSync(`${this.#path}.tmp`, this.#path);
    } catch {
      // A full disk must not stop the work that frees it. No positions are better than outdated ones.
      for (const path of [this.#path, `${this.#path}.tmp`]) rmSync(path, { force: true });
    }
  }
}
