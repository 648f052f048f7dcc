/** Everything worth telling an operator. Each event is both a log line and a counter in `status`. */
export const EVENT_LEVELS = {
  rolled: 'debug',
  committed: 'debug',
  compacted: 'debug',
  synced: 'debug',
  'request-repeated': 'debug',
  rebalanced: 'info',
  'schema-changed': 'info',
  'partitions-changed': 'info',
  archived: 'info',
  uploaded: 'info',
  deleted: 'info',
  recovered: 'info',
  resumed: 'info',
  'state-adopted': 'info',
  planned: 'info',
  unparsed: 'warn',
  misread: 'warn',
  'record-split': 'warn',
  'hole-skipped': 'warn',
  'route-overflow': 'warn',
  'left-out': 'warn',
  'option-unused': 'warn',
  'source-truncated': 'warn',
  'source-vanished': 'warn',
  'output-changed': 'warn',
  'tail-cut': 'warn',
  'possible-repeats': 'warn',
  'state-restored': 'warn',
  'record-deferred': 'warn',
  'record-superseded': 'warn',
  'claims-stranded': 'warn',
  'notification-failed': 'warn',
  'sender-refused': 'warn',
  'record-failed': 'error',
  'checksum-mismatch': 'error',
  gap: 'error',
  'set-aside': 'error',
  'bytes-lost': 'error',
  'datagrams-dropped': 'error',
  failed: 'error',
} as const;

export type EventName = keyof typeof EVENT_LEVELS;

/** Reports an event of one component. `count` is what the counter grows by: bytes for `bytes-lost`, else occurrences. */
export type Report = (name: EventName, message: string, count?: number) => void;

export interface Event {
  /** `sources.NAME`, `syncTasks.NAME` or `FORWARDER/APPENDER`. */
  readonly component: string;
  readonly name: EventName;
  readonly message: string;
  readonly count: number;
}
