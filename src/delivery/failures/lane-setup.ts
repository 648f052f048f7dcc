import { REPLAY_SOURCE } from '../../pipeline/failures.ts';
import type { LaneSetting } from '../../pipeline/lane.ts';
import { SupervisedSource } from '../../pipeline/supervised-source.ts';
import { FailureKeepingAppender } from './failure-keeping-appender.ts';
import type { ReplayedRecords } from './replay-source.ts';
import type { FailureStore } from './store.ts';

/** Gives a lane its store of failed records: in front of the appender, and as one more source, for replays. */
export function withFailureStore(setting: LaneSetting, store: FailureStore): LaneSetting {
  const { definition, renderer, feeds, context, once } = setting;
  const sourceContext = {
    ...context,
    name: REPLAY_SOURCE,
    once,
    isOwnFile: () => false,
    taskStateDir: () => '',
  };
  const replays = new SupervisedSource(REPLAY_SOURCE, store.replays, sourceContext);
  // It is started with the store, each time that the appender opens.
  replays.isStarted = true;
  return {
    ...setting,
    feeds: [...feeds, replays],
    definition: {
      ...definition,
      create: (context) => new FailureKeepingAppender(definition.create, store, context),
    },
    renderer: {
      ...renderer,
      render: (records: ReplayedRecords, arrivalMs, scratch) =>
        records.refused && definition.renderRefused
          ? Promise.resolve(definition.renderRefused(records.refused, records))
          : renderer.render(records, arrivalMs, scratch),
    },
  };
}
