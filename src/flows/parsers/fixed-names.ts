// What the parsers of fixed formats can set. It stands apart so that checking a configuration need not load them.

export const SYSLOG_NAMES = [
  'timestamp',
  'level',
  'logger',
  'message',
  'facility',
  'severity',
  'host',
  'app',
  'pid',
  'msgid',
  'sequence',
  'data',
] as const;

export const COMBINED_NAMES = [
  'timestamp',
  'vhost',
  'port',
  'client',
  'proxies',
  'ident',
  'user',
  'request',
  'method',
  'path',
  'protocol',
  'status',
  'bytes',
  'referer',
  'agent',
] as const;
