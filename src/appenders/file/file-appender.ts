import { dirname } from 'node:path';
import type { Appender, AppenderContext, Delivery, Ending } from '../../pipeline/appender.ts';
import { type Mark, Progress } from '../../pipeline/progress.ts';
import { Mutex, Serial } from '../../platform/async.ts';
import { Alarm } from '../../platform/clock.ts';
import { makeFolder, statOf } from '../../storage/disk.ts';
import { Journal } from '../../storage/journal.ts';
import { lock, type Unlock } from '../../storage/lock.ts';
import { type Permissions, permissionsOf } from '../../storage/permissions.ts';
import { Archiver } from './archives/archiver.ts';
import { ArchiveJobs } from './archives/jobs.ts';
import { unusedOptions } from './archives/retention.ts';
import { type Intent, Ledger, type LedgerEntry, marksOf, type Session, type Step } from './ledger.ts';
import { adoptRoutes, ensureOutputFolder, relocate } from './location.ts';
import { PositionsFile, writtenByOthers } from './positions-file.ts';
import type { Settings } from './settings.ts';
import { planStart } from './starting.ts';
import { DiskBudget } from './writing/disk-budget.ts';
import { DiskOpener } from './writing/opener.ts';
import { Outputs } from './writing/outputs.ts';
import { canBeUndone, Recovery } from './writing/recovery.ts';
import { WritePlan } from './writing/write-plan.ts';

const CHECKPOINT_INTERVAL_MS = 1000;
/** Batches this large come only from a backlog. */
const BACKLOG_BYTES = 128 * 1024;
/** Syncing as the bytes come keeps the device busy beside the writes, and leaves little for the last sync. */
const CHECKPOINT_BYTES = 32 * 1024 * 1024;
/** If syncs stall, writing waits here, so that the journal and the time to recover stay bounded. */
const MOST_PENDING_INTENTS = 20_000;

/**
 * Writes rolling files, exactly once.
 *
 * 1. Each batch is planned as steps, journalled as an intent, and only then written. Several may go together.
 * 2. A checkpoint syncs the sources and outputs, and then saves the positions of the intents before it.
 * 3. Files that were rolled before a checkpoint go to the archiver.
 */
export class FileAppender implements Appender {
  readonly takesSeveral = true;
  readonly #settings: Settings;
  readonly #context: AppenderContext;
  readonly #permissions: Permissions;
  readonly #ledger = new Ledger();
  readonly #journal: Journal<LedgerEntry>;
  readonly #outputs: Outputs;
  readonly #archiver: Archiver;
  readonly #jobs: ArchiveJobs;
  readonly #budget: DiskBudget;
  readonly #positions: PositionsFile;
  readonly #writing = new Mutex();
  readonly #checkpoints = new Serial(() => this.#checkpoint());
  readonly #checkpointAlarm: Alarm;
  readonly #rollAlarm: Alarm;
  readonly #unlocks: Unlock[] = [];
  /** How many of the pending intents are carried out. Only those of the last entry can be under way, or have failed. */
  #performed = 0;
  #unsyncedBytes = 0;
  /** The files with ids below this are known to the journal even after a power failure. */
  #durableIds = 0;
  /** Once a write or sync has failed, the ledger and the files may disagree, and only recovery can go on. */
  #isBroken = false;
  /** Once a batch has been left for the next run, no later one may go ahead of it. */
  #isInterrupted = false;

  constructor(settings: Settings, context: AppenderContext) {
    const { options } = settings;
    const ledger = this.#ledger;
    const permissions = permissionsOf(options);
    const journal = new Journal(context, ledger);
    // The first entry of each opening replaces the journal with a snapshot, which saves this.
    relocate(settings, ledger);
    this.#permissions = permissions;
    this.#settings = settings;
    this.#context = context;
    this.#journal = journal;
    this.#outputs = new Outputs(context.disk, ledger, permissions, options.randomAccess);
    const archiving = { context, ledger, journal, settings, permissions };
    this.#archiver = new Archiver(archiving);
    this.#jobs = new ArchiveJobs(archiving, this.#archiver);
    this.#budget = new DiskBudget(settings, context, this.#archiver);
    this.#positions = new PositionsFile(settings, context, ledger);
    const { catalogue } = this.#archiver.writer;
    settings.memory.catalogue = catalogue;
    // A new state must not give a file the id of an archive.
    ledger.nextId = Math.max(ledger.nextId, catalogue.nextFileId);
    adoptRoutes(settings.naming, ledger, catalogue);
    this.#checkpointAlarm = new Alarm(context.clock, () => this.#inBackground(this.#checkpoints.run()));
    this.#rollAlarm = new Alarm(context.clock, () => this.#inBackground(this.#rollDue('working')));
  }

