// What a search of a configuration's file appenders looks at.
import { OutputReader } from '../appenders/file/reading/log-files.ts';
import { requireRoutes, routeSelector, routesOf } from '../appenders/file/reading/routes.ts';
import type { Settings } from '../appenders/file/settings.ts';
import { type LogFile, routeName } from '../archives/log-files.ts';
import { compileTimeReader, type LineDating, type TimeReader } from '../archives/search/line-times.ts';
import type { Finding, Searched } from '../archives/search/search.ts';
import type { Shown } from '../archives/search/surroundings.ts';
import type { Config } from '../config/schema.ts';
import { asBuffer } from '../platform/rpc.ts';
import { userRegex } from '../regex/user-regex.ts';
import { type Output, outputsNamed } from './outputs.ts';

/** The lines that go on a record in the traces of Java, Python, Go and Node. */
const CONTINUATION = /^(?:\s|$|Caused by:|Traceback |[\w$.]+(?:Exception|Error)\b|\.\.\. \d+ )/;

function dateOptionsOf({ options: { layout } }: Settings): readonly string[] | undefined {
  const found =
    typeof layout === 'string'
      ? /%-?\d*(?:date|d)(?![a-zA-Z])(?:\{([^}]*)\})?(?:\{([^}]*)\})?/.exec(layout)
      : null;
  return found ? [found[1] ?? '', ...(found[2] ? [found[2]] : [])] : undefined;
}

/** A record starts at the layout's date, or else where its source says, or else at any line that continues no trace. */
function recordStartOf(
  config: Config,
  { name, settings }: Output,
  dating: LineDating,
): Searched['startsRecord'] {
  const { layout } = settings.options;
  if (typeof layout !== 'string') return () => true;
  let timeOf: TimeReader | undefined;
  if (dating.date) return (line) => (timeOf ??= compileTimeReader(dating))(line, 0) !== undefined;
  const starts = config.forwarders[name.split('/')[0]!]!.sources.map((source) => {
    const options = config.sources[source]!;
    return 'multiline' in options && options.multiline && layout.startsWith('%m')
      ? userRegex(options.multiline.start)
      : undefined;
  });
  return (line) => starts.some((start) => (start ? start.test(line) : !CONTINUATION.test(line)));
}

export interface SearchScope extends AsyncDisposable {
  readonly outputs: Searched[];
  /** Whether lines can come from more than one appender or route. */
  readonly isSeveral: boolean;
}

/** With no targets, all file appenders. `routes` are values or globs, and leave out the appenders that have none. */
export async function searchScopeOf(
  config: Config,
  targets: readonly string[],
  routes: readonly string[],
  follows = false,
): Promise<SearchScope> {
  const named = await Promise.all(
    (targets.length > 0 ? targets : [undefined]).map((target) => outputsNamed(config, target)),
  );
  const chosen = [...new Map(named.flat().map((output) => [output.name, output])).values()];
  const isWanted = routeSelector(routes);
  const readers = chosen.map(({ settings, stateDir }) => new OutputReader(settings, stateDir));
  const first: (readonly LogFile[] | undefined)[] = await Promise.all(
    readers.map(async (reader) => (await reader.inventory()).files),
  );
  if (!follows)
    requireRoutes(
      routes,
      first.flatMap((files) => files!),
      targets.join(', ') || 'The configuration',
    );
  const series = first.flatMap((files, index) => {
    const found = routesOf(files!.filter(({ route }) => isWanted(route)));
    const mayGrow = follows && chosen[index]!.settings.naming.routeBy.length > 0 && routes.length !== 1;
    return mayGrow ? ['', ''] : found.length === 0 && routes.length === 0 ? [''] : found;
  });
  const outputs = chosen.map((output, index): Searched => {
    const { name, settings } = output;
    const dating = { date: dateOptionsOf(settings), timeZone: config.timeZone };
    return {
      name,
      dating,
      outputFolder: settings.outputFolder,
      isIndexed: settings.options.searchIndex,
      startsRecord: recordStartOf(config, output, dating),
      async files() {
        const files = first[index] ?? (await readers[index]!.inventory()).files;
        first[index] = undefined;
        return files.filter(({ route }) => isWanted(route));
      },
      open: (file) => readers[index]!.open(file),
    };
  });
  return {
    outputs,
    isSeveral: series.length > 1,
    [Symbol.asyncDispose]: async () => {
      await Promise.all(readers.map((reader) => reader[Symbol.asyncDispose]()));
    },
  };
}

/** A line or record, as `--json` and the API give it. */
export interface Hit {
  readonly appender: string;
  readonly route: string;
  readonly archive: string;
  readonly offset: number;
  readonly text: string;
  readonly isContext: boolean;
  readonly isAfterGap: boolean;
}

export function shownIn(finding: Finding): readonly Shown[] {
  if (!('selected' in finding)) return 'shown' in finding ? finding.shown : [];
  const { bytes, ends, offsets } = finding.selected;
  return Array.from(ends, (end, index) => ({
    offset: offsets[index]!,
    bytes: asBuffer(bytes.subarray(ends[index - 1] ?? 0, end)),
    isContext: false,
    isAfterGap: false,
  }));
}

export function hitsIn(finding: Finding): Hit[] {
  const place = {
    appender: finding.appender,
    route: routeName(finding.file.route),
    archive: finding.file.path,
  };
  return shownIn(finding).map(({ bytes, ...rest }) => ({
    ...place,
    ...rest,
    text: bytes.toString('utf8', 0, bytes.length - 1),
  }));
}
