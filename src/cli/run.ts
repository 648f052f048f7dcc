import { spawnDataThread } from '../service/spawn.ts';
import type { ConfigFlags } from './configuration.ts';

export async function run(
  flags: ConfigFlags & { once?: boolean; quiet?: boolean; watchConfig?: boolean },
): Promise<number> {
  const dataThread = spawnDataThread();
  const [{ configOf }, { runService }] = await Promise.all([
    import('./configuration.ts'),
    import('./run-service.ts'),
  ]);
  return runService(dataThread, () => configOf(flags), { ...flags, file: flags.config });
}
