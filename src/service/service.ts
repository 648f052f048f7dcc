import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../config/schema.ts';
import { describeError } from '../platform/errors.ts';
import { type Event, EVENT_LEVELS } from '../platform/events.ts';
import type { Remote } from '../platform/rpc.ts';
import type { Control } from './control.ts';
import type { DataApi, Notice } from './data-thread.ts';
import type { ReplayRequest, Summary } from './engine.ts';
import type { Logger } from './logger.ts';
import type { ServiceStatus } from './status.ts';

export interface ServiceOptions {
  readonly once: boolean;
  /** The least level that goes to standard error. */
  readonly logLevel: 'info' | 'warn';
  /** To be sent again before anything else. */
  readonly replay?: ReplayRequest | undefined;
}

/** How long past `shutdownTimeout` a stop may take to commit, before the state is left for recovery instead. */
const COMMIT_GRACE_MS = 10_000;

/** The running service, as the main thread sees it. */
export class Service implements Control {
  /** Resolves if the sources come to an end, and fails if the data thread does. */
  readonly finished: Promise<void>;
  readonly #data: Remote<DataApi>;
  readonly #early: Event[] = [];
  /** Set by `start`, which comes before any other call. */
  #config!: Config;
  #logger: Logger | undefined;
  #isClaimed = false;
  #stopListening: (() => void) | undefined;
  #reloadError: string | undefined;

  constructor(data: Remote<DataApi>) {
    this.#data = data;
    this.finished = new Promise((resolve, reject) => {
      data.worker.on('error', reject).on('message', (notice: Notice) => {
        if ('finished' in notice) resolve();
        else if ('events' in notice) for (const event of notice.events) this.#log(event);
      });
    });
    // Nobody waits for the end until the start has succeeded.
    this.finished.catch(() => {});
  }

  async start(config: Config, { once, logLevel, replay }: ServiceOptions): Promise<void> {
    const { stateDir } = config;
    this.#config = config;
    await this.#data.call('claim', stateDir);
    this.#isClaimed = true;
    // Logging loads here while the data thread is already at work.
    const logging = this.#startLogging(stateDir, logLevel);
    try {
      await this.#data.call('open', config, once, replay);
    } finally {
      await logging;
    }
    await this.#listen(stateDir);
    this.#logger?.info({ event: 'started' }, `Started, with its state in ${stateDir}.`);
  }

  /** A configuration that cannot be loaded or opened is reported, and the old one keeps running. */
  async reload(load: () => Promise<Config>): Promise<void> {
    try {
      const config = await load();
      if (config.stateDir !== this.#config.stateDir)
        throw new Error('stateDir cannot change without a restart');
      await this.#data.call('reload', config);
      this.#config = config;
      this.#reloadError = undefined;
      this.#logger?.info({ event: 'reloaded' }, 'Reloaded the configuration.');
    } catch (error) {
      this.#reloadError = describeError(error);
      this.#logger?.error(
        { event: 'reload-refused' },
        `The configuration was not reloaded, and the old one keeps running: ${this.#reloadError}`,
      );
    }
  }

  async status(): Promise<ServiceStatus> {
    return {
      running: true,
      pid: process.pid,
      reloadError: this.#reloadError,
      ...(await this.#data.call('status')),
    };
  }

  summary(): Promise<Summary> {
    return this.#data.call('summary');
  }

  replay(request: ReplayRequest): Promise<Record<string, number>> {
    return this.#data.call('replay', request);
  }

  async stop(): Promise<Summary> {
    const limitMs = this.#config.shutdownTimeout + COMMIT_GRACE_MS;
    const summary = await new Promise<Summary>((resolve, reject) => {
      setTimeout(
        () => reject(new Error('The stop timed out. The next start recovers as after a crash')),
        limitMs,
      ).unref();
      this.#data.call('stop').then(resolve, reject);
    });
    this.#logger?.info({ event: 'stopped' }, 'Stopped.');
    return summary;
  }

  /** Gives up the state folder. The process is expected to exit next. */
  async close(): Promise<void> {
    await this.#logger?.close();
    this.#stopListening?.();
    // If the data thread is stuck or dead, the lock goes with the process.
    if (this.#isClaimed) await Promise.race([this.#data.call('unclaim').catch(() => {}), sleep(1000)]);
  }

  async #startLogging(stateDir: string, level: ServiceOptions['logLevel']): Promise<void> {
    this.#logger = await (await import('./logger.ts')).createLogger(stateDir, level);
    for (const event of this.#early.splice(0)) this.#log(event);
  }

  /** Some file systems cannot hold a socket. That costs live `status`, which is no reason to stop forwarding. */
  async #listen(stateDir: string): Promise<void> {
    try {
      this.#stopListening = await (await import('./control.ts')).listen(stateDir, this);
    } catch (error) {
      this.#logger?.warn(
        { event: 'no-control' },
        `status and replay cannot reach this service: ${describeError(error)}`,
      );
    }
  }

  #log(event: Event): void {
    const { component, name, message, count } = event;
    if (this.#logger) this.#logger[EVENT_LEVELS[name]]({ component, event: name, count }, message);
    else this.#early.push(event);
  }
}
