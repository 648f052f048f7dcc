import { accountOf } from '../../remote/accounts/accounts.ts';
import type { ConfigContext } from '../../pipeline/component.ts';
import { describeError } from '../../platform/errors.ts';
import type { EventName } from '../../platform/events.ts';
import { openTransport } from '../../remote/hosts/index.ts';
import type { Transport } from '../../tailing/files/transport.ts';
import type { Force, Run } from '../task.ts';
import { checkCopies, checksumsDueInMs, compareCopies } from './checksums.ts';
import type { Node } from './nodes.ts';
import { expire } from './retention.ts';
import { look, scan, withFindings } from './scan.ts';
import { pause, Throttle } from './throttle.ts';
import { type Hub, type Session, Visit } from './visit.ts';

/** A run waits for what another look will soon decide, but a busy source cannot keep it going. */
const MOST_SCANS_A_RUN = 8;
const MOST_LINGERING_MS = 7000;
const MOST_MENTIONS = 1000;

export function transportOf(
  { account, host, proxies = [] }: Node,
  { accounts, baseDir }: ConfigContext,
): Promise<Transport> {
  return openTransport(
    account === undefined ? undefined : accountOf(accounts, account, 'local', 'agent', 'sftp'),
    {
      baseDir,
      host,
      proxies: proxies.map((name) => accountOf(accounts, name, 'agent')),
    },
  );
}

/** The mirror of one node. Its directories take turns; other nodes never wait for it. */
export class NodeMirror {
  readonly node: Node;
  /** For `status`. */
  syncedAt: number | undefined;
  problem: string | undefined;
  readonly #hub: Hub;
  readonly #setting: ConfigContext;
  readonly #throttle: Throttle;
  readonly #mentioned = new Set<string>();
  #transport: Transport | undefined;

  constructor(node: Node, hub: Hub, setting: ConfigContext) {
    this.node = node;
    this.#hub = hub;
    this.#setting = setting;
    this.#throttle = new Throttle(hub.context.clock, node.readDataThroughput);
  }

  /** Does `work` with the node's directories. It never fails: trouble is the run's to hear. */
  async attend(
    run: Run,
    signal: AbortSignal,
    isWriting: boolean,
    work: (visits: Visit[]) => Promise<void>,
  ): Promise<void> {
    const { key, name, account, host, home, directories } = this.node;
    await run.measuring({ id: key ?? home, name: host ?? account ?? name }, async () => {
      let side: 'read' | 'write' = 'read';
      try {
        const session = this.#sessionOf(
          run,
          signal,
          (this.#transport ??= await transportOf(this.node, this.#setting)),
        );
        side = 'write';
        if (isWriting) this.#hub.repository.confirm(run);
        const unlock = isWriting ? this.#hub.repository.lock(home) : undefined;
        run.recovered({ node: name });
        try {
          await work(directories.map((directory) => new Visit(session, directory)));
        } finally {
          unlock?.();
          session.count(0);
        }
      } catch (error) {
        if (signal.aborted) return;
        this.problem = describeError(error);
        await run.failed(side, { node: name }, error);
      }
    });
  }

  sync(run: Run, signal: AbortSignal, force: Force | undefined): Promise<void> {
    const { clock } = this.#hub.context;
    const begunAt = clock.now();
    return this.attend(run, signal, !run.dryRun, async (visits) => {
      const sound = new Set<Visit>();
      for (const visit of visits) if (await this.scan(visit, force)) sound.add(visit);
      const latest = clock.elapsed() + MOST_LINGERING_MS;
      for (let count = 1; count < MOST_SCANS_A_RUN && !run.dryRun; count++) {
        const dueAt = Math.min(...[...sound].map(({ patience }) => patience.neededAt));
        if (dueAt > latest) break;
        await pause(clock, dueAt - clock.elapsed(), signal);
        for (const visit of sound)
          if (visit.patience.neededAt <= dueAt && !(await this.scan(visit, undefined))) sound.delete(visit);
      }
      for (const visit of run.dryRun ? [] : sound)
        if (checksumsDueInMs(visit) <= 0) await this.attempt(visit, () => checkCopies(visit, begunAt));
      await this.expire(visits);
    });
  }

  verify(run: Run): Promise<void> {
    return this.attend(run, run.signal, false, async (visits) => {
      for (const visit of visits) {
        await this.attempt(visit, async () => {
          for (const { generation, kind, note } of await compareCopies(
            visit,
            withFindings(visit, await look(visit)),
          ))
            run.did({ kind, path: generation.stored!, bytes: generation.length, note });
        });
      }
    });
  }

  async scan(visit: Visit, force: Force | undefined): Promise<boolean> {
    const { repository, context } = this.#hub;
    repository.confirm(visit.session.run);
    const isSound = await this.attempt(visit, async () => {
      if (!visit.session.run.dryRun) await repository.recover();
      await scan(visit, force);
    });
    if (!isSound) return false;
    visit.session.run.recovered(this.#subjectOf(visit));
    if (!visit.session.run.dryRun) [this.syncedAt, this.problem] = [context.clock.now(), undefined];
    return true;
  }

  /** A failure of the work is the directory's, and the others carry on. */
  async attempt(visit: Visit, work: () => Promise<void>): Promise<boolean> {
    const { run, signal } = visit.session;
    try {
      signal.throwIfAborted();
      await work();
      return true;
    } catch (error) {
      signal.throwIfAborted();
      this.problem = describeError(error);
      await run.failed(isOfThisMachine(error) ? 'write' : 'read', this.#subjectOf(visit), error);
      return false;
    }
  }

  async expire(visits: readonly Visit[]): Promise<void> {
    if (this.#hub.options.timeToKeep === undefined) return;
    for (const visit of visits) await expire(this.#hub, visit.generations(), visit.session.run);
  }

  close(): void {
    this.#transport?.close();
  }

  #subjectOf({ folder }: Visit): { node: string; path: string } {
    return { node: this.node.name, path: folder.path };
  }

  #sessionOf(run: Run, signal: AbortSignal, transport: Transport): Session {
    let counted = transport.wireBytes;
    const count = (bytes: number): void => {
      run.moved(bytes, transport.wireBytes - counted);
      counted = transport.wireBytes;
    };
    const mention = (name: EventName, message: string): void => {
      if (this.#mentioned.has(message) || this.#mentioned.size >= MOST_MENTIONS) return;
      this.#mentioned.add(message);
      this.#hub.context.report(name, message);
    };
    return {
      ...this.#hub,
      node: this.node,
      transport,
      throttle: this.#throttle,
      run,
      signal,
      count,
      mention,
    };
  }
}

/** Transports put their errors in words of their own, so one straight from a call on a file is the hub's. */
const isOfThisMachine = (error: unknown): boolean =>
  error instanceof Error && 'syscall' in error && !/connect|getaddrinfo/.test(String(error.syscall));
