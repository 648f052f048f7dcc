import { resolve } from 'node:path';
import type { Config } from '../config/schema.ts';
import { statOf } from '../storage/disk.ts';
import { UsageError } from '../platform/errors.ts';
import { counted } from '../platform/units.ts';
import { ask } from '../service/control.ts';
import type { ReplayRequest } from '../service/replay.ts';
import { appendersNamed, inspectTopology } from '../service/inspect.ts';
import { spawnDataThread } from '../service/spawn.ts';
import { type ConfigFlags, configOf } from './configuration.ts';
import { runService } from './run-service.ts';

interface Flags extends ConfigFlags {
  readonly to?: string;
  readonly failed?: boolean;
  readonly stranded?: boolean;
}

const UNITS = { records: 'file', failed: 'failed record', stranded: 'stranded claim' };

async function requestOf(what: string, flags: Flags, config: Config): Promise<ReplayRequest> {
  const topology = await inspectTopology(config);
  const named = (target: string | undefined): string[] =>
    appendersNamed(topology, target).map(({ name }) => name);
  const isSource = Object.hasOwn(config.sources, what);
  const isAppender = topology.appenders.some(
    ({ name, forwarderName }) => what === name || what === forwarderName,
  );
  if (flags.failed || (isAppender && !isSource && !flags.stranded)) {
    if (flags.to === undefined) return { kind: 'failed', to: named(what) };
    throw new UsageError(
      `Failed records go back to the appender that kept them: name that one, without --to.`,
    );
  }
  if (isSource && flags.stranded) return { kind: 'stranded', source: what };
  if (isSource) return { kind: 'records', source: what, to: named(flags.to) };
  if (statOf(what)?.isFile() && !flags.stranded)
    return { kind: 'records', path: resolve(what), to: named(flags.to) };
  const sources = Object.keys(config.sources).join(', ');
  throw new UsageError(
    `"${what}" is ${flags.stranded ? 'not' : 'neither a file nor'} a source. ${sources ? `The sources are: ${sources}` : 'The configuration has none'}.`,
  );
}

export async function replay(what: string, flags: Flags): Promise<number> {
  const config = await configOf(flags);
  const request = await requestOf(what, flags, config);
  const counts = await ask(config.stateDir, 'replay', request);
  if (!counts) return runService(spawnDataThread(), async () => config, { once: true, replay: request });
  for (const [name, count] of Object.entries(counts)) {
    const way = request.kind === 'stranded' ? 'of' : 'to';
    console.error(`Sending ${counted(count, UNITS[request.kind])} ${way} ${name} again.`);
  }
  return 0;
}
