import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Config } from '../config/schema.ts';
import type { Records } from '../pipeline/batch.ts';
import type { SampleRequest } from '../pipeline/source.ts';
import { UsageError } from '../platform/errors.ts';
import { unknownName } from '../platform/suggest.ts';
import { defineSource } from './components.ts';
import { inspectTopology, lookingContext } from './inspect.ts';

/** The first records of a source, framed as a run would frame them. Nothing is written. */
export async function sampleSource(config: Config, name: string, request: SampleRequest): Promise<Records[]> {
  if (!Object.hasOwn(config.sources, name)) throw new UsageError(unknownName('source', name, config.sources));
  const definition = await defineSource(config.sources[name]!, config);
  const stateDir = join(config.stateDir, randomUUID());
  return definition.sample(
    request,
    lookingContext(config, { name, stateDir }, await inspectTopology(config)),
  );
}
