import { setMaxListeners } from 'node:events';
import type { Details, ConfigContext } from '../../pipeline/component.ts';
import { backOffMs } from '../../platform/clock.ts';
import { permissionsOf } from '../../storage/permissions.ts';
import { nextRunMs } from '../../platform/schedule.ts';
import { isBehind } from '../../repository/generation.ts';
import type { Run, Task, TaskContext } from '../task.ts';
import { follow } from './follow.ts';
import { NodeMirror } from './node.ts';
import { nodesOf } from './nodes.ts';
import type { MirrorTaskOptions } from './options.ts';
import { expireOrphans } from './orphans.ts';
import { confirmPresence, Repository } from './repository.ts';
import { pause } from './throttle.ts';
import type { Hub } from './visit.ts';

const LONGEST_NAP_MS = 3_600_000;

export class MirrorTask implements Task {
  readonly #hub: Hub;
  readonly #mirrors: NodeMirror[];

  constructor(options: MirrorTaskOptions, setting: ConfigContext, context: TaskContext) {
    const permissions = permissionsOf(options);
    this.#hub = { options, context, repository: new Repository(options.repository!, permissions, context) };
    this.#mirrors = nodesOf(options, setting).map((node) => new NodeMirror(node, this.#hub, setting));
  }

  /** While a slow or silent node keeps the run open, the others go on keeping to the schedule. */
  async run(run: Run): Promise<void> {
    await this.#prepare(run);
    const startedAt = this.#hub.context.clock.now();
    const over = new AbortController();
    const end = (): void => over.abort();
    setMaxListeners(0, over.signal);
    run.signal.addEventListener('abort', end);
    const passes = this.#mirrors.map((mirror) => mirror.sync(run, run.signal, run.force));
    const repeats = this.#mirrors.map(async (mirror, index) => {
      await passes[index];
      if (!run.dryRun)
        await this.#keepToSchedule(startedAt, over.signal, () => mirror.sync(run, over.signal, undefined));
    });
    await Promise.all(passes).finally(end);
    run.signal.removeEventListener('abort', end);
    await Promise.all(repeats);
    await this.#expireOrphans(run);
  }

  async follow(run: Run): Promise<void> {
    const { clock } = this.#hub.context;
    await this.#prepare(run);
    const following = this.#mirrors.map(async (mirror) => {
      for (let failures = 0; !run.signal.aborted; await pause(clock, backOffMs(++failures), run.signal))
        await mirror.attend(run, run.signal, true, (visits) => follow(mirror, visits));
    });
    const napMs = Math.min(this.#hub.options.timeToKeep ?? Infinity, LONGEST_NAP_MS);
    for (; !run.signal.aborted; await pause(clock, napMs, run.signal))
      await this.#expireOrphans(run).catch((error: unknown) => run.failed('write', {}, error));
    await Promise.all(following);
  }

  async verify(run: Run): Promise<void> {
    confirmPresence(this.#hub.repository.root, undefined, this.#hub.context.name);
    await Promise.all(this.#mirrors.map((mirror) => mirror.verify(run)));
  }

  details(): Details {
    const { root, inventory } = this.#hub.repository;
    const nodes = this.#mirrors.map(({ node, syncedAt, problem }) => {
      const all = node.directories.flatMap(({ key }) => inventory.in(key));
      const copies = all.filter(({ stored }) => stored !== undefined);
      return {
        node: node.name,
        files: copies.length,
        bytes: copies.reduce((sum, { length }) => sum + length, 0),
        behindBytes: all.filter(isBehind).reduce((sum, { size, length }) => sum + size - length, 0),
        syncedAt: syncedAt === undefined ? null : new Date(syncedAt).toISOString(),
        problem: problem ?? null,
      };
    });
    return { repository: root, nodes };
  }

  async close(): Promise<void> {
    for (const mirror of this.#mirrors) mirror.close();
    await this.#hub.repository.close();
  }

  async #prepare(run: Run): Promise<void> {
    const { repository } = this.#hub;
    repository.confirm(run);
    if (!run.dryRun) await repository.recover();
  }

  async #keepToSchedule(startedAt: number, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
    const { options, context } = this.#hub;
    const { clock, timeZone } = context;
    for (let lastAt = startedAt; !signal.aborted;) {
      const dueAt = nextRunMs(options.schedule, lastAt, timeZone);
      if (dueAt === undefined) return;
      await pause(clock, Math.min(dueAt - clock.now(), LONGEST_NAP_MS), signal);
      if (signal.aborted || clock.now() < dueAt) continue;
      lastAt = clock.now();
      await work();
    }
  }

  async #expireOrphans(run: Run): Promise<void> {
    const { repository, options } = this.#hub;
    if (options.timeToKeep === undefined) return;
    repository.confirm(run);
    const keys = new Set(this.#mirrors.flatMap(({ node }) => node.directories.map(({ key }) => key)));
    await expireOrphans(this.#hub, keys, run);
  }
}
