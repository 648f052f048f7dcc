// The rolling appenders of a log4j2.xml, as file appenders that the application feeds through standard input.
import { isAbsolute } from 'node:path';
import { outputsCollide } from '../../appenders/file/conflicts.ts';
import { type FileAppenderOptions, fileAppenderOptions } from '../../appenders/file/options.ts';
import { describeError } from '../../platform/errors.ts';
import type { XmlElement } from '../../platform/xml.ts';
import { attributeOf, childrenOf, freeName, isNamed } from './elements.ts';
import type { Imported } from './imported.ts';
import { canBeTagged, consoleFor, layoutOf } from './log4j/console.ts';
import { Lookups, withFallbacks } from './log4j/lookups.ts';
import { concise, Plugin } from './log4j/plugin.ts';
import { fileAppenderOf } from './log4j/rolling-file.ts';

const ROLLING = ['RollingFile', 'RollingRandomAccessFile'];

interface Moved {
  readonly element: XmlElement;
  readonly options: Record<string, unknown>;
  /** As a configuration would load them, in an empty environment. */
  readonly loaded: FileAppenderOptions;
}

const titleOf = (element: XmlElement): string =>
  `${attributeOf(element, 'name') ?? `<${element.name}>`} (line ${element.line})`;

const holdsRolling = (element: XmlElement): boolean =>
  isNamed(element, ...ROLLING) || element.children.some(holdsRolling);

function move(element: XmlElement, lookups: Lookups, others: readonly Moved[], notes: string[]): Moved {
  const own = new Set<string>();
  const options = fileAppenderOf(new Plugin(element, lookups, (text) => own.add(text)));
  const values = Object.entries(options).map(([key, value]) => [
    key,
    typeof value === 'string' ? withFallbacks(value) : value,
  ]);
  const { data: loaded, error } = fileAppenderOptions.safeParse(Object.fromEntries(values));
  if (!loaded)
    throw new Error(error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
  const rival = others.find((other) => outputsCollide(loaded, other.loaded, '/'));
  if (rival)
    throw new Error(
      `it shares files with ${titleOf(rival.element)}: give it names of its own, and import again`,
    );

  const layout = layoutOf(element);
  if (!/^utf-?8$/i.test(attributeOf(layout, 'charset') ?? 'UTF-8')) own.add('its files are now UTF-8.');
  if (attributeOf(layout, 'header') ?? attributeOf(layout, 'footer'))
    own.add(
      "its layout's header and footer are written when the application starts and stops, not in each file.",
    );
  notes.push(...[...own].map((text) => `${titleOf(element)}: ${text}`));
  return { element, options, loaded };
}

function noteStayer(element: XmlElement, notes: string[]): void {
  const isOnStdout =
    isNamed(element, 'Console') && attributeOf(element, 'target')?.toUpperCase() !== 'SYSTEM_ERR';
  if (isOnStdout)
    notes.push(
      `${titleOf(element)} writes to standard output too: remove it, or give it target="SYSTEM_ERR".`,
    );
  else if (holdsRolling(element))
    notes.push(
      `${titleOf(element)} stays in Log4j, with the rolling appenders in it, since it chooses them as it runs.`,
    );
  else notes.push(`${titleOf(element)} stays in Log4j.`);
}

/**
 * Several appenders share the one pipe, so each line starts with a tag that says where it goes.
 * Lines with no tag, such as what the program prints itself, go to those that cannot tag theirs, or else to the first.
 */
function routesOf(moved: Record<string, Moved>): {
  tags: Map<string, string>;
  flows: Record<string, object[]>;
} {
  const names = Object.keys(moved);
  const tagged = names.length > 1 ? names.filter((name) => canBeTagged(moved[name]!.element)) : [];
  const tagOf = (some: string[]): string =>
    String.raw`\[to:${some.length > 1 ? `(?:${some.join('|')})` : some[0]}\] `;
  const flows: Record<string, object[]> = {};
  for (const name of tagged.length > 0 ? names : []) {
    const dropOthers = { drop: { matches: `^${tagOf(tagged.filter((other) => other !== name))}` } };
    const strip = (tag: string): object => ({ parse: { format: 'regex', pattern: `^${tag}(?<message>.*)` } });
    if (!tagged.includes(name)) flows[name] = [dropOthers];
    else if (name === names[0] && tagged.length === names.length)
      flows[name] = [dropOthers, strip(`(?:${tagOf([name])})?`)];
    else flows[name] = [{ filter: { matches: `^${tagOf([name])}` } }, strip(tagOf([name]))];
  }
  return { tags: new Map(tagged.map((name) => [name, `[to:${name}] `])), flows };
}

export function importLog4j(written: XmlElement, file: string): Imported {
  const root = concise(written);
  if (childrenOf(root, 'appender').length > 0)
    throw new Error('it is a Logback or Log4j 1 file, and only Log4j 2 is read');
  const lookups = new Lookups(root, file);
  const notes: string[] = [];
  const moved: Record<string, Moved> = {};
  for (const element of root.children) {
    if (holdsRolling(element) ? !isNamed(element, 'Appenders') : isNamed(element, 'include'))
      notes.push(
        `${titleOf(element)} is not looked into: copy its rolling appenders into <Appenders>, and import again.`,
      );
  }
  for (const element of childrenOf(root, 'Appenders').flatMap(({ children }) => children)) {
    try {
      if (!isNamed(element, ...ROLLING)) noteStayer(element, notes);
      else
        moved[freeName(attributeOf(element, 'name') ?? 'main', moved)] = move(
          element,
          lookups,
          Object.values(moved),
          notes,
        );
    } catch (error) {
      notes.push(`${titleOf(element)} is not imported: ${describeError(error)}.`);
    }
  }
  const entries = Object.entries(moved);
  if (entries.length === 0)
    throw new Error(
      ['it has no RollingFile or RollingRandomAccessFile that can be imported.', ...notes].join('\n'),
    );

  const { tags, flows } = routesOf(moved);
  const untagged = entries.filter(([name]) => !tags.has(name));
  if (untagged.length > 1)
    notes.push(
      `${untagged.map(([name]) => name).join(' and ')} get each other's lines, since their layouts cannot tag them: give each a flow.`,
    );
  const paths = entries
    .flatMap(([, { options }]) => [options.fileName, options.filePattern])
    .filter((path) => typeof path === 'string');
  for (const [variable, lookup] of lookups.variables)
    if (paths.some((path) => path.includes(`\${env:${variable}:`)))
      notes.push(`Set the environment variable ${variable} to what ${lookup} was.`);
  for (const lookup of lookups.pinned) notes.push(`${lookup} is replaced by its default.`);
  if (paths.some((path) => !isAbsolute(withFallbacks(path))))
    notes.push(
      "Relative paths start at this file's folder: save it where the application runs, or make them absolute.",
    );

  const appenders = entries.map(([name, { options }]) => [
    name,
    Object.hasOwn(flows, name) ? { ...options, flow: name } : options,
  ]);
  return {
    config: {
      sources: { app: { type: 'stdin' } },
      ...(tags.size > 0 && { flows }),
      forwarders: { log4j: { sources: ['app'], appenders: Object.fromEntries(appenders) as object } },
    },
    notes: [
      [
        'Run the application as `java ... | skidway run`. In its log4j2.xml, replace what has the same name by:',
        ...entries
          .flatMap(([name, { element }]) => consoleFor(element, tags.get(name)))
          .map((line) => `  ${line}`),
      ].join('\n'),
      ...notes,
    ],
  };
}
