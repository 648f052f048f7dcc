// What a configuration would make of sample records. Nothing is written, and every result is plain data.
import type { Simulation } from '../appenders/table/preview.ts';
import type { Config } from '../config/schema.ts';
import { expandFlow } from '../flows/expand.ts';
import { planWithHeader } from '../flows/headers.ts';
import { compileRenderer, type RenderPlan } from '../flows/render-plan.ts';
import { compileTracer, type RecordTrace } from '../flows/trace.ts';
import type { Records } from '../pipeline/batch.ts';
import { blocksIn, type ColumnBlock } from '../layout/columns.ts';
import type { ColumnChoice } from '../pipeline/rendering.ts';
import type { SampleRequest } from '../pipeline/source.ts';
import { UsageError } from '../platform/errors.ts';
import type { PlannedAppender } from './topology.ts';
import { appendersNamed, inspectTopology } from './inspect.ts';
import { sampleSource } from './sample.ts';

export type Preview = {
  /** As `FORWARDER/APPENDER`. */
  readonly appender: string;
  readonly flow: string | null;
  readonly source: string;
  /** A field's large integer is a `bigint` here, so write these with `jsonOf`. */
  readonly records: RecordTrace[];
  /** The simulated run, if the appender writes a table. */
  readonly table?: Simulation;
};

/** Records to use in place of those of each forwarder's first source. */
export type GivenSample = (source: string) => Promise<Records[]>;

/** A sample from each source of each appender that `target` names: `FORWARDER`, `FORWARDER/APPENDER`, or all. */
export async function* samplesOf(
  config: Config,
  target: string | undefined,
  sample: SampleRequest | GivenSample,
): AsyncGenerator<{ appender: PlannedAppender; source: string; batches: Records[] }> {
  const isGiven = typeof sample === 'function';
  for (const appender of appendersNamed(await inspectTopology(config), target)) {
    const { sources } = appender.forwarder;
    for (const source of isGiven ? sources.slice(0, 1) : sources)
      yield {
        appender,
        source,
        batches: await (isGiven ? sample(source) : sampleSource(config, source, sample)),
      };
  }
}

export async function previewOf(
  config: Config,
  target: string | undefined,
  sample: SampleRequest | GivenSample,
): Promise<Preview[]> {
  const previews: Preview[] = [];
  for await (const { appender, source, batches } of samplesOf(config, target, sample)) {
    const { name, options } = appender;
    const plan = renderPlanOf(appender, config);
    const nowMs = Date.now();
    const groups = [...Map.groupBy(batches, ({ header }) => header)].map(([header, group]) => ({
      plan: planWithHeader(plan, header),
      group,
    }));
    const records: RecordTrace[] = [];
    for (const { plan, group } of groups) {
      const trace = await compileTracer(plan);
      records.push(...group.flatMap((batch) => trace(batch, nowMs)));
    }
    const preview = { appender: name, flow: options.flow ?? null, source, records };
    if (options.type !== 'table') {
      previews.push(preview);
      continue;
    }
    const blocksOf = async (columns: ColumnChoice | undefined): Promise<ColumnBlock[]> => {
      const blocks: ColumnBlock[] = [];
      for (const { plan, group } of groups) {
        const renderer = await compileRenderer({ ...plan, encoding: { ...plan.encoding, columns } });
        for (const batch of group)
          blocks.push(...blocksIn(renderer.render(batch, nowMs, Buffer.alloc(0)).bytes));
      }
      return blocks;
    };
    const blocks = {
      chosen: await blocksOf(plan.encoding.columns),
      all: await blocksOf({ named: [], allBut: [] }),
    };
    const { simulate } = await import('../appenders/table/preview.ts');
    previews.push({ ...preview, table: await simulate(options, config, blocks) });
  }
  return previews;
}

/** The tables in the database of a table appender, whichever of them it names. */
export async function tablesOf(config: Config, target: string): Promise<string[]> {
  const options = appendersNamed(await inspectTopology(config), target)[0]?.options;
  if (options?.type !== 'table') throw new UsageError(`"${target}" is not a table appender`);
  return (await import('../appenders/table/preview.ts')).listTables(options, config);
}

function renderPlanOf({ options, definition, forwarderName }: PlannedAppender, config: Config): RenderPlan {
  const { flows, timeZone, baseDir } = config;
  const steps = expandFlow(options.flow, flows);
  return { steps, encoding: definition.encoding, timeZone, forwarder: forwarderName, baseDir };
}
