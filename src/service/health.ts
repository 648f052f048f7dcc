import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ComponentContext } from '../pipeline/component.ts';
import { Alarm, type Clock } from '../platform/clock.ts';
import { makeFolder, replaceFile } from '../storage/disk.ts';
import { describeError } from '../platform/errors.ts';
import { type Event, EVENT_LEVELS, type EventName } from '../platform/events.ts';
import type { StatePlace } from '../storage/journal.ts';
import type { ComponentStatus } from './status.ts';

type Place = Omit<StatePlace, 'report'>;

export interface ComponentHealth {
  readonly events: ComponentStatus['events'];
  /** What is failing now, by the part of the component. */
  readonly troubles: Record<string, string>;
}

/** These can come with every batch, so each is logged at most this often. All are counted. */
const FREQUENT = new Set<EventName>([
  'unparsed',
  'misread',
  'record-split',
  'hole-skipped',
  'route-overflow',
  'set-aside',
  'record-deferred',
  'record-superseded',
  'record-failed',
  'notification-failed',
  'sender-refused',
]);
/** While one of these parts is in trouble, an appender takes no records: it has failed, hangs, or has no room. */
const HALTING = ['appender', 'destination', 'folders', 'failed-records', 'room'];
const FREQUENT_INTERVAL_MS = 10_000;
const SAVE_INTERVAL_MS = 5000;
const FILE_NAME = 'health.json';

/** Nothing depends on this file but `status`, so one that is missing or damaged just means a clean sheet. */
function load(stateDir: string): Record<string, ComponentHealth> {
  try {
    return JSON.parse(readFileSync(join(stateDir, FILE_NAME), 'utf8')) as Record<string, ComponentHealth>;
  } catch {
    return {};
  }
}

/** Turns events into log lines and counters, and keeps what `status` shows of them, also for after a stop. */
export class Health {
  readonly #place: Place;
  readonly #clock: Clock;
  readonly #log: (event: Event) => void;
  readonly #components: Map<string, ComponentHealth>;
  readonly #loggedAt = new Map<string, number>();
  readonly #alarm: Alarm;

  constructor(place: Place, clock: Clock, log: (event: Event) => void) {
    this.#place = place;
    this.#clock = clock;
    this.#log = log;
    this.#components = new Map(Object.entries(load(place.stateDir)));
    this.#alarm = new Alarm(clock, () => this.save());
  }

  of(id: string): ComponentHealth {
    const health = this.#components.get(id) ?? { events: {}, troubles: {} };
    this.#components.set(id, health);
    return health;
  }

  isHalted(appenderId: string): boolean {
    const { troubles } = this.of(appenderId);
    return HALTING.some((part) => part in troubles);
  }

  /** What was failing in an earlier run is tried afresh. The parts in `kept` stay failing until they are seen to work. */
  forgetFailures(id: string, ...kept: string[]): void {
    const troubles = Object.entries(this.of(id).troubles).filter(([part]) => kept.includes(part));
    this.#components.set(id, { ...this.of(id), troubles: Object.fromEntries(troubles) });
  }

  /** How one component reports, under the name that the log gives it. */
  reporterFor(id: string, component: string): Pick<ComponentContext, 'report' | 'reportHealth'> {
    return {
      report: (name, message, count = 1) => this.#report(id, { component, name, message, count }),
      reportHealth: (part, error) => this.#reportHealth(id, component, part, error),
    };
  }

  #report(id: string, event: Event): void {
    const { events } = this.of(id);
    const lastAt = new Date(this.#clock.now()).toISOString();
    events[event.name] = {
      count: (events[event.name]?.count ?? 0) + event.count,
      lastAt,
      lastMessage: event.message,
    };
    // A count of lost bytes must not be lost itself.
    this.#alarm.ringWithin(event.name === 'bytes-lost' ? 0 : SAVE_INTERVAL_MS);
    if (EVENT_LEVELS[event.name] !== 'debug' && !this.#isTooSoon(id, event.name)) this.#log(event);
  }

  /** Only a change is an event, so a retry that fails the same way is not logged again. */
  #reportHealth(id: string, component: string, part: string, error: unknown): void {
    const { troubles } = this.of(id);
    const message = error === undefined ? undefined : describeError(error);
    const before = troubles[part];
    if (message === before) return;
    if (message === undefined) delete troubles[part];
    else troubles[part] = message;
    const event =
      message === undefined
        ? { name: 'resumed' as const, message: `Working again, after: ${before}` }
        : { name: 'failed' as const, message };
    this.#report(id, { ...event, component, count: 1 });
  }

  save(): void {
    const { disk, stateDir, readOnly } = this.#place;
    this.#alarm.cancel();
    if (readOnly) return;
    try {
      makeFolder(disk, stateDir, 0o700);
      replaceFile(
        disk,
        join(stateDir, FILE_NAME),
        Buffer.from(JSON.stringify(Object.fromEntries(this.#components))),
      );
    } catch {
      // On a full disk the running service still answers `status` from memory.
    }
  }

  #isTooSoon(id: string, name: EventName): boolean {
    if (!FREQUENT.has(name)) return false;
    const now = this.#clock.elapsed();
    if (now - (this.#loggedAt.get(`${id} ${name}`) ?? -Infinity) < FREQUENT_INTERVAL_MS) return true;
    this.#loggedAt.set(`${id} ${name}`, now);
    return false;
  }
}
