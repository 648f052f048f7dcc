// Log levels as different libraries spell them, and syslog's severities and facilities.

/** By pino's numbers, with the levels that pino lacks put between and above them. */
const SPELLINGS = {
  10: 'trace trce trc trac t verbose vrb v finest finer silly',
  20: 'debug dbug dbg debu d fine',
  25: 'config',
  30: 'info information informational inf i',
  35: 'notice noti note',
  40: 'warn warning wrn w',
  50: 'error err erro eror e severe fail',
  60: 'fatal fata ftl f critical crit crt dpanic',
  70: 'alert',
  80: 'emerg emergency panic pani',
};

const RANKS = new Map(
  Object.entries(SPELLINGS).flatMap(([rank, names]) =>
    names
      .split(' ')
      .flatMap((name) => [name, name.toUpperCase()].map((each) => [each, Number(rank)] as const)),
  ),
);

/** In the order of their numbers. */
export const SYSLOG_SEVERITIES = ['emerg', 'alert', 'crit', 'err', 'warning', 'notice', 'info', 'debug'];
export const SYSLOG_FACILITIES = (
  'kern user mail daemon auth syslog lpr news uucp cron authpriv ftp ntp audit alert clock ' +
  'local0 local1 local2 local3 local4 local5 local6 local7'
).split(' ');

const LEVELS_OF_SEVERITIES = ['FATAL', 'FATAL', 'FATAL', 'ERROR', 'WARN', 'INFO', 'INFO', 'DEBUG'];

/** The Log4j level of a syslog severity from 0 to 7. */
export function levelOfSeverity(severity: number): string | undefined {
  return LEVELS_OF_SEVERITIES[severity];
}

/** A number that grows with a level's severity. Numbers from 0 to 7 are syslog's, and those from 10 are pino's. */
export function rankOfLevel(level: string): number | undefined {
  const usual = RANKS.get(level);
  if (usual !== undefined || level.length > 32) return usual;
  const name = level.trim().toLowerCase();
  if (/^[1-9]\d+$/.test(name)) return Number(name);
  // Apache numbers its trace levels, and PostgreSQL its debug levels.
  return RANKS.get(SYSLOG_SEVERITIES[Number(name || NaN)] ?? name.replace(/(?<=^trace|^debug)\d$/, ''));
}
