import type { Details } from '../../pipeline/component.ts';
import type { Span } from './source-state.ts';
import { type Track, trackOf } from './positions.ts';
import type { StreamMonitor } from './stream-monitor.ts';

/** Messages that a reader may fetch. If they are not this process's own yet, it must claim them before it uses them. */
export interface ReadableSpan extends Span {
  readonly isOwn: boolean;
}

/** This process's part of a stream. Changes to it are announced by `StreamMonitor.changed`. */
export interface Assignment {
  /** How often `maintain` is to be called. */
  readonly maintainEveryMs: number;
  /** False while more may yet fall to it without any new message. */
  readonly isSettled: boolean;
  tracks(): Track[];
  /** The first readable span beyond a sequence number. */
  next(track: Track, after: number): ReadableSpan | undefined;
  /** Tries to make the messages up to `to` its own. `next` then tells the outcome. */
  claim(track: Track, to: number): Promise<void>;
  maintain(): Promise<void>;
  /** A reader has released something. */
  noteDelivery(): void;
  /** Takes on nothing more, ahead of a stop. */
  stopClaiming(): Promise<void>;
  leave(): Promise<void>;
  details(): Details;
}

/** The assignment of a source that has no group. */
export function wholeStream(monitor: StreamMonitor): Assignment {
  let [isFirstStart, isStopping] = [monitor.state.stream !== monitor.stream, false];
  const nothing = (): Promise<void> => Promise.resolve();
  return {
    maintainEveryMs: 2000,
    isSettled: true,
    tracks: () => monitor.filters.map((filter) => trackOf(monitor.state.epoch, filter)),
    next: (_, after) => (isStopping ? undefined : { from: after, to: Infinity, isOwn: true }),
    claim: nothing,
    maintain() {
      if (isFirstStart) for (const filter of monitor.filters) monitor.beginAtOldest(filter);
      isFirstStart = false;
      return nothing();
    },
    noteDelivery() {},
    stopClaiming() {
      isStopping = true;
      return nothing();
    },
    leave: nothing,
    details: () => ({}),
  };
}
