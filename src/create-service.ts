// The service as a library. A program that imports the package only for its types and errors loads none of the rest.
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Config } from './config/schema.ts';
import type { RunningConsole } from './console/index.ts';
import { describeError, UsageError } from './platform/errors.ts';
import type { ServiceStatus, Summary } from './service/status.ts';
import type { Force, RunReport } from './sync/report.ts';

/** The path or URL of a YAML file, or what such a file would hold. In the latter, `${env:...}` is only text. */
export type Configuration = string | URL | Readonly<Record<string, unknown>>;

export interface ServiceOptions {
  readonly config: Configuration;
  /** Where relative paths start, in a configuration that is not a file. Default: the working folder. */
  readonly baseDir?: string | URL;
  /** Run the sync tasks once, forward what is there, and finish. */
  readonly once?: boolean;
  /** The least level that goes to standard error. Default: `warn`. */
  readonly logLevel?: 'info' | 'warn' | 'error' | 'silent';
}

export interface RunningService {
  /** Settles once it has ended and let go of everything: after `stop`, or when its sources end, as with `once`. */
  readonly finished: Promise<Summary>;
  /** With a `console` in the configuration, the link that signs in to it. It holds the token. */
  readonly consoleLink: string | undefined;
  status(): Promise<ServiceStatus>;
  /** Reads the file again, or takes another configuration. If that fails, the old one keeps running. */
  reload(config?: Configuration): Promise<void>;
  runTask(task: string, options?: { readonly dryRun?: boolean }): Promise<RunReport>;
  verifyTask(task: string): Promise<RunReport>;
  forceTask(task: string, force: Force): Promise<void>;
  /** Forwards what the sources hold, and ends. */
  stop(): Promise<Summary>;
}

const OPTIONS = ['config', 'baseDir', 'once', 'logLevel'];
const LOG_LEVELS = ['info', 'warn', 'error', 'silent'];

/** Callers in plain JavaScript have no compiler to tell them. */
function checkOptions(options: ServiceOptions): void {
  if (!options?.config)
    throw new UsageError("Name a configuration, as in createService({ config: 'skidway.yaml' })");
  const unknown = Object.keys(options).find((key) => !OPTIONS.includes(key));
  if (unknown)
    throw new UsageError(`createService has no option "${unknown}". It has: ${OPTIONS.join(', ')}`);
  if (!LOG_LEVELS.includes(options.logLevel ?? 'warn'))
    throw new UsageError(`logLevel must be one of: ${LOG_LEVELS.join(', ')}`);
}

/** A reload must find the same files after the program has changed its working folder. */
const absolute = (path: string | URL): string => resolve(path instanceof URL ? fileURLToPath(path) : path);

const fileOf = (config: Configuration): string | undefined =>
  typeof config === 'string' || config instanceof URL ? absolute(config) : undefined;

async function read(config: Configuration, baseDir: string): Promise<Config> {
  if (typeof config === 'string') return (await import('./config/load.ts')).loadConfig(config);
  const { configFrom } = await import('./config/validate.ts');
  const { formatPath } = await import('./platform/problems.ts');
  return configFrom(config, baseDir, (path) => formatPath(path) || 'config');
}

/**
 * Starts a service on threads of its own. It handles no signals and never ends the process.
 *
 *     const service = await createService({ config: 'skidway.yaml' });
 *     process.once('SIGTERM', () => service.stop());
 */
export async function createService(options: ServiceOptions): Promise<RunningService> {
  checkOptions(options);
  const { once = false, logLevel = 'warn' } = options;
  const baseDir = absolute(options.baseDir ?? '');
  const file = fileOf(options.config);
  const load = (): Promise<Config> => read(file ?? options.config, baseDir);
  const dataThread = (await import('./service/spawn.ts')).spawnDataThread();
  const service = new (await import('./service/service.ts')).Service(dataThread);
  const release = (): Promise<void> => service.close().finally(() => service.terminate());
  let served: RunningConsole | undefined;
  try {
    await service.start(await load(), { once, logLevel });
    const { startConsole } = await import('./console/index.ts');
    if (!once)
      served = await startConsole(service, { load, file }).catch(async (error: unknown) => {
        await service.stop();
        throw error;
      });
  } catch (error) {
    await release();
    throw error;
  }

  let askToStop: () => void;
  let hasEnded = false;
  const finished = Promise.race([service.finished, new Promise<void>((settle) => (askToStop = settle))])
    .finally(() => served?.close())
    .then(() => service.stop())
    .catch((error: unknown) => {
      service.logger?.error({ event: 'failed' }, `The service has ended: ${describeError(error)}`);
      throw error;
    })
    .finally(() => {
      hasEnded = true;
      return release();
    });
  // A failure that nobody waits for would end the process.
  finished.catch(() => {});
  const running = async <T>(work: () => Promise<T>): Promise<T> => {
    if (hasEnded) throw new Error('The service has ended');
    return work();
  };
  return {
    finished,
    get consoleLink() {
      return served?.signInUrl;
    },
    status: () => running(() => service.status()),
    async reload(next) {
      if (!served) throw new Error('A service that runs once cannot be reloaded');
      const nextFile = next === undefined ? undefined : fileOf(next);
      const refusal = await running(() =>
        next === undefined ? served.reload() : served.reload(() => read(nextFile ?? next, baseDir), nextFile),
      );
      if (refusal !== undefined) throw new Error(refusal);
    },
    runTask: async (task, { dryRun } = {}) =>
      (await running(() => service.act({ task, action: 'run', dryRun })))!,
    verifyTask: async (task) => (await running(() => service.act({ task, action: 'verify' })))!,
    async forceTask(task, force) {
      await running(() => service.act({ task, action: 'force', force }));
    },
    stop: () => (askToStop(), finished),
  };
}
