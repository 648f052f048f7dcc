// Imports the rolling appenders of Log4j 1 or reload4j, from a log4j.properties or a log4j.xml.
import { attributeOf, childrenOf, type Element, isNamed, newElement } from './elements.ts';
import type { Imported } from './imported.ts';
import { importPiped, type Library, type Replaced } from './java/pipe.ts';
import { elementsUnder, type Property, propertyLine } from './java/properties.ts';
import { readRollingPolicy } from './java/rolling-policy.ts';
import { classOf, fileNameOf, type Section, sizeTriggerOf, UNKNOWN } from './java/section.ts';
import { Variables } from './java/variables.ts';
import { xmlLines } from './java/xml-lines.ts';
import type { RollingFile } from './rolling-file.ts';

const DEFAULT_BACKUPS = 1;
const DEFAULT_DATE_PATTERN = "'.'yyyy-MM-dd";

type Rolling = Pick<RollingFile, 'filePattern' | 'triggers' | 'limits' | 'isNewestFirst' | 'mayRollMore'>;

function readBySize(appender: Section, fileName: string): Rolling {
  const backups = appender.count('MaxBackupIndex', DEFAULT_BACKUPS);
  return {
    filePattern: `${fileName}.%i`,
    triggers: { sizeTrigger: sizeTriggerOf(appender, 'MaxFileSize') },
    mayRollMore: appender.isSurely('MaxFileSize', UNKNOWN),
    limits: { files: backups === Infinity ? undefined : Math.max(backups, 0) },
    isNewestFirst: true,
  };
}

/** A DailyRollingFileAppender deletes nothing. The text around the date is moved out of the `%d`. */
function readDaily(appender: Section, fileName: string): Rolling {
  const written = appender.value('DatePattern') ?? DEFAULT_DATE_PATTERN;
  const [, before = '', date, after = ''] = /^('[^']*'|[._-]*)(.*?)('[^']*')?$/s.exec(written)!;
  const plain = (text: string): string => text.replaceAll("'", '').replaceAll('%', '%%');
  return {
    filePattern: `${fileName}${plain(before)}%d{${date}}${plain(after)}`,
    triggers: { timeTrigger: 1 },
    limits: {},
  };
}

function readOwnRolling(appender: Section): RollingFile {
  const fileName = fileNameOf(appender, 'File');
  if (fileName === undefined) throw new Error('it has no File');
  const read = classOf(appender.element) === 'DailyRollingFileAppender' ? readDaily : readBySize;
  return {
    fileName,
    ...read(appender, fileName),
    emptiesAtStart: appender.emptiesAtStart,
    options: { immediateFlush: appender.flag('ImmediateFlush'), randomAccess: false },
  };
}

const hasPolicy = (appender: Element): boolean => childrenOf(appender, 'rollingPolicy').length > 0;
const layoutOf = (appender: Element): Element | undefined => childrenOf(appender, 'layout')[0];
const canTag = (appender: Element): boolean =>
  classOf(layoutOf(appender) ?? appender).endsWith('PatternLayout');

function readAppender(appender: Section): RollingFile {
  const file = hasPolicy(appender.element) ? readRollingPolicy(appender) : readOwnRolling(appender);
  if (!/^utf-?8$/i.test(appender.value('Encoding') ?? 'UTF-8')) appender.note('its files are now UTF-8.');
  appender.noteTheRest('name', 'Threshold', 'BufferedIO', 'BufferSize');
  return file;
}

/** It keeps the name, the threshold, the layout and the filters, so the loggers need no change. */
function consoleAppenderFor({ element, tag }: Replaced): Element {
  const withTag = (layout: Element): Element => {
    const key =
      Object.keys(layout.attributes).find((name) => /^ConversionPattern$/i.test(name)) ?? 'ConversionPattern';
    return {
      ...layout,
      attributes: { ...layout.attributes, [key]: tag + (layout.attributes[key] ?? '%m%n') },
    };
  };
  const threshold = attributeOf(element, 'Threshold');
  return newElement(
    'appender',
    {
      name: attributeOf(element, 'name')!,
      class: 'org.apache.log4j.ConsoleAppender',
      Encoding: 'UTF-8',
      ...(threshold && { Threshold: threshold }),
    },
    childrenOf(element, 'layout', 'filter').map((child) =>
      tag && isNamed(child, 'layout') ? withTag(child) : child,
    ),
  );
}

