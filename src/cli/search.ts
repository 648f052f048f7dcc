import { once } from 'node:events';
import { styleText } from 'node:util';
import { routeName } from '../archives/log-files.ts';
import { type Query, regexesOf } from '../archives/search/query.ts';
import { type Finding, Search } from '../archives/search/search.ts';
import { describeError, UsageError } from '../platform/errors.ts';
import { hitsIn, searchScopeOf, shownIn } from '../service/search.ts';
import { type ConfigFlags, configOf } from './configuration.ts';
import { showProgress } from './progress.ts';
import { printable } from './wording.ts';

interface SearchFlags extends ConfigFlags {
  readonly regexp?: readonly string[];
  readonly extendedRegexp?: boolean;
  readonly ignoreCase?: boolean;
  readonly wordRegexp?: boolean;
  readonly invertMatch?: boolean;
  readonly count?: boolean;
  readonly maxCount?: number;
  readonly afterContext?: number;
  readonly beforeContext?: number;
  readonly context?: number;
  readonly records?: boolean;
  readonly reverse?: boolean;
  readonly follow?: boolean;
  readonly since?: number;
  readonly until?: number;
  readonly route?: readonly string[];
  readonly json?: boolean;
}

const EXIT = { found: 0, none: 1, trouble: 2 };

type Printer = (finding: Finding) => Uint8Array | string;

/** On a terminal, control characters are shown and not obeyed. */
function highlighter(query: Query): (line: Buffer) => Buffer {
  const regexes = query.isInverted
    ? []
    : regexesOf(query).map(({ source, flags }) => new RegExp(source, `${flags}g`));
  return (bytes) => {
    const line = bytes.toString('utf8', 0, bytes.length - 1);
    let [painted, end] = ['', 0];
    for (const { index, 0: found } of regexes
      .flatMap((regex) => [...line.matchAll(regex)])
      .sort((a, b) => a.index - b.index)) {
      if (index < end || found === '') continue;
      painted += printable(line.slice(end, index)) + styleText(['bold', 'red'], printable(found));
      end = index + found.length;
    }
    return Buffer.from(`${painted}${printable(line.slice(end))}\n`);
  };
}

function textPrinter(query: Query, isLabelled: boolean, hasContext: boolean): Printer {
  const paint = process.stdout.isTTY ? highlighter(query) : undefined;
  let isFirst = true;
  return (finding) => {
    if ('selected' in finding && !isLabelled && !paint) return finding.selected.bytes;
    const route = routeName(finding.file.route);
    const label = styleText('magenta', printable(route ? `${finding.appender}/${route}` : finding.appender));
    const [matchLabel, contextLabel] = [':', '-'].map((mark) => Buffer.from(isLabelled ? label + mark : ''));
    const parts: Buffer[] = [];
    for (const { bytes, isContext, isAfterGap } of shownIn(finding)) {
      if (hasContext && isAfterGap && !isFirst) parts.push(Buffer.from('--\n'));
      isFirst = false;
      for (let start = 0, end; start < bytes.length; start = end) {
        const line = bytes.subarray(start, (end = bytes.indexOf(10, start) + 1));
        parts.push(isContext ? contextLabel! : matchLabel!, paint?.(line) ?? line);
      }
    }
    return Buffer.concat(parts);
  };
}

const printJson: Printer = (finding) =>
  hitsIn(finding)
    .map((hit) => `${JSON.stringify(hit)}\n`)
    .join('');

async function run(words: readonly string[], flags: SearchFlags): Promise<number> {
  const [patterns, targets] = flags.regexp ? [flags.regexp, words] : [words.slice(0, 1), words.slice(1)];
  if (patterns.length === 0) throw new UsageError('Give the text to look for: skidway search TEXT');
  const query: Query = {
    patterns: patterns.flatMap((pattern) => pattern.split('\n')),
    isRegex: flags.extendedRegexp,
    ignoresCase: flags.ignoreCase,
    isWord: flags.wordRegexp,
    isInverted: flags.invertMatch,
    sinceMs: flags.since,
    untilMs: flags.until,
  };
  const [before = 0, after = 0] = flags.count
    ? []
    : [flags.beforeContext ?? flags.context, flags.afterContext ?? flags.context];
  await using scope = await searchScopeOf(await configOf(flags), targets, flags.route ?? [], flags.follow);
  const { records: showsRecords, reverse: isReverse, follow: follows, maxCount: mostMatches } = flags;
  const found = new Search(scope.outputs, {
    query,
    before,
    after,
    showsRecords,
    isReverse,
    follows,
    mostMatches,
  });
  const print = flags.json ? printJson : textPrinter(query, scope.isSeveral, before + after > 0);
  let hideProgress = follows ? undefined : await showProgress(async () => found.progress);
  let hasFailed = false;
  try {
    for await (const finding of found) {
      if (flags.count && !('error' in finding)) continue;
      if (process.stdout.isTTY || 'error' in finding) {
        hideProgress?.();
        hideProgress = undefined;
      }
      if ('error' in finding)
        console.error(`Cannot search ${printable(finding.file.path)}: ${describeError(finding.error)}`);
      else if (!process.stdout.write(print(finding))) await once(process.stdout, 'drain');
      hasFailed ||= 'error' in finding;
    }
  } finally {
    hideProgress?.();
  }
  if (flags.count) console.log(flags.json ? JSON.stringify({ count: found.matches }) : String(found.matches));
  return hasFailed ? EXIT.trouble : found.matches > 0 ? EXIT.found : EXIT.none;
}

/** As in grep, 1 means only that nothing was found. */
export function search(words: readonly string[], flags: SearchFlags): Promise<number> {
  return run(words, flags).catch((error: unknown) => {
    console.error(describeError(error));
    return EXIT.trouble;
  });
}
