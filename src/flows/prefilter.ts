import { ByteSink } from '../framing/kernel/byte-sink.ts';
import { LineSearch } from '../framing/kernel/index.ts';
import { LARGE_BLOCK_BYTES } from '../pipeline/batch.ts';
import type { Renderer } from '../pipeline/rendering.ts';
import type { Stage } from './stage.ts';

/** The opening filters of a flow, as searches of whole blocks. */
export interface Prefilters {
  readonly searches: readonly { readonly search: LineSearch; readonly holding: boolean }[];
  /** The stages that the lines which get through must still pass. */
  readonly rest: readonly Stage[];
}

export function prefiltersOf(stages: readonly Stage[]): Prefilters {
  const searches: Prefilters['searches'][number][] = [];
  const settled = new Set<Stage>();
  for (const stage of stages) {
    const search = stage.prefilter && LineSearch.for(stage.prefilter.texts);
    if (!stage.prefilter || !search) break;
    searches.push({ search, holding: stage.prefilter.holding });
    if (stage.prefilter.exact) settled.add(stage);
  }
  return { searches, rest: stages.filter((stage) => !settled.has(stage)) };
}

/** Searches take turns with these, which all renderers of a thread share. */
const spares: Buffer[] = [];

/** Renders only the lines that get through. The records must be plain lines, with no `ends` or `details`. */
export function prefiltered({ searches }: Prefilters, render: Renderer['render']): Renderer['render'] {
  if (searches.length === 0) return render;
  return ({ origin, bytes }, arrivalMs, scratch) => {
    for (const [turn, { search, holding }] of searches.entries()) {
      const sink = new ByteSink((spares[turn % 2] ??= Buffer.allocUnsafeSlow(LARGE_BLOCK_BYTES)));
      search.select(bytes, holding, sink);
      bytes = sink.bytes();
    }
    const rendered = render({ origin, bytes }, arrivalMs, scratch);
    if (rendered.bytes !== bytes) return rendered;
    // The layout passed the lines on as they are, but a spare must not leave.
    const sink = new ByteSink(scratch);
    sink.append(bytes);
    return { ...rendered, bytes: sink.bytes() };
  };
}
