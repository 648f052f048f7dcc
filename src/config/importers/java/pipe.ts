// What the Java importers share: the application logs to standard output, and Skidway writes its rolling files.
import { basename, isAbsolute } from 'node:path';
import { describeError } from '../../../platform/errors.ts';
import { attributeOf, type Element, freeName, titleOf } from '../elements.ts';
import type { Imported } from '../imported.ts';
import { withFallbacks } from '../placeholders.ts';
import { type ImportedAppender, type RollingFile, toAppender } from '../rolling-file.ts';
import { Section } from './section.ts';
import type { Variables } from './variables.ts';

/** What differs between Log4j 2, Log4j 1 and Logback. */
export interface Library {
  readonly title: string;
  /** The name of the forwarder. */
  readonly name: string;
  isRolling(appender: Element): boolean;
  writesToStdout(appender: Element): boolean;
  /** Throws the reason if the appender cannot be imported. */
  read(appender: Section): RollingFile;
  /** Whether its layout can start each line with a tag. */
  canTag(appender: Element): boolean;
  /** The console appenders that take the rolling ones' place, as lines in the file's own syntax. */
  replacements(appenders: readonly Replaced[]): string[];
}

export interface Replaced {
  readonly element: Element;
  readonly tag: string | undefined;
}

export interface JavaConfiguration {
  readonly file: string;
  readonly appenders: readonly Element[];
  readonly variables: Variables;
  readonly notes: readonly string[];
}

type Moved = ImportedAppender & { readonly element: Element };

/**
 * Several appenders share the one pipe, so each line starts with a tag that says where it goes. Lines with no tag,
 * such as what the program prints itself, go to the appenders that cannot tag theirs, or else to the first.
 */
function flowsOf(names: readonly string[], tagged: readonly string[]): Record<string, object[]> {
  const tagOf = (some: readonly string[]): string =>
    String.raw`\[to:${some.length > 1 ? `(?:${some.join('|')})` : some[0]}\] `;
  const strip = (tag: string): object => ({ parse: { format: 'regex', pattern: `^${tag}(?<message>.*)` } });
  const stepsOf = (name: string): object[] => {
    const dropOthers = { drop: { matches: `^${tagOf(tagged.filter((other) => other !== name))}` } };
    if (!tagged.includes(name)) return [dropOthers];
    if (name === names[0] && tagged.length === names.length)
      return [dropOthers, strip(`(?:${tagOf([name])})?`)];
    return [{ filter: { matches: `^${tagOf([name])}` } }, strip(tagOf([name]))];
  };
  return Object.fromEntries(names.map((name) => [name, stepsOf(name)]));
}

function moveAppenders(
  library: Library,
  { appenders, variables }: JavaConfiguration,
  notes: string[],
): Record<string, Moved> {
  const moved: Record<string, Moved> = {};
  for (const element of appenders) {
    const title = titleOf(element);
    if (library.writesToStdout(element))
      notes.push(`${title} writes to standard output too: remove it, or send it to standard error.`);
    else if (!library.isRolling(element)) notes.push(`${title} stays in ${library.title}.`);
    else {
      const own = new Set<string>();
      const section = new Section(element, variables, (text) => own.add(text));
      try {
        const appender = toAppender(library.read(section), title, Object.values(moved), section.note);
        moved[freeName(attributeOf(element, 'name') ?? 'main', moved)] = { ...appender, element };
        notes.push(...own.values().map((text) => `${title}: ${text}`));
      } catch (error) {
        notes.push(`${title} is not imported: ${describeError(error)}.`);
      }
    }
  }
  return moved;
}

function* notesOnPaths(moved: readonly Moved[], variables: Variables): Generator<string> {
  const paths = moved
    .flatMap(({ options }) => [options['fileName'], options['filePattern']])
    .filter((path) => typeof path === 'string');
  for (const [variable, lookup] of variables.references)
    if (paths.some((path) => path.includes(`\${env:${variable}:`)))
      yield `Set the environment variable ${variable} to what ${lookup} was.`;
  for (const lookup of variables.pinned) yield `${lookup} is replaced by its default.`;
  if (paths.some((path) => !isAbsolute(withFallbacks(path))))
    yield "Relative paths start at this file's folder: save it where the application runs, or make them absolute.";
}

export function importPiped(library: Library, configuration: JavaConfiguration): Imported {
  const notes = [...new Set(configuration.notes)];
  const moved = moveAppenders(library, configuration, notes);
  const [names, entries] = [Object.keys(moved), Object.entries(moved)];
  if (names.length === 0)
    throw new Error(['it has no rolling appender that can be imported.', ...notes].join('\n'));

  const tagged = names.length > 1 ? names.filter((name) => library.canTag(moved[name]!.element)) : [];
  const untagged = names.filter((name) => !tagged.includes(name));
  if (untagged.length > 1)
    notes.push(
      `${new Intl.ListFormat('en-GB').format(untagged)} get each other's lines, since their layouts cannot tag them: give each a flow.`,
    );
  const replacements = library.replacements(
    entries.map(([name, { element }]) => ({
      element,
      tag: tagged.includes(name) ? `[to:${name}] ` : undefined,
    })),
  );
  const hasFlows = tagged.length > 0;
  const appenders = entries.map(([name, { options }]) => [
    name,
    hasFlows ? { ...options, flow: name } : options,
  ]);
  return {
    config: {
      sources: { app: { type: 'stdin' } },
      ...(hasFlows && { flows: flowsOf(names, tagged) }),
      forwarders: {
        [library.name]: { sources: ['app'], appenders: Object.fromEntries(appenders) as object },
      },
    },
    notes: [
      [
        `Run the application as \`java ... | skidway run\`. In its ${basename(configuration.file)}, replace each appender of the same name by:`,
        ...replacements.map((line) => `  ${line}`),
      ].join('\n'),
      ...notes,
      ...notesOnPaths(Object.values(moved), configuration.variables),
    ],
  };
}
