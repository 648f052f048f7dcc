// Imports the rolling appenders of a logback.xml or logback-spring.xml.
import { childrenOf, type Element, isNamed } from '../elements.ts';
import type { Imported, ImportOptions } from '../imported.ts';
import { importPiped, type Library } from '../java/pipe.ts';
import { readRollingPolicy } from '../java/rolling-policy.ts';
import { classOf, type Section } from '../java/section.ts';
import { xmlLines } from '../java/xml-lines.ts';
import type { RollingFile } from '../rolling-file.ts';
import { canTag, charsetOf, consoleAppenderFor } from './console-appender.ts';
import { LogbackDocument } from './document.ts';

function readAppender(appender: Section, isAmbiguous: boolean): RollingFile {
  const file = readRollingPolicy(appender);
  if (classOf(appender.element) !== 'RollingFileAppender')
    appender.note(`${classOf(appender.element)} is taken to roll as Logback's RollingFileAppender does.`);
  if (appender.flag('prudent'))
    appender.note(
      'it was prudent, but only one Skidway can write these files: give each process its own names.',
    );
  if (!/^utf-?8$|^\$\{/i.test(charsetOf(appender.element) ?? 'UTF-8'))
    appender.note('its files are now UTF-8.');
  for (const { element } of appender.parts)
    if (!isNamed(element, 'encoder', 'layout', 'filter', 'rollingPolicy', 'triggeringPolicy', 'file'))
      appender.note(`<${element.name}> on line ${element.line} is not carried over.`);
  appender.noteTheRest('name', 'bufferSize');
  if (!isAmbiguous) return file;
  appender.note('its limits depend on a profile or a condition, and are not carried over.');
  return { ...file, limits: {} };
}

export function importLogback(root: Element, file: string, { profiles }: ImportOptions): Imported {
  const { appenders, variables, notes, ambiguous } = new LogbackDocument(root, file, profiles);
  const library: Library = {
    title: 'Logback',
    name: 'logback',
    isRolling: (element) =>
      classOf(element).endsWith('RollingFileAppender') || childrenOf(element, 'rollingPolicy').length > 0,
    writesToStdout: (element) =>
      classOf(element) === 'ConsoleAppender' && !/err/i.test(childrenOf(element, 'target')[0]?.text ?? ''),
    read: (appender) => readAppender(appender, ambiguous.has(appender.element)),
    canTag,
    replacements: (replaced) => replaced.flatMap((each) => xmlLines(consoleAppenderFor(each, variables))),
  };
  return importPiped(library, { file, appenders, variables, notes });
}