  async open(): Promise<Progress> {
    const { options, naming } = this.#settings;
    const { disk, occasion } = this.#context;
    const { phase } = this.#ledger.session;
    for (const path of naming.lockPaths) {
      makeFolder(disk, dirname(path));
      const clash = (holder: string): string =>
        `${options.fileName ?? options.filePattern} is already being written by ${holder}. Stop that one, or choose another name.`;
      this.#unlocks.push(lock(path, clash));
    }
    const adopted = await writtenByOthers(this.#settings, this.#ledger, this.#context.recognise);
    if (phase === 'running' || phase === 'suspect') await this.#recover();
    if (adopted.length > 0) await this.#adopt(adopted);

    const isFreshStart = occasion === 'start' && (phase === 'new' || phase === 'stopped');
    const emptying = options.append ? false : isFreshStart ? true : undefined;
    this.#journal.record({ session: this.#session('running'), emptying });
    // Until this is durable, a power failure would leave a journal that says we stopped cleanly.
    await this.#syncJournal();
    ensureOutputFolder(disk, this.#settings, this.#ledger, this.#permissions);
    this.#positions.save(false);
    for (const stage of planStart(
      this.#settings,
      this.#ledger,
      this.#context.clock.now(),
      occasion === 'start',
    )) {
      const { steps } = await this.#plan(this.#context.clock.now(), stage);
      await this.#rearrange(steps);
    }
    for (const note of unusedOptions(options)) this.#context.report('option-unused', note);
    await this.#jobs.start();
    this.#archiver.background.wake();
    this.#rollAlarm.ringWithin(0);
    return this.#ledger.progress;
  }

  append(...deliveries: Delivery[]): Promise<void> {
    return this.#writing.run(async () => {
      const { options } = this.#settings;
      const archiver = this.#archiver;
      if (archiver.isFull && !(await archiver.progressUntil(() => !archiver.isFull)))
        throw new Error('Too many rolled files are waiting to be archived');
      const bytes = deliveries.reduce((sum, { rendered }) => sum + rendered.bytes.length, 0);
      if (bytes > 0 && !this.#budget.take(bytes))
        this.#isInterrupted ||= !(await this.#budget.waitFor(bytes, () => this.#checkpoints.run()));
      if (this.#isInterrupted) return;
      if (bytes > BACKLOG_BYTES) this.#jobs.noteWrite();
      if (this.#performed > MOST_PENDING_INTENTS) await this.#checkpoints.run();
      const plan = await this.#plan(deliveries[0]!.provenance.arrivalMs, (draft) => {
        for (const delivery of deliveries) draft.write(delivery);
      });
      await this.#carryOut(plan.intents, plan.fills);
      if (plan.strays === 0) return;
      const why = `their value is missing, too long, or past maxRoutes (${options.maxRoutes})`;
      this.#context.report('route-overflow', `${plan.strays} records went to _other: ${why}.`, plan.strays);
    });
  }

  async close(ending: Ending): Promise<void> {
    const { overdue } = this.#context;
    await this.#rollDue(ending);
    this.#rollAlarm.cancel();
    await this.#checkpoints.run();
    const giveUp = (): void => void this.#stopArchiving();
    overdue.addEventListener('abort', giveUp);
    if (overdue.aborted) giveUp();
    try {
      await this.#archiver.background.run();
      await this.#jobs.finish(ending);
    } catch (error) {
      if (!overdue.aborted) throw error;
    } finally {
      overdue.removeEventListener('abort', giveUp);
      await this.#stopArchiving();
      this.#journal.record({ session: this.#session(ending === 'reload' ? 'reloading' : 'stopped') });
      this.#journal.compact();
      this.#positions.save(this.#ledger.pending.length === 0);
    }
  }

  async abandon(): Promise<void> {
    this.#isBroken = true;
    await this.#stopArchiving();
    await this.#writing.run(() => this.#checkpoints.idle());
    this.#checkpointAlarm.cancel();
    this.#rollAlarm.cancel();
    this.#outputs.close();
    this.#journal.close();
    for (const unlock of this.#unlocks.splice(0)) unlock();
  }

  async #stopArchiving(): Promise<void> {
    await Promise.all([this.#jobs.stop(), this.#archiver.stop()]);
  }

  #session(phase: Session['phase']): Session {
    return { phase, bootId: this.#context.disk.bootId, filePattern: this.#settings.options.filePattern };
  }

  /** Drafts a plan. If somebody else has changed one of its files, that file is taken anew, as it is now. */
  async #plan(nowMs: number, draft: (plan: WritePlan) => void): Promise<WritePlan> {
    const { naming, triggers, writesLines } = this.#settings;
    const { disk, report } = this.#context;
    const ledger = this.#ledger;
    const opener = new DiskOpener({
      disk,
      naming,
      ledger,
      catalogue: this.#jobs.catalogue,
      periods: triggers.periods,
      writesLines,
    });
    const plan = new WritePlan(ledger, naming, triggers, opener, nowMs);
    draft(plan);
    const changed = this.#outputs.changedAmong(plan.steps);
    if (changed.length === 0) return plan;
    // No pending intent may refer to a file that the ledger has forgotten.
    await this.#checkpoints.run();
    await this.#rearrange(changed.map(({ id }) => ({ drop: id })));
    for (const { path } of changed) {
      report(
        'output-changed',
        `${path} was moved, deleted or changed by somebody else. Writing goes on at its end.`,
      );
    }
    return this.#plan(nowMs, draft);
  }

  #mustBeSound(): void {
    if (this.#isBroken) throw new Error('An earlier write or sync failed');
  }

  #inBackground(work: Promise<void>): void {
    work.catch(this.#context.fail);
  }

  async #adopt(marks: readonly Mark[]): Promise<void> {
    await this.#context.checkpointSources();
    this.#journal.record({ adopted: marks });
    this.#context.report(
      'state-adopted',
      `The output was last written with other state. ${marks.length} of its logs carry on where that stopped.`,
    );
  }

