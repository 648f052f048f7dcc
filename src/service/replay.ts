import type { Pipeline } from '../pipeline/pipeline.ts';
import { UsageError } from '../platform/errors.ts';

/** `to` names appenders, as `FORWARDER/APPENDER`. */
export type ReplayRequest =
  | {
      readonly kind: 'records';
      readonly source?: string;
      readonly path?: string;
      readonly to: readonly string[];
    }
  | { readonly kind: 'failed'; readonly to: readonly string[]; readonly ids?: readonly string[] | undefined }
  | { readonly kind: 'stranded'; readonly source: string };

/** Returns how many files, failed records or claims each component will send again. */
export async function replayIn(
  { feeds, lanes }: Pipeline,
  request: ReplayRequest,
): Promise<Record<string, number>> {
  const counts: Record<string, number> = {};
  if (request.kind === 'stranded') {
    const count = await feeds
      .find(({ context }) => context.name === request.source)
      ?.source.adoptStranded?.();
    if (count) return { [request.source]: count };
    throw new UsageError(`There is nothing to replay: ${request.source} has no stranded claims.`);
  }
  for (const lane of lanes.filter(({ name }) => request.to.includes(name))) {
    const count =
      request.kind === 'failed'
        ? await lane.retryFailures(request.ids)
        : lane.replay(request.source, request.path);
    if (count > 0) counts[lane.name] = count;
  }
  if (Object.keys(counts).length > 0) return counts;
  const lack =
    request.kind === 'failed'
      ? 'kept no failed record that can be sent again'
      : `read no ${request.path ?? `file from ${request.source}`} that still exists`;
  throw new UsageError(`There is nothing to replay: ${request.to.join(', ')} ${lack}.`);
}
