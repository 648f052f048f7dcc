// Tells from a file's content which program it configures, and hands it to that program's importer.
import { extname } from 'node:path';
import { readText } from '../../platform/read-text.ts';
import { declaredEncoding, parseXmlFile } from '../../platform/xml.ts';
import { importDaemonProperties } from './daemon-properties.ts';
import { attributeOf, descendantsOf, type Element, isNamed } from './elements.ts';
import { importExistJobs } from './exist-jobs.ts';
import type { Imported, ImportOptions } from './imported.ts';
import { parseProperties } from './java/properties.ts';
import { importLog4j } from './log4j/index.ts';
import { propertiesDocument, xmlDocument, yamlDocument } from './log4j/syntax.ts';
import { importLog4j1Properties, importLog4j1Xml } from './log4j1.ts';
import { importLogback } from './logback/index.ts';
import { importLogrotate } from './logrotate/index.ts';

/** Both Logback and Log4j 2 start with `<configuration>`. Only Log4j 2 has `<Appenders>`. */
function isLogback(root: Element): boolean {
  const all = descendantsOf(root);
  const isLogbacks = (element: Element): boolean =>
    isNamed(element, 'appender') || attributeOf(element, 'resource') !== undefined;
  return (
    !all.some((element) => isNamed(element, 'Appenders')) &&
    (all.some(isLogbacks) || isNamed(root, 'included'))
  );
}

function importXml(root: Element, file: string, options: ImportOptions): Imported {
  if (root.name.toLowerCase() === 'log4j:configuration') return importLog4j1Xml(root, file);
  if (isNamed(root, 'configuration', 'included'))
    return isLogback(root)
      ? importLogback(root, file, options)
      : importLog4j(xmlDocument(root), file, options);
  if (isNamed(root, 'exist', 'scheduler', 'job')) return importExistJobs(root, file);
  if (isNamed(root, 'syncLogsConfiguration'))
    throw new Error('a Flux task needs no importing: name it as the path of a mirror task');
  throw new Error(`<${root.name}> starts no configuration of Log4j, Logback or eXist`);
}

export function importConfiguration(file: string, options: ImportOptions = {}): Imported {
  const text = readText(file, declaredEncoding);
  const extension = extname(file).toLowerCase();
  if (extension === '.xml' || /^\s*</.test(text)) return importXml(parseXmlFile(text), file, options);
  if (/^[ \t]*log4j\.(?:appender\.|root)/m.test(text))
    return importLog4j1Properties(parseProperties(text), file);
  if (/^[ \t]*(?:appenders?|rootLogger)[.= \t]/m.test(text))
    return importLog4j(propertiesDocument(parseProperties(text)), file, options);
  if (extension === '.properties') return importDaemonProperties(file);
  if (/\bappenders["']?\s*:/i.test(text) && !/^forwarders\s*:/m.test(text))
    return importLog4j(yamlDocument(text), file, options);
  if (!/^\.(?:ya?ml|jso?n|toml)$/.test(extension) && /\{/.test(text)) return importLogrotate(text, file);
  throw new Error(
    'it is not a configuration of Log4j, Logback, logrotate, eXist or the Change Log Daemon. docs/moving-in.md maps the settings of Fluent Bit and Vector',
  );
}