  async #recover(): Promise<void> {
    const { session, pending, writing } = this.#ledger;
    const { disk, report, checkpointSources } = this.#context;
    const lostIntents =
      this.#journal.condition === 'torn' &&
      [...writing.values()].some((file) => (statOf(file.path)?.size ?? 0) > file.length);
    const trustsWrites =
      session.phase === 'running' &&
      session.bootId === disk.bootId &&
      !this.#settings.memory.syncFailed &&
      !lostIntents;
    const count = pending.length;
    const entry = await new Recovery(this.#context, this.#ledger, this.#outputs, trustsWrites).run(
      this.#settings.writesLines,
    );
    await checkpointSources();
    await this.#syncOutputs();
    this.#journal.record(entry);
    this.#settings.memory.syncFailed = false;
    report(
      'recovered',
      `Recovered from ${trustsWrites ? 'an interrupted run' : 'a power failure or a failed sync'}, with ${count} writes since the last checkpoint.`,
    );
  }

  async #rearrange(steps: readonly Step[]): Promise<void> {
    this.#mustBeSound();
    if (steps.length > 0) await this.#carryOut([{ steps }], []);
  }

  /** `fills` has the bytes of each step that is one. */
  async #carryOut(intents: readonly Intent[], fills: readonly Buffer[]): Promise<void> {
    this.#mustBeSound();
    const steps = intents.flatMap((intent) => intent.steps);
    const rearranges = steps.some((step) => !('fill' in step));
    try {
      this.#journal.record({ intents });
      if (rearranges && !canBeUndone(steps, this.#ledger, this.#durableIds)) await this.#syncJournal();
      await this.#outputs.perform(steps, fills);
    } catch (error) {
      this.#isBroken = true;
      throw error;
    }
    this.#performed += intents.length;
    for (const { length } of fills) this.#unsyncedBytes += length;
    this.#checkpointAlarm.ringWithin(
      rearranges || this.#unsyncedBytes >= CHECKPOINT_BYTES ? 0 : CHECKPOINT_INTERVAL_MS,
    );
    if (!rearranges) return;
    if (intents[0]!.batch) this.#rollAlarm.ringWithin(0);
    for (const step of steps) {
      if ('roll' in step)
        this.#context.report('rolled', `Rolled ${this.#ledger.files.get(step.roll)!.path}.`);
    }
  }

  /** Rolls the files whose periods have ended in silence. */
  #rollDue(occasion: Ending | 'working'): Promise<void> {
    return this.#writing.run(async () => {
      const nowMs = this.#context.clock.now();
      const plan = await this.#plan(nowMs, (draft) => draft.rollDue(occasion, this.#settings.createsEagerly));
      await this.#rearrange(plan.steps);
      this.#rollAlarm.ringWithin(plan.nextDueMs - nowMs);
    });
  }

  async #checkpoint(): Promise<void> {
    this.#mustBeSound();
    const intents = this.#ledger.pending.slice(0, this.#performed);
    if (intents.length === 0) return;
    this.#unsyncedBytes = 0;
    const results = await Promise.allSettled([this.#context.checkpointSources(), this.#syncOutputs()]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    this.#journal.record({ checkpoint: intents.length });
    this.#performed -= intents.length;
    this.#ledger.progress.sweep(this.#context.isKnown);
    await this.#syncJournal();
    const marks = marksOf(intents);
    this.#positions.noteCommit(marks);
    this.#context.committed(new Progress(marks));
    const mayDelete = this.#settings.retention.maxAppenderBytes < Infinity;
    if (mayDelete || intents.some(({ steps }) => steps.some((step) => !('fill' in step))))
      this.#archiver.background.wake();
  }

  async #syncJournal(): Promise<void> {
    const { nextId } = this.#ledger;
    await this.#journal.sync();
    this.#durableIds = Math.max(this.#durableIds, nextId);
  }

  async #syncOutputs(): Promise<void> {
    try {
      await this.#outputs.sync();
    } catch (cause) {
      // The kernel reports a lost write once, so a later sync would succeed without it.
      this.#isBroken = true;
      this.#settings.memory.syncFailed = true;
      this.#journal.record({ session: { ...this.#ledger.session, phase: 'suspect' } });
      throw new Error('Cannot sync the output', { cause });
    }
  }
}
