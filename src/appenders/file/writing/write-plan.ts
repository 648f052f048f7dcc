import { crc32 } from 'node:zlib';
import { countLines } from '../../../framing/kernel/index.ts';
import type { Delivery, Ending } from '../../../pipeline/appender.ts';
import type { Rendered } from '../../../pipeline/rendering.ts';
import { applyFill, type Intent, type Ledger, type OutputFile, type Step } from '../ledger.ts';
import { OTHER } from '../names/file-pattern.ts';
import { type Naming, stagedPathFor } from '../names/naming.ts';
import type { Period, PeriodRule } from './periods.ts';

export interface Triggers {
  readonly maxBytes: number;
  readonly periods: PeriodRule | undefined;
  readonly byRecord: boolean;
  readonly maxRoutes: number;
}

/** Where a slot's next file is, and what is in it already. */
export type Opening = Pick<OutputFile, 'path' | 'length' | 'lastWriteMs'>;

export interface Opener {
  /** `previous` is the file that this plan has just rolled: the disk does not show that yet. */
  next(route: string, slot: string, timeMs: number, previous: OutputFile | undefined): Opening;
}

/** A clock set back by more than this ends the period, which might otherwise last for years. */
const CLOCK_STEP_MS = 60_000;
/** Under `rollBy: record` a period that is over may still be getting its backlog, so it is closed only by a pause. */
const BACKLOG_PAUSE_MS = 5000;
const LATE_RECORDS_PAUSE_MS = 60_000;

