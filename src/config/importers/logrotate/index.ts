// Imports logrotate's stanzas. The programs go on writing their own files, so each stanza becomes a source that
// follows them, and an appender that keeps a copy by the stanza's rules in a folder of its own.
import { basename, dirname } from 'node:path';
import { describeError } from '../../../platform/errors.ts';
import { escapeReferences } from '../../references.ts';
import { freeName } from '../elements.ts';
import type { Imported } from '../imported.ts';
import { escapePercent, toAppender } from '../rolling-file.ts';
import { readRollingFile } from './rolling-file.ts';
import { readStanzas } from './stanzas.ts';

const FOLDER = 'archive';
const WILDCARD = /[*?[]/;

const isOneFile = (paths: readonly string[]): boolean => paths.length === 1 && !WILDCARD.test(paths[0]!);

/** `/var/log/nginx/*.log` is called nginx, and `/var/log/dpkg.log` dpkg. */
function nameOf(path: string): string {
  return WILDCARD.test(basename(path)) ? nameOf(dirname(path)) : basename(path).replace(/\.log$/, '');
}

/** Each of several logs gets its own files, in a folder named for it. Logs in several folders need their whole path. */
function routeOf(paths: readonly string[]): string {
  const folders = new Set(paths.map(dirname));
  const names = new Set(paths.map((path) => basename(path)));
  const canClash =
    folders.values().some((folder) => WILDCARD.test(folder)) ||
    names.size < paths.length ||
    (folders.size > 1 && names.values().some((name) => WILDCARD.test(name)));
  return canClash ? '%X{origin.path}' : '%X{origin.file}';
}

export function importLogrotate(text: string, file: string): Imported {
  const notes: string[] = [];
  const sources: Record<string, object> = {};
  const forwarders: Record<string, object> = {};
  for (const { paths, directives, line, file: from } of readStanzas(text, file, (note) => notes.push(note))) {
    const name = freeName(isOneFile(paths) || from === file ? nameOf(paths[0]!) : basename(from), sources);
    const title = `${paths[0]} (line ${line}${from === file ? '' : ` of ${from}`})`;
    const own: string[] = [];
    const note = (sentence: string): void => void own.push(`${title}: ${sentence}`);
    try {
      if (paths.every((path) => /\/[bw]tmp$|\/lastlog$/.test(path))) throw new Error('it is not a text log');
      const [folder, fileName] = isOneFile(paths)
        ? [`${FOLDER}/${name}`, escapePercent(basename(paths[0]!))]
        : [`${FOLDER}/${name}/${routeOf(paths)}`, 'current.log'];
      const { options } = toAppender(readRollingFile(directives, folder, fileName, note), title, [], note);
      sources[name] = { type: 'file', paths: paths.map(escapeReferences) };
      forwarders[name] = { sources: [name], appenders: { main: options } };
      notes.push(...own);
    } catch (error) {
      notes.push(`${title} is not imported: ${describeError(error)}.`);
    }
  }
  if (Object.keys(sources).length === 0)
    throw new Error(['it has no stanza that can be imported.', ...notes].join('\n'));
  const howToRun = `Skidway follows these logs and keeps them in ${FOLDER}/, beside this file, by each stanza's rules.\nLeave logrotate running, since the programs still write their own files. It needs to keep only a rotation or two.`;
  return { config: { sources, forwarders }, notes: [howToRun, ...notes] };
}
