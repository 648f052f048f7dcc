/** A flag of `forward`, and the part of the configuration whose option of the same name it sets. */
export interface ForwardFlag {
  readonly flags: string;
  readonly description: string;
  readonly of: 'appender' | 'source' | 'root';
  readonly isList?: true;
}

export const FORWARD_FLAGS: readonly ForwardFlag[] = [
  {
    of: 'appender',
    flags: '--file-name <path>',
    description: "the file being written (default: the pattern's name)",
  },
  {
    of: 'appender',
    flags: '--file-pattern <pattern>',
    description: 'the names of rolled files, such as app-%d-%i.log.gz',
  },
  { of: 'appender', flags: '--layout <pattern>', description: 'a Log4j pattern (default: %m%n)' },
  { of: 'appender', flags: '--size-trigger <size>', description: 'roll once the file is larger than this' },
  {
    of: 'appender',
    flags: '--time-trigger <count>',
    description: "roll after this many of the pattern's finest date unit",
  },
  { of: 'appender', flags: '--modulate', description: 'end periods on multiples of the time trigger' },
  { of: 'appender', flags: '--file-index <kind>', description: 'max, min or nomax (default: max)' },
  { of: 'appender', flags: '--max-files <count>', description: 'how many archives to keep (default: all)' },
  { of: 'appender', flags: '--max-age <duration>', description: 'delete archives older than this' },
  {
    of: 'appender',
    flags: '--max-total-size <size>',
    description: 'delete the oldest archives beyond this total',
  },
  {
    of: 'appender',
    flags: '--max-routes <count>',
    description: 'how many %X{name} values get their own files',
  },
  {
    of: 'appender',
    flags: '--compression-level <level>',
    description: 'from 0 to 9, or for .zst from 1 to 22',
  },
  { of: 'appender', flags: '--no-append', description: 'empty the file at the start' },
  { of: 'appender', flags: '--create-on-demand', description: 'create the file only when there is a record' },
  { of: 'appender', flags: '--no-immediate-flush', description: 'gather records for up to a second' },
  { of: 'appender', flags: '--no-random-access', description: 'open the file with O_APPEND' },
  {
    of: 'appender',
    flags: '--file-mode <mode>',
    description: 'the permissions of new files (default: 0640)',
  },
  { of: 'appender', flags: '--group <group>', description: 'the group of new files' },
  {
    of: 'source',
    flags: '--exclude <glob>',
    description: 'files to leave out; repeat it for more',
    isList: true,
  },
  { of: 'source', flags: '--start-at <where>', description: 'beginning or end (default: beginning)' },
  { of: 'source', flags: '--encoding <name>', description: 'the encoding of the files (default: utf-8)' },
  { of: 'root', flags: '--time-zone <zone>', description: "the zone of dates (default: the machine's)" },
];
