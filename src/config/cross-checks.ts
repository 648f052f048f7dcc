// Mistakes that lie between components, and that no schema of one can see.
import { normalize, resolve } from 'node:path';
import { outputsCollide } from '../appenders/file/conflicts.ts';
import type { FileAppenderOptions } from '../appenders/file/options.ts';
import { expandFlow, flowProblems, setsTimestamp, type Step } from '../flows/options.ts';
import type { Problem } from '../platform/problems.ts';
import { unknownName } from '../platform/suggest.ts';
import { checkAccountNames } from './account-checks.ts';
import type { SourceOptions } from './schema.ts';
import type { AppenderPart, ForwarderPart, Parts } from './sound-parts.ts';

type Flows = Record<string, Step[]>;

/** What a source can tell of a record besides its message. */
interface Provided {
  readonly level: boolean;
  readonly timestamp: boolean;
  readonly fields: readonly string[] | 'any';
}

const ANYTHING: Provided = { level: true, timestamp: true, fields: 'any' };

/** Stands for a flow that has problems of its own. It may set anything, so it causes no more. */
const UNKNOWN_STEPS: Step[] = [{ module: { path: '', options: {} } }];

function providedBy(source: SourceOptions | undefined): Provided {
  if (source === undefined || source.type === 'stream' || source.type === 'logstore') return ANYTHING;
  if (source.type === 'changelog') return { ...ANYTHING, level: false };
  const isContainerLog = source.type === 'file' && source.format !== 'lines';
  return { level: false, timestamp: isContainerLog, fields: isContainerLog ? ['stream'] : [] };
}

/** A filter is of use if any source gives it something to read, but rolling by record needs a time from each. */
function providedByAll(sources: readonly Provided[]): Provided {
  if (sources.length === 0) return ANYTHING;
  return {
    level: sources.some(({ level }) => level),
    timestamp: sources.every(({ timestamp }) => timestamp),
    fields: sources.some(({ fields }) => fields === 'any') ? 'any' : sources.flatMap(({ fields }) => fields),
  };
}

function* checkSyncSources({ sources, syncTasks }: Parts): Generator<Problem> {
  for (const [name, source] of Object.entries(sources)) {
    if (source?.type !== 'sync') continue;
    const path = ['sources', name, 'task'];
    if (!Object.hasOwn(syncTasks, source.task))
      yield { path, message: unknownName('syncTask', source.task, syncTasks) };
    else if (syncTasks[source.task]?.type === 'collection')
      yield {
        path,
        message: `"${source.task}" publishes a folder, and has no repository to read: name a mirror task`,
      };
  }
}

function* checkStdin({ sources }: Parts): Generator<Problem> {
  const [first, ...others] = Object.keys(sources).filter(
    (name) => sources[name]?.type === 'stdin' && sources[name].enabled,
  );
  for (const name of others) {
    const message = `"${first}" already reads standard input: list that source in each forwarder that needs it`;
    yield { path: ['sources', name], message, inKey: true };
  }
}

function* checkAppender(
  path: string[],
  appender: AppenderPart,
  provided: Provided,
  flows: Flows,
): Generator<Problem> {
  const { flow } = appender;
  if (flow !== undefined) {
    const problems = Object.hasOwn(flows, flow)
      ? flowProblems(flows, flow, provided)
      : [{ path: [...path, 'flow'], message: unknownName('flow', flow, flows) }];
    yield* problems;
    if (problems.length > 0) return;
  }
  if (appender.type !== 'file' || appender.rollBy !== 'record') return;
  if (provided.timestamp || setsTimestamp(expandFlow(flow, flows))) return;
  const message =
    'these records have no timestamp of their own: give the appender a flow with a parse or timestamp step';
  yield { path: [...path, 'rollBy'], message };
}

