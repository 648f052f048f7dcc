// The last minutes of throughput and lag, so that a page that has just opened has charts to show.
import type { Throughput } from '../pipeline/figures.ts';
import type { Service } from '../service/service.ts';
import type { ServiceStatus } from '../service/status.ts';

/** Each is per second. */
export type Rates = Required<Readonly<Throughput>>;

export interface Point extends Rates {
  readonly timeMs: number;
  readonly lagBytes: number;
}

const KEPT_MS = 15 * 60_000;
const UNWATCHED_INTERVAL_MS = 5000;
const SHORTEST_INTERVAL_MS = 900;

function ratesOf(rate: (key: keyof Rates) => number): Rates {
  return { bytesRead: rate('bytesRead'), bytesWritten: rate('bytesWritten'), records: rate('records') };
}

export class Pulse {
  points: Point[] = [];
  /** The latest, by appender. */
  rates: Record<string, Rates> = {};
  readonly #service: Service;
  readonly #timer: NodeJS.Timeout;
  #last: { atMs: number; totals: Map<string, Throughput | undefined> } | undefined;

  constructor(service: Service) {
    this.#service = service;
    const beat = (): void => void this.status().catch(() => {});
    this.#timer = setInterval(beat, UNWATCHED_INTERVAL_MS).unref();
    beat();
  }

  /** Whoever asks for the status also adds a point. */
  async status(): Promise<ServiceStatus> {
    const status = await this.#service.status();
    this.#timer.refresh();
    this.#note(status);
    return status;
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #note({ appenders }: ServiceStatus): void {
    const [last, atMs, timeMs] = [this.#last, performance.now(), Date.now()];
    if (last && atMs - last.atMs < SHORTEST_INTERVAL_MS) return;
    this.#last = { atMs, totals: new Map(appenders.map(({ name, totals }) => [name, totals])) };
    if (!last) return;
    const rates = appenders.map(({ name, totals }): [string, Rates] => [
      name,
      ratesOf((key) => {
        const [now, before] = [totals?.[key] ?? 0, last.totals.get(name)?.[key] ?? 0];
        // A name can pass to a new appender, whose totals start afresh.
        return ((now < before ? now : now - before) * 1000) / (atMs - last.atMs);
      }),
    ]);
    this.rates = Object.fromEntries(rates);
    this.points = [
      ...this.points.filter((point) => point.timeMs > timeMs - KEPT_MS && point.timeMs < timeMs),
      {
        timeMs,
        ...ratesOf((key) => Math.round(rates.reduce((sum, [, each]) => sum + each[key], 0))),
        lagBytes: appenders.reduce((sum, { lagBytes }) => sum + lagBytes, 0),
      },
    ];
  }
}
