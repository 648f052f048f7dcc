import { setTimeout as sleep } from 'node:timers/promises';
import type { Worker } from 'node:worker_threads';
import type { Config } from '../config/schema.ts';
import { Mutex } from '../platform/async.ts';
import { describeError, UsageError } from '../platform/errors.ts';
import { type Event, EVENT_LEVELS } from '../platform/events.ts';
import type { Remote } from '../platform/rpc.ts';
import { unknownName } from '../platform/suggest.ts';
import type { RunReport } from '../sync/report.ts';
import type { DataApi, Notice } from './data-thread.ts';
import type { Logger } from './logger.ts';
import type { ReplayRequest } from './replay.ts';
import { spawnSyncThread } from './spawn.ts';
import type { ServiceStatus, Summary, TaskStatus } from './status.ts';
import type { SyncApi } from './sync-thread.ts';
import type { TaskRequest } from './tasks.ts';

export interface ServiceOptions {
  readonly once: boolean;
  /** The least level that goes to standard error. */
  readonly logLevel: 'info' | 'warn' | 'error' | 'silent';
  /** To be sent again before anything else. */
  readonly replay?: ReplayRequest | undefined;
}

/** How long past `shutdownTimeout` a stop may take to commit, before the state is left for recovery instead. */
const COMMIT_GRACE_MS = 10_000;

const NOTHING_DONE: Summary = { bytesRead: 0, bytesWritten: 0, bytesWaiting: 0, rolls: 0, isHealthy: true };

/** The running service, as the main thread sees it. Commands and the console both work through it. */
export class Service {
  /** Resolves if the sources come to an end, and fails if a thread does. */
  readonly finished: Promise<void>;
  readonly #end: { resolve(): void; reject(error: unknown): void } = { resolve() {}, reject() {} };
  readonly #data: Remote<DataApi>;
  readonly #early: Event[] = [];
  readonly #reloads = new Mutex();
  /** Set by `start`, which comes before any other call. */
  #config!: Config;
  /** Only once there has been a sync task. */
  #sync: Remote<SyncApi> | undefined;
  /** Under `once`, forwarding begins only after the tasks have run. */
  #opened: Promise<void> | undefined;
  #logger: Logger | undefined;
  #isClaimed = false;
  #isStopping = false;
  #haveTasksSucceeded = true;
  #stopListening: (() => void) | undefined;
  #reloadError: string | undefined;

  constructor(data: Remote<DataApi>) {
    this.#data = data;
    this.finished = new Promise((resolve, reject) => void Object.assign(this.#end, { resolve, reject }));
    // Nobody waits for the end until the start has succeeded.
    this.finished.catch(() => {});
    this.#hear(data.worker);
  }

  /** The configuration that is running. */
  get config(): Config {
    return this.#config;
  }

  /** The service's own log, once it has started. */
  get logger(): Logger | undefined {
    return this.#logger;
  }

  async start(config: Config, { once, logLevel, replay }: ServiceOptions): Promise<void> {
    const { stateDir } = config;
    const open = (): Promise<void> => (this.#opened = this.#data.call('open', config, once, replay));
    const hasTasks = !replay && this.#syncThreadFor(config) !== undefined;
    this.#config = config;
    await this.#data.call('claim', stateDir);
    this.#isClaimed = true;
    // Logging loads here while the data thread is already at work.
    const logging = this.#startLogging(stateDir, logLevel);
    try {
      // Each thread may write the registry as it opens, so they take turns.
      if (!(once && hasTasks)) await open();
      await this.#sync?.call('configure', config, once);
    } finally {
      await logging;
    }
    if (once && hasTasks) this.#runTasksThen(open).catch((error: unknown) => this.#end.reject(error));
    await this.#listen(stateDir);
    this.#logger?.info({ event: 'started' }, `Started, with its state in ${stateDir}.`);
  }

  /** A configuration that cannot be loaded or opened is reported, and the old one keeps running. Returns why, if so. */
  reload(load: () => Promise<Config>): Promise<string | undefined> {
    return this.#reloads.run(async () => {
      try {
        await this.#apply(await load());
        this.#reloadError = undefined;
        this.#logger?.info({ event: 'reloaded' }, 'Reloaded the configuration.');
      } catch (error) {
        this.#reloadError = describeError(error);
        this.#logger?.error(
          { event: 'reload-refused' },
          `The configuration was not reloaded, and the old one keeps running: ${this.#reloadError}`,
        );
      }
      return this.#reloadError;
    });
  }

