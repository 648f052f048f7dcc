// Keeps the console and the metrics listener as the running configuration says. Each loads only once it is configured.
import { isDeepStrictEqual } from 'node:util';
import type { Config } from '../config/schema.ts';
import { Mutex } from '../platform/async.ts';
import type { Service } from '../service/service.ts';
import type { openConsole } from './console-listener.ts';

export interface ConsoleHost {
  /** Gives the configuration for a reload. */
  readonly load: () => Promise<Config>;
  /** The YAML file that `load` reads. Without one, the console can show and run things, but not edit. */
  readonly file?: string | undefined;
}

export interface RunningConsole {
  /** Undefined while the configuration has no `console`. */
  readonly url: string | undefined;
  /** It holds the token. */
  readonly signInUrl: string | undefined;
  /**
   * Reloads the service and these listeners. It resolves to the reason if the configuration is refused. Otherwise a
   * `load` that is given, with its `file`, takes the place of the first.
   */
  reload(load?: ConsoleHost['load'], file?: string): Promise<string | undefined>;
  close(): void;
}

interface Listener {
  update?(config: Config): void;
  close(): void;
}

/** One listener. It is opened anew only when what `shapeOf` gives has changed, and closed when that is undefined. */
class Slot<L extends Listener> {
  listener: L | undefined;
  readonly #shapeOf: (config: Config) => unknown;
  readonly #open: (config: Config) => Promise<L>;
  #shape: unknown;

  constructor(shapeOf: (config: Config) => unknown, open: (config: Config) => Promise<L>) {
    this.#shapeOf = shapeOf;
    this.#open = open;
  }

  async follow(config: Config): Promise<void> {
    const shape = this.#shapeOf(config);
    if (isDeepStrictEqual(shape, this.#shape)) return this.listener?.update?.(config);
    this.close();
    if (shape !== undefined) this.listener = await this.#open(config);
    this.#shape = shape;
  }

  close(): void {
    this.listener?.close();
    [this.listener, this.#shape] = [undefined, undefined];
  }
}

/** For a service that has started. From then on, reloads go through the result. */
export async function startConsole(service: Service, first: ConsoleHost): Promise<RunningConsole> {
  let host = first;
  const turns = new Mutex();
  let isClosed = false;
  const pages = new Slot<Awaited<ReturnType<typeof openConsole>>>(
    ({ console }) => console && [console.listen, console.tls !== undefined, host.file],
    async (config) =>
      (await import('./console-listener.ts')).openConsole({ service, file: host.file, reload }, config),
  );
  const slots = [
    pages,
    new Slot(
      ({ metrics }) => metrics,
      async ({ metrics }) => (await import('./probes.ts')).openMetrics(service, metrics!.listen),
    ),
  ];
  const follow = async (config: Config): Promise<void> => {
    for (const slot of slots) if (!isClosed) await slot.follow(config);
    // A stop may have come while one was opening.
    if (isClosed) closeAll();
  };
  const closeAll = (): void => {
    for (const slot of slots) slot.close();
  };

  // The listeners go first, so that a port that is taken refuses the whole reload.
  function reload(load?: ConsoleHost['load'], file?: string): Promise<string | undefined> {
    return turns.run(async () => {
      const before = host;
      if (load) host = { load, file };
      const refusal = await service.reload(async () => {
        const config = await host.load();
        if (config.stateDir === service.config.stateDir) await follow(config);
        return config;
      });
      if (refusal === undefined) return undefined;
      host = before;
      await follow(service.config).catch((error: Error) =>
        service.logger?.error({ event: 'failed' }, error.message),
      );
      return refusal;
    });
  }

  await follow(service.config).catch((error: unknown) => {
    closeAll();
    throw error;
  });
  return {
    get url() {
      return pages.listener?.url;
    },
    get signInUrl() {
      return pages.listener?.signInUrl();
    },
    reload,
    close() {
      isClosed = true;
      closeAll();
    },
  };
}
