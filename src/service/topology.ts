import { join } from 'node:path';
import type {
  AppenderOptions,
  Config,
  ForwarderOptions,
  SourceOptions,
  TaskOptions,
} from '../config/schema.ts';
import type { AppenderDefinition } from '../pipeline/appender.ts';
import { realPathOf } from '../storage/disk.ts';
import type { StatePlace } from '../storage/journal.ts';
import type { SourceDefinition } from '../pipeline/source.ts';
import type { TaskDefinition } from '../sync/task.ts';
import { defineAppender, defineSource, defineTask } from './components.ts';
import { type Claimant, register } from './registry.ts';

interface Planned<Options, Definition> {
  /** Lasts through renames. */
  readonly id: string;
  readonly name: string;
  readonly stateDir: string;
  readonly options: Options;
  readonly definition: Definition;
}

export type PlannedTask = Planned<TaskOptions, TaskDefinition>;
export type PlannedSource = Planned<SourceOptions, SourceDefinition>;

/** Its name is `FORWARDER/APPENDER`. */
export interface PlannedAppender extends Planned<AppenderOptions, AppenderDefinition> {
  readonly forwarderName: string;
  readonly forwarder: ForwarderOptions;
}

/** What a configuration would run: the enabled appenders, and the enabled sources that they read. */
export interface Topology {
  /** Those that are switched off too, since a source may still read what they fetched. */
  readonly tasks: readonly PlannedTask[];
  readonly sources: readonly PlannedSource[];
  readonly appenders: readonly PlannedAppender[];
  readonly isOwnFile: (realPath: string) => boolean;
  readonly taskStateDir: (task: string) => string;
}

export async function topologyOf(config: Config, place: Omit<StatePlace, 'stateDir'>): Promise<Topology> {
  const configured = await Promise.all(
    Object.entries(config.forwarders).flatMap(([forwarderName, forwarder]) =>
      Object.entries(forwarder.appenders).map(async ([name, options]) => ({
        name: `${forwarderName}/${name}`,
        forwarderName,
        forwarder,
        options,
        definition: await defineAppender(options, config),
      })),
    ),
  );
  const appenders = configured.filter(({ forwarder, options }) => forwarder.enabled && options.enabled);
  const allSources = await Promise.all(
    Object.entries(config.sources).map(async ([name, options]) => ({
      name,
      options,
      definition: await defineSource(options, config),
    })),
  );
  const sources = allSources.filter(
    ({ name, options }) =>
      options.enabled && appenders.some(({ forwarder }) => forwarder.sources.includes(name)),
  );
  const tasks = await Promise.all(
    Object.entries(config.syncTasks).map(async ([name, options]) => ({
      name,
      options,
      definition: await defineTask(options, config),
    })),
  );

  const claimants = new Map<object, Claimant>();
  for (const [kind, components] of [
    ['tasks', tasks],
    ['sources', allSources],
    ['appenders', configured],
  ] as const) {
    for (const each of components)
      claimants.set(each, {
        kind,
        type: each.options.type,
        name: each.name,
        target: each.definition.target,
        continues: each.definition.continues,
      });
  }
  const ids = register([...claimants.values()], { ...place, stateDir: config.stateDir });
  const placed = <T extends object>(component: T): T & { id: string; stateDir: string } => {
    const id = ids.get(claimants.get(component)!)!;
    return { ...component, id, stateDir: join(config.stateDir, id) };
  };
  const stateFolder = `${realPathOf(config.stateDir)}/`;
  return {
    tasks: tasks.map(placed),
    sources: sources.map(placed),
    appenders: appenders.map(placed),
    taskStateDir: (task) => placed(tasks.find(({ name }) => name === task)!).stateDir,
    isOwnFile(realPath) {
      return (
        realPath.startsWith(stateFolder) || configured.some(({ definition }) => definition.owns?.(realPath))
      );
    },
  };
}
