import { basename, extname, resolve } from 'node:path';
import { stringify } from 'yaml';
import type { Imported } from '../config/importers/imported.ts';
import { UsageError } from '../platform/errors.ts';
import { readXmlFile, type XmlElement, XmlError } from '../platform/xml.ts';

function rootOf(file: string): XmlElement {
  try {
    return readXmlFile(file);
  } catch (cause) {
    if (!(cause instanceof XmlError) || /\.xml/i.test(basename(file))) throw cause;
    throw new Error(
      'only XML and a Daemon.properties are read, and docs/moving-in.md maps the settings of logrotate, Fluent Bit and Vector. As XML',
      { cause },
    );
  }
}

async function importedFrom(file: string): Promise<Imported> {
  if (/^log4j.*\.(?:properties|ya?ml|jso?n)$/i.test(basename(file)))
    throw new Error("only the XML form of Log4j's configuration is read");
  if (extname(file).toLowerCase() === '.properties')
    return (await import('../config/importers/daemon-properties.ts')).importDaemonProperties(file);
  const root = rootOf(file);
  switch (root.name.toLowerCase().replace(/^.*:/, '')) {
    case 'configuration':
      return (await import('../config/importers/log4j.ts')).importLog4j(root, file);
    case 'exist':
    case 'scheduler':
    case 'job':
      return (await import('../config/importers/exist-jobs.ts')).importExistJobs(root, file);
    case 'synclogsconfiguration':
      throw new Error('a Flux task needs no importing: name it as the path of a mirror task');
    default:
      throw new Error(`<${root.name}> starts neither a log4j2.xml nor an eXist conf.xml`);
  }
}

/** Prints the YAML that does what another program's configuration did. */
export async function importFile(file: string): Promise<number> {
  const { config, notes } = await importedFrom(resolve(file)).catch((cause: unknown) => {
    throw new UsageError(`Cannot import ${file}`, { cause });
  });
  const comments = notes.flatMap((note) => note.split(/[\r\n]+/)).map((line) => `# ${line}\n`);
  process.stdout.write(comments.join('') + stringify(config, { lineWidth: 0, aliasDuplicateObjects: false }));
  if (!process.stdout.isTTY) for (const note of notes) console.error(note);
  return 0;
}
