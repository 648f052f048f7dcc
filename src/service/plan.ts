// What starting a configuration would do to each appender. `check`, the console's review and a reload all say this.
import type { Config } from '../config/schema.ts';
import type { AppenderContext } from '../pipeline/appender.ts';
import { type Reader, recogniseIn, type Source } from '../pipeline/source.ts';
import { Refusal } from '../platform/errors.ts';
import { formatSize } from '../platform/units.ts';
import { inspectTopology, lookingContext } from './inspect.ts';
import type { PlannedAppender, PlannedSource, Topology } from './topology.ts';

export interface AppenderPlan {
  readonly name: string;
  /** Whether it does anything but continue. */
  isNews: boolean;
  readonly sentences: string[];
  refusal?: string;
}

/** Only these can say how much they hold without a network. */
const MEASURABLE: ReadonlySet<string> = new Set(['file', 'sync']);
const MOST_NAMED = 5;

interface LookedAt {
  readonly planned: PlannedSource;
  readonly source: Source;
  readonly reader: Reader;
}

function deletionsIn(paths: readonly string[]): string {
  const more = paths.length > MOST_NAMED ? `, and ${paths.length - MOST_NAMED} more` : '';
  return `Its limits delete these archives at once: ${paths.slice(0, MOST_NAMED).join(', ')}${more}.`;
}

async function planFor(
  { name, definition, stateDir, forwarder }: PlannedAppender,
  topology: Topology,
  look: (planned: PlannedSource) => Promise<LookedAt>,
): Promise<AppenderPlan> {
  const sources = topology.sources.filter((source) => forwarder.sources.includes(source.name));
  const measurable = sources.filter(({ options }) => MEASURABLE.has(options.type));
  const plan: AppenderPlan = { name, isNews: false, sentences: [] };
  try {
    const progress = definition.savedProgress(stateDir);
    const recognise: AppenderContext['recognise'] = async (identity) =>
      recogniseIn(
        (await Promise.all(measurable.map(look))).map(({ planned, source }) => ({ id: planned.id, source })),
        identity,
      );
    progress.advance((await definition.writtenByOthers?.(stateDir, recognise)) ?? []);
    for (const planned of sources) {
      if (progress.of(planned.id).size > 0) {
        plan.sentences.push(`It continues in ${planned.name} where it stopped.`);
      } else if (measurable.includes(planned)) {
        const bytes = (await look(planned)).reader.lag().reduce((sum, lag) => sum + lag.bytes, 0);
        plan.sentences.push(`It starts from the beginning of ${planned.name} (${formatSize(bytes)}).`);
        plan.isNews ||= bytes > 0;
      }
    }
    const deleted = definition.deletesAtStart?.(stateDir) ?? [];
    if (deleted.length > 0) plan.sentences.push(deletionsIn(deleted));
    plan.isNews ||= deleted.length > 0;
  } catch (error) {
    // Any other trouble is the component's own to report, when it is checked or started.
    if (error instanceof Refusal) plan.refusal = error.message;
  }
  return plan;
}

/** The plans of the appenders that would do anything but continue. */
export async function newsOf(config: Config): Promise<AppenderPlan[]> {
  const plans = await planOf(config, await inspectTopology(config));
  return plans.filter(({ isNews, refusal }) => isNews || refusal !== undefined);
}

/** It changes nothing, and a source is looked at only if an appender's plan depends on it. */
export async function planOf(config: Config, topology: Topology): Promise<AppenderPlan[]> {
  const looks = new Map<PlannedSource, Promise<LookedAt>>();
  const opened: Source[] = [];
  const look = (planned: PlannedSource): Promise<LookedAt> =>
    looks.getOrInsertComputed(planned, async () => {
      const source = planned.definition.create(lookingContext(config, planned, topology));
      const reader = source.reader(() => {});
      opened.push(source);
      await source.start();
      return { planned, source, reader };
    });
  const plans: AppenderPlan[] = [];
  for (const appender of topology.appenders) plans.push(await planFor(appender, topology, look));
  await Promise.allSettled(opened.map((source) => source.close()));
  return plans;
}
