import { pipeline } from 'node:stream/promises';
import { Tail } from '../appenders/file/reading/tail.ts';
import { UsageError } from '../platform/errors.ts';
import { outputsNamed } from '../service/outputs.ts';
import { type ConfigFlags, configOf } from './configuration.ts';

interface TailFlags extends ConfigFlags {
  readonly lines: number;
  readonly all?: boolean;
  readonly follow?: boolean;
  readonly route?: string;
}

export async function tail(target: string | undefined, flags: TailFlags): Promise<number> {
  const outputs = await outputsNamed(await configOf(flags), target);
  if (outputs.length > 1)
    throw new UsageError(`Name one appender: ${outputs.map(({ name }) => name).join(', ')}.`);
  const { name, settings, stateDir } = outputs[0]!;
  const { lines, all, follow = false, route } = flags;
  if (route !== undefined && settings.naming.routeBy.length === 0)
    throw new UsageError(`${name} has no routes.`);
  await pipeline(
    new Tail(settings, stateDir, { lines: all ? Infinity : lines, follow, route }),
    process.stdout,
    { end: false },
  );
  return 0;
}
