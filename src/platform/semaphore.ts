/** Limits how many jobs run at once. Jobs start in the order in which they were submitted. */
export class Semaphore {
  readonly #count: number;
  readonly #waiting: { readonly needs: number; readonly begin: () => void }[] = [];
  #free: number;

  constructor(count: number) {
    this.#count = this.#free = count;
  }

  run<T>(job: () => Promise<T>): Promise<T> {
    return this.#run(1, job);
  }

  /** Runs a job while no other does. */
  runAlone<T>(job: () => Promise<T>): Promise<T> {
    return this.#run(this.#count, job);
  }

  async #run<T>(needs: number, job: () => Promise<T>): Promise<T> {
    await new Promise<void>((begin) => {
      this.#waiting.push({ needs, begin });
      this.#admit();
    });
    try {
      return await job();
    } finally {
      this.#free += needs;
      this.#admit();
    }
  }

  #admit(): void {
    while ((this.#waiting[0]?.needs ?? Infinity) <= this.#free) {
      const { needs, begin } = this.#waiting.shift()!;
      this.#free -= needs;
      begin();
    }
  }
}
