import type { Details } from '../../pipeline/component.ts';
import type { Span } from './memory.ts';
import { type Track, trackOf } from './place.ts';
import type { Watch } from './watch.ts';

/** Messages that a reader may fetch. If they are not this process's own yet, it must claim them before it uses them. */
export interface Stretch extends Span {
  readonly isOwn: boolean;
}

/** This process's part of a stream. Changes to it are announced by `Watch.changed`. */
export interface Share {
  /** How often `tend` is to be called. */
  readonly tendMs: number;
  /** False while more may yet fall to it without any new message. */
  readonly isSettled: boolean;
  tracks(): Track[];
  /** The first stretch beyond a sequence number. */
  next(track: Track, after: number): Stretch | undefined;
  /** Tries to make the messages up to `to` its own. `next` then tells the outcome. */
  claim(track: Track, to: number): Promise<void>;
  tend(): Promise<void>;
  /** A reader has released something. */
  noteDelivery(): void;
  /** Takes on nothing more, ahead of a stop. */
  windDown(): Promise<void>;
  leave(): Promise<void>;
  details(): Details;
}

/** The share of a source that has no group. */
export function everything(watch: Watch): Share {
  let [isFirstStart, isStopping] = [watch.memory.stream !== watch.stream, false];
  const nothing = (): Promise<void> => Promise.resolve();
  return {
    tendMs: 2000,
    isSettled: true,
    tracks: () => watch.filters.map((filter) => trackOf(watch.memory.epoch, filter)),
    next: (_, after) => (isStopping ? undefined : { from: after, to: Infinity, isOwn: true }),
    claim: nothing,
    tend() {
      if (isFirstStart) for (const filter of watch.filters) watch.beginAtOldest(filter);
      isFirstStart = false;
      return nothing();
    },
    noteDelivery() {},
    windDown() {
      isStopping = true;
      return nothing();
    },
    leave: nothing,
    details: () => ({}),
  };
}
