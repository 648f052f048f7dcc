// What every contestant is asked to do. `goal` is Skidway's speed as a multiple of the faster peer's.

export const ROLL_SIZE = '50MB';

const FIVE_FIELDS = String.raw`^(?<ts>\S+) (?<level>\S+) \[(?<thread>[^\]]+)\] (?<logger>\S+) - (?<message>.*)$`;

export const workloads = [
  { name: 'copy', goal: 6 },
  { name: 'prefix', goal: 5, layout: '%d{ISO8601_PERIOD} [%c] %m%n', stamped: true },
  { name: 'gzip', goal: 2.3, compressionLevel: 5 },
  { name: 'files', goal: 5, corpus: 'files' },
  { name: 'contains', goal: 5, contains: 'ERROR' },
  { name: 'matches', goal: 4, matches: String.raw`status=5\d\d|timed out after \d+` },
  { name: 'regex', goal: 3, parse: FIVE_FIELDS, layout: '%p %c [%t] %X{ts} %m%n' },
  { name: 'json', goal: 2.5, corpus: 'json', json: true, layout: '%X{ts} %p [%t] %c - %m%n' },
].map((workload) => ({ corpus: 'text', layout: '%m%n', ...workload }));

/** A workload as the steps of a Skidway flow. */
export function stepsOf({ contains, matches, parse, json }) {
  if (contains) return [{ filter: { contains } }];
  if (matches) return [{ filter: { matches } }];
  if (parse) return [{ parse: { format: 'regex', pattern: parse } }];
  if (json) return [{ parse: { format: 'json' } }, { drop: { where: 'level == "DEBUG"' } }];
  return [];
}
