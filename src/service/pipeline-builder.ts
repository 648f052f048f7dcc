import type { Config, ForwarderOptions } from '../config/schema.ts';
import { withFailureStore } from '../delivery/failures/lane-setup.ts';
import { FailureStore } from '../delivery/failures/store.ts';
import { expandFlow } from '../flows/expand.ts';
import type { Notifier } from '../notifications/notifier.ts';
import type { AppenderContext } from '../pipeline/appender.ts';
import type { ComponentContext } from '../pipeline/component.ts';
import { Lane, type RunSchedule } from '../pipeline/lane.ts';
import { Pipeline } from '../pipeline/pipeline.ts';
import { SupervisedSource } from '../pipeline/supervised-source.ts';
import { type Clock, within } from '../platform/clock.ts';
import { describeError } from '../platform/errors.ts';
import type { Event } from '../platform/events.ts';
import { nextRunMs } from '../platform/schedule.ts';
import type { Disk } from '../storage/disk.ts';
import { Health } from './health.ts';
import { Helpers } from './helpers.ts';
import { requireOpenFiles } from './open-file-limit.ts';
import { type PlannedAppender, type PlannedSource, type Topology, topologyOf } from './topology.ts';

export interface Environment {
  readonly disk: Disk;
  readonly clock: Clock;
  readonly log: (event: Event) => void;
  /** Forward what is there, and end. */
  readonly once: boolean;
}

const LAST_ALERTS_MS = 8000;

function runScheduleOf(
  { schedule }: ForwarderOptions,
  timeZone: string | undefined,
): RunSchedule | undefined {
  if (schedule.kind === 'on-arrival') return undefined;
  return {
    runsAtStart: schedule.kind === 'interval',
    nextAfter: (timeMs) => nextRunMs(schedule, timeMs, timeZone) ?? Infinity,
  };
}

/** Makes a configuration's pipeline, and owns what its components are lent: health, helper threads and notifiers. */
export class PipelineBuilder {
  readonly health: Health;
  /** By the appender's id. */
  readonly failureStores = new Map<string, FailureStore>();
  /** By all appenders, since it was made. */
  rolls = 0;
  readonly #config: Config;
  readonly #environment: Environment;
  readonly #helpers = new Helpers();
  readonly #notifiers: Notifier[] = [];

  constructor(config: Config, environment: Environment) {
    const { disk, clock, log } = environment;
    this.#config = config;
    this.#environment = environment;
    this.health = new Health({ stateDir: config.stateDir, disk }, clock, log);
  }

  async build(): Promise<{ topology: Topology; pipeline: Pipeline }> {
    const { disk, clock, log } = this.#environment;
    const topology = await topologyOf(this.#config, {
      disk,
      report: (name, message, count = 1) => log({ component: 'service', name, message, count }),
    });
    requireOpenFiles(topology.appenders);
    const feeds = topology.sources.map((source) => this.#feedOf(source, topology));
    const lanes = [];
    for (const appender of topology.appenders) lanes.push(await this.#laneOf(appender, feeds));
    return { topology, pipeline: new Pipeline(feeds, lanes, clock) };
  }

  async close(): Promise<void> {
    await this.#closeNotifiers();
    this.#helpers.close();
    this.health.save();
  }

  /** Alerts that are still unsent get a little time. */
  async #closeNotifiers(): Promise<void> {
    const notifiers = this.#notifiers.splice(0);
    const closed = Promise.all(notifiers.map((notifier) => notifier.close())).then(() => {});
    await within(this.#environment.clock, LAST_ALERTS_MS, closed);
    for (const notifier of notifiers) notifier.giveUp();
    await closed;
  }

  #feedOf(source: PlannedSource, topology: Topology): SupervisedSource {
    const context = {
      ...this.#contextOf(source, `sources.${source.name}`),
      once: this.#environment.once,
      isOwnFile: topology.isOwnFile,
      hasAbsentReaders: Object.values(this.#config.forwarders).some(
        ({ enabled, sources, appenders }) =>
          sources.includes(source.name) &&
          !(enabled && Object.values(appenders).every((each) => each.enabled)),
      ),
      hasHaltedReaders: () =>
        topology.appenders.some(
          ({ id, forwarder }) => forwarder.sources.includes(source.name) && this.health.isHalted(id),
        ),
      taskStateDir: topology.taskStateDir,
    };
    return new SupervisedSource(source.id, source.definition.create(context), context);
  }

  async #laneOf(appender: PlannedAppender, feeds: readonly SupervisedSource[]): Promise<Lane> {
    const { definition, forwarder, forwarderName, options } = appender;
    const { flows, timeZone, baseDir } = this.#config;
    const { once } = this.#environment;
    const steps = expandFlow(options.flow, flows);
    const context = await this.#notifyingContextOf(appender);
    const store = new FailureStore(definition, options, context);
    this.failureStores.set(appender.id, store);
    const setting = {
      definition,
      once,
      feeds: feeds.filter(({ context }) => forwarder.sources.includes(context.name)),
      renderer: await this.#helpers.rendererFor({
        steps,
        encoding: definition.encoding,
        timeZone,
        forwarder: forwarderName,
        baseDir,
      }),
      schedule: once ? undefined : runScheduleOf(forwarder, timeZone),
      context: { ...context, timeZone, refused: store },
    };
    return new Lane(withFailureStore(setting, store));
  }

  #contextOf(
    { id, name, stateDir }: { id: string; name: string; stateDir: string },
    component: string,
  ): ComponentContext {
    const { disk, clock } = this.#environment;
    const { report, reportHealth } = this.health.reporterFor(id, component);
    this.health.forgetFailures(id);
    return {
      name,
      stateDir,
      disk,
      clock,
      baseDir: this.#config.baseDir,
      reportHealth,
      report: (event, message, count) => {
        if (event === 'rolled') this.rolls += 1;
        report(event, message, count);
      },
    };
  }

  /** An appender's context, which also tells its forwarder's notifications. */
  async #notifyingContextOf(
    appender: PlannedAppender,
  ): Promise<ComponentContext & Pick<AppenderContext, 'announcements'>> {
    const context = this.#contextOf(appender, appender.name);
    const { notifications } = appender.forwarder;
    if (!notifications) return context;
    const { Notifier } = await import('../notifications/notifier.ts');
    const notifier = new Notifier(notifications, this.#config.accounts, context);
    this.#notifiers.push(notifier);
    return {
      ...context,
      announcements: notifier.announcements(),
      reportHealth(part, error) {
        context.reportHealth(part, error);
        if (error === undefined) notifier.recovered(part);
        else void notifier.failed(part, { type: 'APPENDER_FAILING', message: describeError(error) });
      },
    };
  }
}
