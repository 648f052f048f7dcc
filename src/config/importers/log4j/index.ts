// Imports the rolling appenders of a Log4j 2 configuration.
import { dirname } from 'node:path';
import { attributeOf, childrenOf, descendantsOf, type Element, isNamed, titleOf } from '../elements.ts';
import type { Imported, ImportOptions } from '../imported.ts';
import { importPiped, type Library } from '../java/pipe.ts';
import { selectProfiles } from '../java/profiles.ts';
import { Variables } from '../java/variables.ts';
import { canTag, consoleAppenderFor } from './console-appender.ts';
import { readRollingFile } from './rolling-file.ts';
import type { Log4jDocument } from './syntax.ts';

const isRolling = (element: Element): boolean => isNamed(element, 'RollingFile', 'RollingRandomAccessFile');
const holdsRolling = (element: Element): boolean => descendantsOf(element).some(isRolling);

function defineProperties(parent: Element, variables: Variables, isConditional: boolean): void {
  for (const child of parent.children) {
    if (isNamed(child, 'include')) variables.isIncomplete = true;
    else if (isNamed(child, 'Property')) {
      const value = child.text.trim() || (attributeOf(child, 'value') ?? '');
      variables.define(attributeOf(child, 'name') ?? '', value, isConditional);
    } else if (!isNamed(child, 'Appenders', 'Loggers'))
      defineProperties(child, variables, isConditional || !isNamed(child, 'Properties'));
  }
}

/** The rolling appenders that Log4j chooses as it runs, or reads from another file. */
function* notesOnHidden(root: Element, appenders: readonly Element[]): Generator<string> {
  for (const element of [...root.children, ...appenders]) {
    if (isNamed(element, 'Appenders') || !(isNamed(element, 'include') || holdsRolling(element))) continue;
    const advice = isNamed(element, 'SpringProfile')
      ? 'import again with --profile NAME'
      : isNamed(element, 'Routing')
        ? '%X{name} in the names of a file appender does that job'
        : 'copy its rolling appenders into <Appenders>, and import again';
    yield `The appenders in ${titleOf(element)} are not imported: ${advice}.`;
  }
}

export function importLog4j(document: Log4jDocument, file: string, { profiles }: ImportOptions): Imported {
  const root = selectProfiles(document.root, profiles);
  const variables = new Variables('log4j2');
  variables.define('log4j:configParentLocation', dirname(file));
  defineProperties(root, variables, false);
  const library: Library = {
    title: 'Log4j',
    name: 'log4j',
    isRolling,
    writesToStdout: (element) =>
      isNamed(element, 'Console') && attributeOf(element, 'target')?.toUpperCase() !== 'SYSTEM_ERR',
    read: readRollingFile,
    canTag,
    replacements: (appenders) => document.write(appenders.map(consoleAppenderFor)),
  };
  const appenders = childrenOf(root, 'Appenders').flatMap(({ children }) => children);
  return importPiped(library, { file, appenders, variables, notes: [...notesOnHidden(root, appenders)] });
}