  async status(): Promise<ServiceStatus> {
    const [tasks, forwarders] = await Promise.all([
      this.taskStatus(),
      this.#opened?.then(() => this.#data.call('status')) ?? { sources: [], appenders: [] },
    ]);
    return { running: true, pid: process.pid, reloadError: this.#reloadError, tasks, ...forwarders };
  }

  async taskStatus(): Promise<TaskStatus[]> {
    return (await this.#sync?.call('status')) ?? [];
  }

  /** Runs, forces or verifies a sync task, and resolves when that is done. */
  async act(request: TaskRequest): Promise<RunReport | null> {
    if (!this.#sync) throw new UsageError(unknownName('syncTask', request.task, {}));
    return this.#sync.call('act', request);
  }

  async summary(): Promise<Summary> {
    return (await this.#opened?.then(() => this.#data.call('summary'))) ?? NOTHING_DONE;
  }

  async replay(request: ReplayRequest): Promise<Record<string, number>> {
    if (!this.#opened)
      throw new Error('A run with --once is still at its sync tasks. Try again when it has ended.');
    return this.#data.call('replay', request);
  }

  async stop(): Promise<Summary> {
    const limitMs = this.#config.shutdownTimeout + COMMIT_GRACE_MS;
    this.#isStopping = true;
    let timer: NodeJS.Timeout | undefined;
    const summary = await new Promise<Summary>((resolve, reject) => {
      timer = setTimeout(
        reject,
        limitMs,
        new Error('The stop timed out. The next start recovers as after a crash'),
      );
      this.#stopThreads().then(resolve, reject);
    }).finally(() => clearTimeout(timer));
    this.#logger?.info({ event: 'stopped' }, 'Stopped.');
    return { ...summary, isHealthy: summary.isHealthy && this.#haveTasksSucceeded };
  }

  /** Gives up the state folder. The process is expected to exit next. */
  async close(): Promise<void> {
    await this.#logger?.close();
    this.#stopListening?.();
    // If the data thread is stuck or dead, the lock goes with the process.
    if (this.#isClaimed)
      await Promise.race([
        this.#data.call('unclaim').catch(() => {}),
        sleep(1000, undefined, { ref: false }),
      ]);
  }

  #hear(thread: Worker): void {
    thread.on('error', (error) => this.#end.reject(error));
    thread.on('message', (notice: Notice) => {
      if ('events' in notice) for (const event of notice.events) this.#log(event);
      else if ('finished' in notice) this.#end.resolve();
    });
  }

  #syncThreadFor({ syncTasks }: Config): Remote<SyncApi> | undefined {
    if (!this.#sync && Object.keys(syncTasks).length > 0) this.#hear((this.#sync = spawnSyncThread()).worker);
    return this.#sync;
  }

  async #runTasksThen(open: () => Promise<void>): Promise<void> {
    this.#haveTasksSucceeded = false;
    this.#haveTasksSucceeded = await this.#sync!.call('runAll');
    if (!this.#isStopping) await open();
  }

  async #apply(config: Config): Promise<void> {
    if (this.#isStopping) throw new Error('the service is stopping');
    if (config.stateDir !== this.#config.stateDir)
      throw new Error('stateDir cannot change without a restart');
    await this.#data.call('reload', config);
    this.#config = config;
    await this.#syncThreadFor(config)?.call('configure', config, false);
  }

  async #stopThreads(): Promise<Summary> {
    const [summary] = await Promise.all([
      this.#opened?.then(() => this.#data.call('stop')) ?? NOTHING_DONE,
      this.#reloads.run(async () => this.#sync?.call('stop')),
    ]);
    return summary;
  }

  /** Ends the threads, for a process that goes on without the service. */
  async terminate(): Promise<void> {
    await Promise.all([this.#data.worker.terminate(), this.#sync?.worker.terminate()]);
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
        `status, replay and sync cannot reach this service: ${describeError(error)}`,
      );
    }
  }

  #log(event: Event): void {
    const { component, name, message, count } = event;
    if (this.#logger) this.#logger[EVENT_LEVELS[name]]({ component, event: name, count }, message);
    else this.#early.push(event);
  }
}