function importAppenders(
  file: string,
  appenders: readonly Element[],
  variables: Variables,
  write: (appender: Element) => string[],
): Imported {
  const library: Library = {
    title: 'Log4j',
    name: 'log4j',
    isRolling: (element) => /^(?:Daily)?RollingFileAppender$/.test(classOf(element)) || hasPolicy(element),
    writesToStdout: (element) =>
      classOf(element) === 'ConsoleAppender' && !/err/i.test(attributeOf(element, 'Target') ?? ''),
    read: readAppender,
    canTag,
    replacements: (replaced) => replaced.map(consoleAppenderFor).flatMap(write),
  };
  const { config, notes } = importPiped(library, { file, appenders, variables, notes: [] });
  const onStackTraces =
    'Log4j 1 can tag only the first line of an event, so stack traces go where untagged lines go. To keep them in place, leave the rolling appenders as they are and follow their files with a file source.';
  return { config, notes: config['flows'] ? [...notes, onStackTraces] : notes };
}

/** In a properties file, a component's own value is its class. */
function withClasses({ text, ...element }: Element): Element {
  const attributes = { ...element.attributes, ...(text && { class: text }) };
  // A layout with no settings is a key with nothing below it, and so was read as an attribute.
  const { layout, ...rest } = attributes as Record<string, string>;
  const bare =
    layout === undefined ? [] : [{ ...newElement('layout', { class: layout.trim() }), key: 'layout' }];
  return {
    ...element,
    text: '',
    attributes: rest,
    children: [...element.children.map(withClasses), ...bare],
  };
}

function propertyLines({ attributes, children }: Element, path: string): string[] {
  const { name: _, class: className, ...settings } = attributes;
  return [
    ...(className ? [propertyLine(path, className)] : []),
    ...Object.entries(settings).map(([key, value]) => propertyLine(`${path}.${key}`, value)),
    ...children.flatMap((child) => propertyLines(child, `${path}.${child.name}`)),
  ];
}

export function importLog4j1Properties(properties: readonly Property[], file: string): Imported {
  const variables = new Variables('log4j1');
  for (const { key, value } of properties) variables.define(key, value.trim());
  const appenders = elementsUnder(properties, 'log4j.appender.')
    .map(withClasses)
    .map((element) => ({
      ...element,
      attributes: { ...element.attributes, name: element.name },
      name: 'appender',
    }));
  return importAppenders(file, appenders, variables, (appender) =>
    propertyLines(appender, `log4j.appender.${appender.attributes['name']}`),
  );
}

/** `<param name="File" value="..."/>` as an attribute. */
function paramsAsAttributes(element: Element): Element {
  const params = childrenOf(element, 'param').map((param) => [
    attributeOf(param, 'name'),
    param.attributes['value'] ?? '',
  ]);
  return {
    ...element,
    attributes: { ...element.attributes, ...(Object.fromEntries(params) as Record<string, string>) },
    children: element.children.filter((child) => !isNamed(child, 'param')).map(paramsAsAttributes),
  };
}

function attributesAsParams(element: Element): Element {
  const entries = Object.entries(element.attributes);
  const isOwn = ([key]: [string, string]): boolean => key === 'name' || key === 'class';
  const params = entries
    .filter((entry) => !isOwn(entry))
    .map(([name, value]) => newElement('param', { name, value }));
  return newElement(element.name, Object.fromEntries(entries.filter(isOwn)), [
    ...params,
    ...element.children.map(attributesAsParams),
  ]);
}

export function importLog4j1Xml(root: Element, file: string): Imported {
  const appenders = childrenOf(root, 'appender').map(paramsAsAttributes);
  return importAppenders(file, appenders, new Variables('log4j1'), (appender) =>
    xmlLines(attributesAsParams(appender)),
  );
}
