// The schemas say what the options are. This only orders and names the best known of them as operators do.
import { inWords } from '../lib/format.ts';

const LABELS = new Map(
  Object.entries({
    filePattern: 'Rolling pattern',
    sizeTrigger: 'Rolling size trigger',
    timeTrigger: 'Rolling time trigger',
    fileIndex: 'Rolling file index',
    maxFiles: 'Max number of files',
    layout: 'Custom pattern',
    randomAccess: 'Use random access',
    flow: 'Active flow',
    autoSize: 'Size automatically',
    url: 'URL',
    urls: 'URLs',
    ca: 'Trusted certificates',
  }),
);

export const labelOf = (key: string): string => LABELS.get(key) ?? inWords(key);

export const EXAMPLES = new Map(
  Object.entries({
    fileName: 'out/app.log',
    filePattern: 'out/app-%d{yyyy-MM-dd}-%i.log.gz',
    size: '50MB',
    duration: '5m',
    maxAge: '30d',
    maxTotalSize: '10GB',
    timeToKeep: '30d',
    paths: '/var/log/app/*.log',
  }),
);

export type Group = readonly [title: string, keys: readonly string[]];

/** By section and type. Options that no group names go under "More options". */
export const GROUPS = new Map<string, readonly Group[]>([
  [
    'forwarders file',
    [
      ['', ['fileName', 'filePattern', 'layout', 'flow', 'description', 'enabled']],
      ['Triggering policy', ['sizeTrigger', 'timeTrigger']],
      ['Rollover policy', ['fileIndex', 'maxFiles', 'compressionLevel', 'maxAge', 'maxTotalSize']],
      ['Writing', ['append', 'createOnDemand', 'immediateFlush', 'randomAccess']],
    ],
  ],
  ['syncTasks mirror', [['', ['description', 'enabled', 'path', 'schedule']]]],
  ['sources file', [['', ['description', 'enabled', 'paths', 'exclude', 'startAt']]]],
]);
