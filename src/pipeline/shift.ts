import { Signal } from '../platform/async.ts';
import { Alarm, type Clock } from '../platform/clock.ts';

/** The life of a loop that works in the background: its pauses, which can be cut short, and its end. */
export class Shift {
  readonly #clock: Clock;
  readonly #woken = new Signal();
  readonly #alarm: Alarm;
  #isOver = false;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#alarm = new Alarm(clock, () => this.wake());
  }

  get isOver(): boolean {
    return this.#isOver;
  }

  /** Waits this long, or until the shift ends, or until `wake` finds that `isDue` holds. One pause at a time. */
  async pause(ms: number, isDue = (): boolean => false): Promise<void> {
    const until = this.#clock.elapsed() + ms;
    while (!this.#isOver && !isDue() && this.#clock.elapsed() < until) {
      this.#alarm.ringWithin(until - this.#clock.elapsed());
      await this.#woken.wait();
    }
    this.#alarm.cancel();
  }

  wake(): void {
    this.#woken.notify();
  }

  end(): void {
    this.#isOver = true;
    this.wake();
  }
}
