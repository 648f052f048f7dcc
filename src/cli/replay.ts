import { resolve } from 'node:path';
import { statOf } from '../platform/disk.ts';
import { UsageError } from '../platform/errors.ts';
import { askReplay } from '../service/control.ts';
import { appendersNamed, inspectBlueprint } from '../service/inspect.ts';
import { spawnDataThread } from '../service/spawn.ts';
import { type ConfigFlags, configOf } from './configuration.ts';
import { runService } from './run-service.ts';

export async function replay(what: string, flags: ConfigFlags & { to?: string }): Promise<number> {
  const config = await configOf(flags);
  const isSource = Object.hasOwn(config.sources, what);
  if (!isSource && !statOf(what)?.isFile()) {
    throw new UsageError(
      `"${what}" is neither a file nor a source. The sources are: ${Object.keys(config.sources).join(', ')}.`,
    );
  }
  const to = appendersNamed(await inspectBlueprint(config), flags.to).map(({ name }) => name);
  const request = isSource ? { source: what, to } : { path: resolve(what), to };
  const counts = await askReplay(config.stateDir, request);
  if (!counts) return runService(spawnDataThread(), async () => config, { once: true, replay: request });
  for (const [name, count] of Object.entries(counts))
    console.error(`Sending ${count} ${count === 1 ? 'file' : 'files'} to ${name} again.`);
  return 0;
}
