// A preview for the console, whose user may not be shown everything that the process can read.
import { hostname } from 'node:os';
import type { Config } from '../config/schema.ts';
import { jsonOf } from '../layout/flow-record.ts';
import type { Records } from '../pipeline/batch.ts';
import type { SampleRequest } from '../pipeline/source.ts';
import { realPathOf } from '../storage/disk.ts';
import { describeError, UsageError } from '../platform/errors.ts';
import { appendersNamed, inspectTopology } from './inspect.ts';
import { type Preview, previewOf } from './preview.ts';
import { sampleSource } from './sample.ts';

export interface DraftPreviewRequest extends SampleRequest {
  /** To use in place of the sources' own records. */
  readonly lines?: readonly string[] | undefined;
  /** A flow could disguise what these hold, so they are not sampled at all. */
  readonly secretFiles: readonly string[];
}

export type DraftPreview = Pick<Preview, 'records' | 'table'> & {
  /** Why a source gave no sample. */
  readonly notes: string[];
};

const MOST_SAMPLE_BYTES = 4 * 1024 ** 2;

export async function previewDraft(
  config: Config,
  appender: string,
  request: DraftPreviewRequest,
): Promise<DraftPreview> {
  const [planned] = appendersNamed(await inspectTopology(config), appender);
  const { sources } = planned!.forwarder;
  const secretFiles = new Set(request.secretFiles.map(realPathOf));
  const notes: string[] = [];

  async function sample(source: string): Promise<Records[]> {
    try {
      const batches = await sampleSource(config, source, { count: request.count, fromMs: request.fromMs });
      const secret = batches.find(({ origin }) => secretFiles.has(realPathOf(origin.path)));
      if (secret) throw new UsageError(`${secret.origin.path} holds secrets, so it is not shown`);
      if (batches.reduce((sum, { bytes }) => sum + bytes.length, 0) > MOST_SAMPLE_BYTES)
        throw new UsageError('its records are too large to show: ask for fewer');
      return batches;
    } catch (error) {
      notes.push(`${source}: ${describeError(error)}`);
      return [];
    }
  }

  const origin = { source: sources[0]!, host: hostname(), path: 'sample.log', file: 'sample.log' };
  const batches = request.lines
    ? [{ origin, bytes: Buffer.from(request.lines.map((line) => `${line}\n`).join('')) }]
    : (await Promise.all(sources.map(sample))).flat();
  const [preview] = await previewOf(config, planned!.name, () => Promise.resolve(batches));
  const { records, table } = preview!;
  // A field's large integer is a `bigint`, which JSON.stringify refuses.
  return { records: JSON.parse(jsonOf(records)) as Preview['records'], table, notes };
}