function readSameFiles(first: SourceOptions | undefined, second: SourceOptions | undefined): boolean {
  if (first?.type !== 'file' || second?.type !== 'file' || !first.enabled || !second.enabled) return false;
  const patterns = new Set(first.paths.map(normalize));
  return (
    String(first.exclude) === String(second.exclude) &&
    second.paths.some((path) => patterns.has(normalize(path)))
  );
}

function* checkForwarder(
  name: string,
  forwarder: ForwarderPart,
  { sources }: Parts,
  flows: Flows,
): Generator<Problem> {
  const listed = new Map<string, Provided>();
  for (const [index, source] of forwarder.sources.entries()) {
    const path = ['forwarders', name, 'sources', index];
    const isKnown = Object.hasOwn(sources, source);
    if (!isKnown) yield { path, message: unknownName('source', source, sources) };
    else if (listed.has(source)) yield { path, message: `"${source}" is listed twice: remove one` };
    else {
      const twin = listed.keys().find((other) => readSameFiles(sources[other], sources[source]));
      if (twin)
        yield {
          path,
          message: `"${source}" reads files that "${twin}" reads too, so each record would be written twice: remove one, or give it other paths`,
        };
    }
    listed.set(source, providedBy(isKnown ? sources[source] : undefined));
  }
  const provided = providedByAll([...listed.values()]);
  for (const [key, appender] of Object.entries(forwarder.appenders)) {
    yield* checkAppender(['forwarders', name, 'appenders', key], appender, provided, flows);
    const readsIt = (source: SourceOptions | undefined): boolean =>
      source?.type === 'stream' &&
      appender.type === 'stream' &&
      source.account === appender.account &&
      source.stream === appender.stream;
    if (forwarder.sources.some((source) => readsIt(sources[source])))
      yield {
        path: ['forwarders', name, 'appenders', key, 'stream'],
        message: 'it would publish what it reads, for ever: name another stream',
      };
  }
}

/** How the appender's paths must begin. Comparing these first spares most pairs the exact test. */
function stemsOf({ fileName, filePattern }: FileAppenderOptions, baseDir: string): string[] {
  const names = [fileName, filePattern].filter((name) => name !== undefined);
  return names.map((name) => resolve(baseDir, name).replace(/(?:%.*|\.[^/]*)$/s, ''));
}

function* checkOutputs({ forwarders }: Parts, baseDir: string): Generator<Problem> {
  const earlier: { name: string; options: FileAppenderOptions; stems: string[] }[] = [];
  for (const [name, forwarder] of Object.entries(forwarders)) {
    for (const [key, options] of Object.entries(forwarder?.enabled ? forwarder.appenders : {})) {
      if (options.type !== 'file' || !options.enabled) continue;
      const stems = stemsOf(options, baseDir);
      const rival = earlier.find(
        (other) =>
          stems.some((ours) =>
            other.stems.some((theirs) => ours.startsWith(theirs) || theirs.startsWith(ours)),
          ) && outputsCollide(options, other.options, baseDir),
      );
      earlier.push({ name: `${name}/${key}`, options, stems });
      if (!rival) continue;
      yield {
        path: [
          'forwarders',
          name,
          'appenders',
          key,
          options.fileName === undefined ? 'filePattern' : 'fileName',
        ],
        message: `this appender could write or delete the same files as ${rival.name}: give each its own fileName and filePattern`,
      };
    }
  }
}

export function crossCheck(parts: Parts, baseDir: string): Problem[] {
  const flows = Object.fromEntries(
    Object.entries(parts.flows).map(([name, steps]) => [name, steps ?? UNKNOWN_STEPS]),
  );
  return [
    ...checkAccountNames(parts),
    ...checkSyncSources(parts),
    ...checkStdin(parts),
    ...Object.keys(flows).flatMap((name) => flowProblems(flows, name, ANYTHING)),
    ...Object.entries(parts.forwarders).flatMap(([name, forwarder]) =>
      forwarder ? [...checkForwarder(name, forwarder, parts, flows)] : [],
    ),
    ...checkOutputs(parts, baseDir),
  ];
}
