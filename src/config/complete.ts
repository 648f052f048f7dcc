// What takes more than a schema to read or check, such as a mirror task's own XML file.
import type { Problem } from '../platform/problems.ts';
import type { Config, TaskOptions } from './schema.ts';

function tasksOf<Type extends TaskOptions['type']>(
  { syncTasks }: Config,
  type: Type,
): Record<string, Extract<TaskOptions, { type: Type }>> | undefined {
  const tasks = Object.entries(syncTasks).filter(
    (entry): entry is [string, Extract<TaskOptions, { type: Type }>] => entry[1].type === type,
  );
  return tasks.length > 0 ? Object.fromEntries(tasks) : undefined;
}

export async function complete(config: Config): Promise<{ config: Config; problems: Problem[] }> {
  const [mirrors, collections] = [tasksOf(config, 'mirror'), tasksOf(config, 'collection')];
  const outcomes = [
    mirrors && (await (await import('../sync/mirror/complete.ts')).completeMirrorTasks(mirrors, config)),
    collections &&
      (await (await import('../sync/collection/complete.ts')).completeCollectionTasks(collections, config)),
  ].filter((outcome) => outcome !== undefined);
  const syncTasks = { ...config.syncTasks };
  for (const { tasks } of outcomes) Object.assign(syncTasks, tasks);
  return {
    config: { ...config, syncTasks },
    problems: outcomes
      .flatMap(({ problems }) => problems)
      .map((problem) => ({ ...problem, path: ['syncTasks', ...problem.path] })),
  };
}
