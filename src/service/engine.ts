import type { Config } from '../config/schema.ts';
import type { AppenderContext, Ending } from '../pipeline/appender.ts';
import type { Pipeline } from '../pipeline/pipeline.ts';
import { Assembly, type Environment } from './assembly.ts';
import type { Blueprint } from './blueprint.ts';
import { replayIn, type ReplayRequest } from './replay.ts';
import { appenderStatus, sourceStatus } from './status-of.ts';
import type { Status, Summary } from './status.ts';

/** One configuration, running. A reload stops it and opens another. */
export class Engine {
  readonly #config: Config;
  readonly #assembly: Assembly;
  readonly #blueprint: Blueprint;
  readonly #pipeline: Pipeline;
  #released: Promise<void> | undefined;

  private constructor(config: Config, assembly: Assembly, blueprint: Blueprint, pipeline: Pipeline) {
    this.#config = config;
    this.#assembly = assembly;
    this.#blueprint = blueprint;
    this.#pipeline = pipeline;
  }

  /** Recovers, and is ready to `run`. */
  static async open(
    config: Config,
    environment: Environment,
    occasion: AppenderContext['occasion'],
  ): Promise<Engine> {
    const assembly = new Assembly(config, environment);
    try {
      const { blueprint, pipeline } = await assembly.build();
      await pipeline.open(occasion);
      return new Engine(config, assembly, blueprint, pipeline);
    } catch (error) {
      await assembly.close();
      throw error;
    }
  }

  /** Resolves when it has stopped, or its sources have ended. */
  async run(): Promise<void> {
    await this.#pipeline.run();
    await this.#release();
  }

  async stop(ending: Exclude<Ending, 'finished'>): Promise<void> {
    if (this.#released) return this.#released;
    await this.#pipeline.stop(ending, this.#config.shutdownTimeout);
    await this.#release();
  }

  get isIdle(): boolean {
    return this.#pipeline.lanes.length === 0;
  }

  status(): Status {
    const { sources, appenders } = this.#blueprint;
    const { health } = this.#assembly;
    const { feeds, lanes } = this.#pipeline;
    return {
      sources: sources.map((source, index) => sourceStatus(source, health, feeds[index]!.source.details?.())),
      appenders: appenders.map((appender, index) =>
        appenderStatus(appender, health, lanes[index]!.lag(), lanes[index]!.totals),
      ),
    };
  }

  summary(): Summary {
    const { sources, appenders } = this.status();
    const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
    return {
      bytesRead: sum(this.#pipeline.lanes.map(({ totals }) => totals.bytesRead)),
      bytesWritten: sum(this.#pipeline.lanes.map(({ totals }) => totals.bytesWritten)),
      bytesWaiting: sum(appenders.map(({ lagBytes }) => lagBytes)),
      rolls: this.#assembly.rolls,
      isHealthy: [...sources, ...appenders].every(({ errors }) => errors.length === 0),
    };
  }

  replay(request: ReplayRequest): Promise<Record<string, number>> {
    return replayIn(this.#pipeline, request);
  }

  #release(): Promise<void> {
    return (this.#released ??= this.#assembly.close());
  }
}
