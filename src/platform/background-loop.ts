import { Signal } from './async.ts';
import { Alarm, type Clock } from './clock.ts';

/** Controls a loop that runs in the background: it can pause, be woken early, and be told to end. */
export class BackgroundLoop {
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

  /** Waits this long, or until the loop ends, or until `wake` finds that `isDue` holds. One pause at a time. */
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
