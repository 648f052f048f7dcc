import type { Config, ForwarderOptions } from '../config/schema.ts';
import { expandFlow } from '../flows/expand.ts';
import type { AppenderContext, Ending } from '../pipeline/appender.ts';
import type { ComponentContext } from '../pipeline/component.ts';
import { Feed } from '../pipeline/feed.ts';
import { Lane, type Timetable } from '../pipeline/lane.ts';
import { Pipeline } from '../pipeline/pipeline.ts';
import type { Clock } from '../platform/clock.ts';
import type { Disk } from '../platform/disk.ts';
import { UsageError } from '../platform/errors.ts';
import type { Event } from '../platform/events.ts';
import { type Blueprint, blueprintOf, type PlannedAppender } from './blueprint.ts';
import { Health } from './health.ts';
import { Helpers } from './helpers.ts';
import { appenderStatus, sourceStatus, type Status } from './status.ts';

export interface Environment {
  readonly disk: Disk;
  readonly clock: Clock;
  readonly log: (event: Event) => void;
  /** Forward what is there, and end. */
  readonly once: boolean;
}

export interface ReplayRequest {
  readonly source?: string | undefined;
  readonly path?: string | undefined;
  /** The appenders to send to, as `FORWARDER/APPENDER`. */
  readonly to: readonly string[];
}

/** What a run has done so far. */
export interface Summary {
  readonly bytesRead: number;
  readonly bytesWritten: number;
  readonly bytesWaiting: number;
  readonly rolls: number;
  readonly isHealthy: boolean;
}

async function timetableOf(
  { schedule }: ForwarderOptions,
  timeZone: string | undefined,
): Promise<Timetable | undefined> {
  if (schedule.kind === 'on-arrival') return undefined;
  const { nextRunMs } = await import('../platform/schedule.ts');
  return {
    runsAtStart: schedule.kind === 'interval',
    nextAfter: (timeMs) => nextRunMs(schedule, timeMs, timeZone) ?? Infinity,
  };
}

/** One configuration, running. A reload stops it and opens another. */
export class Engine {
  readonly #config: Config;
  readonly #environment: Environment;
  readonly #health: Health;
  readonly #helpers = new Helpers();
  #blueprint: Blueprint | undefined;
  #pipeline: Pipeline;
  #rolls = 0;
  #isReleased = false;

  private constructor(config: Config, environment: Environment) {
    const { disk, clock, log } = environment;
    this.#config = config;
    this.#environment = environment;
    this.#health = new Health(config.stateDir, disk, clock, log);
    this.#pipeline = new Pipeline([], [], clock);
  }

  /** Recovers, and is ready to `run`. */
  static async open(
    config: Config,
    environment: Environment,
    occasion: AppenderContext['occasion'],
  ): Promise<Engine> {
    const engine = new Engine(config, environment);
    try {
      await engine.#assemble();
      await engine.#pipeline.open(occasion);
      return engine;
    } catch (error) {
      engine.#release();
      throw error;
    }
  }

  /** Resolves when it has stopped, or its sources have ended. */
  async run(): Promise<void> {
    await this.#pipeline.run();
    this.#release();
  }

  async stop(ending: Exclude<Ending, 'finished'>): Promise<void> {
    if (this.#isReleased) return;
    await this.#pipeline.stop(ending, this.#config.shutdownTimeout);
    this.#release();
  }

  get isIdle(): boolean {
    return this.#pipeline.lanes.length === 0;
  }

  status(): Status {
    const { sources = [], appenders = [] } = this.#blueprint ?? {};
    return {
      sources: sources.map((source) => sourceStatus(source, this.#health)),
      appenders: appenders.map((appender, index) =>
        appenderStatus(appender, this.#health, this.#pipeline.lanes[index]!.lag()),
      ),
    };
  }

  summary(): Summary {
    const { sources, appenders } = this.status();
    const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
    return {
      bytesRead: sum(this.#pipeline.lanes.map(({ totals }) => totals.read)),
      bytesWritten: sum(this.#pipeline.lanes.map(({ totals }) => totals.written)),
      bytesWaiting: sum(appenders.map(({ lagBytes }) => lagBytes)),
      rolls: this.#rolls,
      isHealthy: [...sources, ...appenders].every(({ errors }) => errors.length === 0),
    };
  }

  /** Returns how many files each appender will be sent again. */
  replay({ source, path, to }: ReplayRequest): Record<string, number> {
    const counts = this.#pipeline.lanes
      .filter(({ name }) => to.includes(name))
      .map((lane) => [lane.name, lane.replay(source, path)] as const);
    if (counts.every(([, count]) => count === 0)) {
      throw new UsageError(
        `There is nothing to replay: ${to.join(', ')} read no ${path ?? `file from ${source}`} that still exists.`,
      );
    }
    return Object.fromEntries(counts.filter(([, count]) => count > 0));
  }

  #release(): void {
    if (this.#isReleased) return;
    this.#isReleased = true;
    this.#helpers.close();
    this.#health.save();
  }

  async #assemble(): Promise<void> {
    const { disk, clock, log, once } = this.#environment;
    const blueprint = await blueprintOf(this.#config, {
      disk,
      report: (name, message, count = 1) => log({ component: 'service', name, message, count }),
    });
    const feeds = blueprint.sources.map((source) => {
      const context = {
        ...this.#contextOf(source, `sources.${source.name}`),
        once,
        isOwnFile: blueprint.isOwnFile,
      };
      return new Feed(source.id, source.definition.create(context), context);
    });
    const lanes = [];
    for (const appender of blueprint.appenders) lanes.push(await this.#laneOf(appender, feeds));
    this.#blueprint = blueprint;
    this.#pipeline = new Pipeline(feeds, lanes, clock);
  }

  async #laneOf(appender: PlannedAppender, feeds: readonly Feed[]): Promise<Lane> {
    const { definition, forwarder, forwarderName, options } = appender;
    const { flows, timeZone, baseDir } = this.#config;
    const { once } = this.#environment;
    const steps = expandFlow(options.flow, flows);
    return new Lane({
      definition,
      once,
      feeds: feeds.filter(({ context }) => forwarder.sources.includes(context.name)),
      press: await this.#helpers.press({
        steps,
        encoding: definition.encoding,
        timeZone,
        forwarder: forwarderName,
        baseDir,
      }),
      timetable: once ? undefined : await timetableOf(forwarder, timeZone),
      context: {
        ...this.#contextOf(appender, appender.name),
        timeZone,
      },
    });
  }

  #contextOf(
    { id, name, stateDir }: { id: string; name: string; stateDir: string },
    component: string,
  ): ComponentContext {
    const { disk, clock } = this.#environment;
    this.#health.forgetTroubles(id);
    return {
      name,
      stateDir,
      disk,
      clock,
      baseDir: this.#config.baseDir,
      report: (event, message, count = 1) => {
        if (event === 'rolled') this.#rolls += 1;
        this.#health.report(id, { component, name: event, message, count });
      },
      trouble: (part, error) => this.#health.trouble(id, component, part, error),
    };
  }
}
