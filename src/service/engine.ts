import type { Config } from '../config/schema.ts';
import type { AppenderContext, Ending } from '../pipeline/appender.ts';
import type { Throughput } from '../pipeline/figures.ts';
import type { Pipeline } from '../pipeline/pipeline.ts';
import { type Environment, PipelineBuilder } from './pipeline-builder.ts';
import { replayIn, type ReplayRequest } from './replay.ts';
import { appenderStatus, sourceStatus } from './status-of.ts';
import type { Status, Summary } from './status.ts';
import type { Topology } from './topology.ts';

/** One configuration, running. A reload stops it and opens another. */
export class Engine {
  readonly #config: Config;
  readonly #builder: PipelineBuilder;
  readonly #topology: Topology;
  readonly #pipeline: Pipeline;
  #released: Promise<void> | undefined;
  /** By the appender's id, from before the last reload. */
  #earlierTotals = new Map<string, Throughput>();

  private constructor(config: Config, builder: PipelineBuilder, topology: Topology, pipeline: Pipeline) {
    this.#config = config;
    this.#builder = builder;
    this.#topology = topology;
    this.#pipeline = pipeline;
  }

  /** Recovers, and is ready to `run`. */
  static async open(
    config: Config,
    environment: Environment,
    occasion: AppenderContext['occasion'],
  ): Promise<Engine> {
    const builder = new PipelineBuilder(config, environment);
    try {
      const { topology, pipeline } = await builder.build();
      await pipeline.open(occasion);
      return new Engine(config, builder, topology, pipeline);
    } catch (error) {
      await builder.close();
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
    return this.#pipeline.feeds.length === 0;
  }

  status(): Status {
    const { sources, appenders } = this.#topology;
    const { health } = this.#builder;
    const { feeds, lanes } = this.#pipeline;
    return {
      sources: sources.map((source, index) => sourceStatus(source, health, feeds[index]!.source.details?.())),
      appenders: appenders.map((appender, index) => ({
        ...appenderStatus(appender, health, lanes[index]!.lag(), this.#totalsAt(index)),
        lastRetry: this.#builder.failureStores.get(appender.id)?.lastRetry(),
      })),
    };
  }

  summary(): Summary {
    const { sources, appenders } = this.status();
    const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
    return {
      bytesRead: sum(this.#pipeline.lanes.map(({ totals }) => totals.bytesRead)),
      bytesWritten: sum(this.#pipeline.lanes.map(({ totals }) => totals.bytesWritten)),
      bytesWaiting: sum(appenders.map(({ lagBytes }) => lagBytes)),
      rolls: this.#builder.rolls,
      isHealthy: [...sources, ...appenders].every(({ errors }) => errors.length === 0),
    };
  }

  replay(request: ReplayRequest): Promise<Record<string, number>> {
    return replayIn(this.#pipeline, request);
  }

  /** Takes over the totals of the engine that it replaces. */
  succeed(earlier: Engine): void {
    this.#earlierTotals = new Map([
      ...earlier.#earlierTotals,
      ...earlier.#topology.appenders.map(({ id }, index) => [id, earlier.#totalsAt(index)] as const),
    ]);
  }

  #totalsAt(index: number): Throughput {
    const { totals } = this.#pipeline.lanes[index]!;
    const earlier = this.#earlierTotals.get(this.#topology.appenders[index]!.id);
    const sum = (key: keyof Throughput): number => (totals[key] ?? 0) + (earlier?.[key] ?? 0);
    return { records: sum('records'), bytesRead: sum('bytesRead'), bytesWritten: sum('bytesWritten') };
  }

  #release(): Promise<void> {
    return (this.#released ??= this.#builder.close());
  }
}
