import { pipeline } from 'node:stream/promises';
import { OutputReader } from '../appenders/file/reading/log-files.ts';
import { requireRoutes, routesOf } from '../appenders/file/reading/routes.ts';
import { Tail, type TailChunk } from '../appenders/file/reading/tail.ts';
import { routeName } from '../archives/log-files.ts';
import { describeError, UsageError } from '../platform/errors.ts';
import { outputsNamed } from '../service/outputs.ts';
import { type ConfigFlags, configOf } from './configuration.ts';
import { printable } from './wording.ts';

interface TailFlags extends ConfigFlags {
  readonly lines: number;
  readonly all?: boolean;
  readonly follow?: boolean;
  readonly route?: readonly string[];
  readonly routes?: boolean;
  readonly label?: boolean;
}

/** Starts each line with its route. A chunk of an archive may end in the middle of one. */
async function* labelled(chunks: AsyncIterable<TailChunk>): AsyncGenerator<Buffer> {
  let isAtStart = true;
  for await (const { route, bytes } of chunks) {
    const label = Buffer.from(`${printable(routeName(route))}: `).toString('latin1');
    const text = bytes.toString('latin1').replaceAll(/\n(?!$)/g, () => `\n${label}`);
    yield Buffer.from(isAtStart ? label + text : text, 'latin1');
    isAtStart = text.endsWith('\n');
  }
}

async function* unlabelled(chunks: AsyncIterable<TailChunk>): AsyncGenerator<Buffer> {
  for await (const { bytes } of chunks) yield bytes;
}

export async function tail(target: string | undefined, flags: TailFlags): Promise<number> {
  const outputs = await outputsNamed(await configOf(flags), target);
  if (outputs.length > 1)
    throw new UsageError(`Name one appender: ${outputs.map(({ name }) => name).join(', ')}.`);
  const { name, settings, stateDir } = outputs[0]!;
  const { lines, all, follow = false, route: routes = [] } = flags;
  if ((routes.length > 0 || flags.routes) && settings.naming.routeBy.length === 0)
    throw new UsageError(`${name} has no routes.`);
  await using reader = new OutputReader(settings, stateDir);
  const { files } = routes.length > 0 || flags.routes ? await reader.inventory() : { files: [] };
  if (flags.routes) {
    for (const route of routesOf(files)) console.log(printable(route));
    return 0;
  }
  try {
    requireRoutes(routes, files, name);
  } catch (error) {
    if (!follow) throw error;
    console.error(`${describeError(error)} Waiting for it.`);
  }
  const isSeveral = routes.length > 1 || routes.some((route) => /[*?[{]/.test(route));
  const chunks = new Tail(reader, { lines: all ? Infinity : lines, follow, routes });
  await pipeline((flags.label ?? isSeveral) ? labelled(chunks) : unlabelled(chunks), process.stdout, {
    end: false,
  });
  return 0;
}
