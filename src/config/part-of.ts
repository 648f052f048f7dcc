import { markedOptions } from './marked-options.ts';
import { type Config, configSchema } from './schema.ts';

/** Only the components that are named, as in `forwarders.NAME`, and all that they use. They are switched on. */
export function partOf(config: Config, named: readonly string[]): Config {
  const pick = <Section extends 'forwarders' | 'sources' | 'syncTasks' | 'accounts'>(
    section: Section,
    used: readonly unknown[],
  ): Config[Section] =>
    Object.fromEntries(
      Object.entries<object>(config[section])
        .filter(([name]) => used.includes(name) || named.includes(`${section}.${name}`))
        .map(([name, each]) => [name, 'enabled' in each ? { ...each, enabled: true } : each]),
    ) as Config[Section];

  const forwarders = pick('forwarders', []);
  const sources = pick(
    'sources',
    Object.values(forwarders).flatMap((each) => each.sources),
  );
  const syncTasks = pick(
    'syncTasks',
    Object.values(sources).map((each) => each.type === 'sync' && each.task),
  );
  const part = { ...config, forwarders, sources, syncTasks };
  const used = [...markedOptions('accountTypes', configSchema, part)].map(({ value }) => value);
  return { ...part, accounts: pick('accounts', used) };
}