/** The index of the first record that ends after `offset`, or else of the last. */
function recordAfter(ends: Uint32Array, offset: number): number {
  let [low, high] = [0, ends.length - 1];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ends[middle]! > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The end of the first record that ends after `offset`. */
function recordEndAfter({ bytes, ends }: Rendered, offset: number): number {
  if (offset >= bytes.length) return bytes.length;
  return ends ? ends[recordAfter(ends, offset)]! : bytes.indexOf(10, offset) + 1;
}

function recordsBetween({ rendered: { bytes, ends }, count }: Delivery, start: number, end: number): number {
  if (ends) return recordAfter(ends, end - 1) + 1 - recordAfter(ends, start);
  return count !== undefined && end - start === bytes.length ? count : countLines(bytes.subarray(start, end));
}

/** Decides which files get which bytes, and when they roll. It changes nothing: the result is `steps`. */
export class WritePlan {
  readonly steps: Step[] = [];
  /** The steps again, by the batch that they write. */
  readonly intents: Intent[] = [];
  /** The bytes of each step that is a fill. */
  readonly fills: Buffer[] = [];
  /** How many records went to `_other`. */
  strays = 0;
  /** After `rollDue`: when the next file will be due. */
  nextDueMs = Infinity;
  readonly #ledger: Ledger;
  readonly #naming: Naming;
  readonly #triggers: Triggers;
  readonly #opener: Opener;
  #nowMs: number;
  /** The slots that this plan has touched, as they will be. */
  readonly #slots = new Map<string, OutputFile | undefined>();
  readonly #rolled = new Map<string, OutputFile>();
  #nextId: number;
  #routes: Set<string> | undefined;

  constructor(ledger: Ledger, naming: Naming, triggers: Triggers, opener: Opener, nowMs: number) {
    this.#ledger = ledger;
    this.#naming = naming;
    this.#triggers = triggers;
    this.#opener = opener;
    this.#nowMs = nowMs;
    this.#nextId = ledger.nextId;
  }

  write(delivery: Delivery): void {
    const { provenance } = delivery;
    const firstStep = this.steps.length;
    this.#nowMs = provenance.arrivalMs;
    this.#writeRuns(delivery);
    this.intents.push({ batch: provenance, steps: this.steps.slice(firstStep) });
  }

  /** Makes sure that a route has a file. An empty one starts its period at `begunMs`, or else with its first record. */
  ensure(route: string, begunMs: number | undefined): OutputFile {
    return this.#current(route) ?? this.#open(route, route, begunMs);
  }

  /** Rolls a file that is already finished. */
  adopt(route: string, opening: Opening): void {
    const file = { id: this.#nextId++, route, slot: opening.path, foundLength: opening.length, ...opening };
    this.steps.push({ open: file });
    this.retire(file);
  }

  /** Ends a file's time as the one being written. An empty file is never archived. */
  retire(file: OutputFile): void {
    if (file.length === 0) return this.drop(file);
    const { stagedPath = file.path } = file;
    const period = this.#periodOf(file);
    this.steps.push({ roll: file.id, stagedPath, dateMs: period?.dateMs ?? file.lastWriteMs });
    this.#slots.set(file.slot, undefined);
    this.#rolled.set(file.slot, file);
  }

  /** Rolls a route's file if it has at least this many bytes. */
  rollIfAtLeast(route: string, bytes: number): void {
    const file = this.#current(route);
    if (file && file.length >= bytes) this.retire(file);
  }

  /** Forgets a file and leaves it where it is. */
  drop(file: OutputFile): void {
    this.steps.push({ drop: file.id });
    this.#slots.set(file.slot, undefined);
    this.#rolled.delete(file.slot);
  }

  /** Rolls what no record has come to roll. A stop starts no roll, but leaves no file of late records open. */
  rollDue(occasion: Ending | 'working', recreates: boolean): void {
    for (const file of this.#ledger.writing.values()) {
      const isMain = file.slot === file.route;
      if (isMain && (occasion === 'stop' || occasion === 'reload')) continue;
      const dueMs = this.#dueMs(file, occasion !== 'working');
      if (dueMs > this.#nowMs) {
        this.nextDueMs = Math.min(this.nextDueMs, dueMs);
      } else {
        this.retire(file);
        if (isMain && recreates) this.ensure(file.route, undefined);
      }
    }
  }

  /** `isFinal`: no more records will come, so there is no pause to wait for. */
  #dueMs(file: OutputFile, isFinal: boolean): number {
    const pauseMs = file.slot === file.route ? BACKLOG_PAUSE_MS : LATE_RECORDS_PAUSE_MS;
    const pausedMs = isFinal || file.lastWriteMs > this.#nowMs ? -Infinity : file.lastWriteMs + pauseMs;
    if (file.slot !== file.route) return pausedMs;
    const period = file.length > 0 ? this.#periodOf(file) : undefined;
    if (!period) return Infinity;
    return this.#triggers.byRecord ? Math.max(period.endMs, pausedMs) : period.endMs;
  }

  #writeRuns(delivery: Delivery): void {
    const { bytes, ends, runs } = delivery.rendered;
    if (!ends || !runs) return this.#writeRun(delivery, '', 0, 0, bytes.length);
    let record = 0;
    for (const { route: values, count } of runs) {
      const route = this.#admit(this.#naming.routeOf(values));
      if (route.split('/').includes(OTHER)) this.strays += count;
      this.#writeRun(delivery, route, record, ends[record - 1] ?? 0, ends[record + count - 1]!);
      record += count;
    }
  }

  #writeRun(delivery: Delivery, route: string, firstRecord: number, start: number, end: number): void {
    const { rendered } = delivery;
    const { ends, timestamps } = rendered;
    let record = firstRecord;
    for (let at = start; at < end;) {
      const file = this.#fileFor(route, timestamps?.[record] ?? this.#nowMs);
      let until = Math.min(end, recordEndAfter(rendered, at + this.#triggers.maxBytes - file.length));
      let timesMs: [number, number] | undefined;
      if (ends && timestamps) {
        const { startMs, endMs } = this.#periodOf(file)!;
        timesMs = [Infinity, -Infinity];
        do {
          timesMs[0] = Math.min(timesMs[0], timestamps[record]!);
          timesMs[1] = Math.max(timesMs[1], timestamps[record++]!);
        } while (ends[record]! <= until && timestamps[record]! >= startMs && timestamps[record]! < endMs);
        until = ends[record - 1]!;
      }
      const bytes = rendered.bytes.subarray(at, until);
      const crcBefore = file.crc ?? 0;
      const facts = {
        crc: crc32(bytes, crcBefore),
        crcBefore,
        records: recordsBetween(delivery, at, until),
        timesMs,
      };
      const fill = { fill: file.id, offset: file.length, length: bytes.length, ...facts };
      this.fills.push(bytes);
      this.steps.push(fill);
      applyFill(file, fill, this.#nowMs);
      at = until;
    }
  }

  /** The file for a record of this time, rolling first if a trigger says so. */
  #fileFor(route: string, timeMs: number): OutputFile {
    const slot = this.#slotFor(route, timeMs);
    let begunMs = timeMs;
    for (;;) {
      const file = this.#current(slot) ?? this.#open(route, slot, begunMs, timeMs);
      const inPeriod = this.#isInPeriod(file, timeMs);
      if (inPeriod && file.length <= this.#triggers.maxBytes) return file;
      // A roll for size leaves the period as it is.
      begunMs = inPeriod ? (file.begunMs ?? timeMs) : timeMs;
      this.retire(file);
    }
  }

  /** Records that are late, or dated in the future, get files of their own, so that they cannot make the main one flap. */
  #slotFor(route: string, timeMs: number): string {
    const { periods, byRecord } = this.#triggers;
    if (!periods || !byRecord) return route;
    const main = this.#current(route);
    const current = main && main.length > 0 ? this.#periodOf(main) : undefined;
    if (current && timeMs >= current.startMs && timeMs < current.endMs) return route;
    const { startMs } = periods.from(timeMs);
    const isAside = (current && timeMs < current.startMs) || startMs > this.#nowMs + CLOCK_STEP_MS;
    return isAside ? `${route}@${startMs}` : route;
  }

  #isInPeriod(file: OutputFile, timeMs: number): boolean {
    if (!this.#triggers.periods) return true;
    const period = this.#periodOf(file);
    const slackMs = this.#triggers.byRecord ? 0 : CLOCK_STEP_MS;
    return period !== undefined && timeMs >= period.startMs - slackMs && timeMs < period.endMs;
  }

  /** A file that was written before there was a time trigger can span periods. It belongs to that of its last write. */
  #periodOf({ begunMs, lastWriteMs, length }: OutputFile): Period | undefined {
    const { periods, byRecord } = this.#triggers;
    const first = begunMs === undefined ? undefined : periods?.from(begunMs);
    return first && !byRecord && length > 0 && lastWriteMs >= first.endMs
      ? periods!.from(lastWriteMs)
      : first;
  }

  #current(slot: string): OutputFile | undefined {
    if (!this.#slots.has(slot)) {
      const file = this.#ledger.writing.get(slot);
      this.#slots.set(slot, file && { ...file });
    }
    return this.#slots.get(slot);
  }

  #open(route: string, slot: string, begunMs: number | undefined, timeMs = this.#nowMs): OutputFile {
    const opening = this.#opener.next(route, slot, timeMs, this.#rolled.get(slot));
    const id = this.#nextId++;
    const stagedPath = slot === route && this.#naming.active ? stagedPathFor(opening.path) : undefined;
    const file = {
      id,
      route,
      slot,
      stagedPath,
      ...opening,
      foundLength: opening.length,
      begunMs: opening.length > 0 ? opening.lastWriteMs : begunMs,
    };
    this.steps.push({ open: { ...file } });
    this.#slots.set(slot, file);
    return file;
  }

  /** The route itself, or `_other` if it would be one too many. */
  #admit(route: string): string {
    if (this.#ledger.writing.has(route) || route === this.#naming.otherRoute) return route;
    this.#routes ??= new Set([...this.#ledger.writing.values()].map((file) => file.route));
    this.#routes.delete(this.#naming.otherRoute);
    if (!this.#routes.has(route) && this.#routes.size >= this.#triggers.maxRoutes)
      return this.#naming.otherRoute;
    this.#routes.add(route);
    return route;
  }
}
