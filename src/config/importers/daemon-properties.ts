// The Change Log Daemon's configuration, as a forwarder from a `changelog` source to an agent.
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { parseLines } from 'dot-properties';
import type * as z from 'zod';
import { commandLine } from '../../notifications/command-line.ts';
import { handlerOptions } from '../../delivery/handlers/options.ts';
import { readText } from '../../platform/read-text.ts';
import { nearest } from '../../platform/suggest.ts';
import { isListing } from '../../sources/changelog/addresses.ts';
import { changelogSourceOptions } from '../../sources/changelog/options.ts';
import { escapeReferences } from '../references.ts';
import type { Imported } from './imported.ts';

type Properties = Map<string, string>;
type Options = Record<string, unknown>;

const EXECUTE_AGENT = 'com.escenic.changelog.agent.ExecuteAgent';
const PASSWORD_VARIABLE = 'CHANGELOG_PASSWORD';
/** Options that the daemon does not have, so that a property of such a name meant nothing to it. */
const OUR_OWN = [
  'type',
  'description',
  'enabled',
  'flow',
  'ca',
  'startAt',
  'maxSpoolSize',
  'itemField',
  'maxFailedRecords',
];
const TEXTS = ['username', 'name', 'temporaryErrorsFolder', 'permanentErrorsFolder'];

const SOURCE_SCHEMAS: Record<string, z.ZodType> = changelogSourceOptions.shape;
const SCHEMAS: Record<string, z.ZodType> = { ...SOURCE_SCHEMAS, ...handlerOptions };
const PROPERTIES = [...Object.keys(SCHEMAS).filter((key) => !OUR_OWN.includes(key)), 'agent'];

/** As in Java, the last of a key's values counts. An empty one is unset. */
function readProperties(file: string): Properties {
  const pairs = parseLines(readText(file)).filter((line) => typeof line !== 'string');
  const properties = new Map(pairs.map(([key = '', value = '']) => [key, value.trim()]));
  for (const [key, value] of properties)
    if (key !== 'password' && value.includes('\ufffd'))
      throw new Error(`${key} in ${file} is not UTF-8: save the file as UTF-8`);
  return new Map([...properties].filter(([, value]) => value !== ''));
}

function valueOf(key: string, text: string): unknown {
  const literal = escapeReferences(text);
  if (TEXTS.includes(key)) return literal;
  if (['url', 'urls', 'types'].includes(key)) return literal.split(/[\s,]+/).filter(Boolean);
  if (/^(?:true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  return /^-?\d+(?:\.\d+)?$/.test(text) ? Number(text) : literal;
}

/** A nursery path names a file in any of the daemon's layers. */
function agentFileOf(nurseryPath: string, configDir: string): string | undefined {
  const name = `${nurseryPath}.properties`;
  const layers = ['.', 'classes', '../classes', '../../..'].map((layer) => resolve(configDir, layer));
  return [...layers.map((layer) => join(layer, name)), join(configDir, basename(name))].find(existsSync);
}

function agentOf(nurseryPath: string, configDir: string, notes: string[]): Options {
  const file = agentFileOf(nurseryPath, configDir);
  const properties = file === undefined ? new Map<string, string>() : readProperties(file);
  const javaClass = properties.get('$class');
  properties.delete('$class');
  // The name of this class's one setting is not published, so the likeliest is taken.
  const keys = [...properties.keys()];
  const commandKey =
    keys.find((key) => /command|cmd|exec|program|script/i.test(key)) ??
    (keys.length === 1 ? keys[0] : undefined);
  const command =
    javaClass === EXECUTE_AGENT ? commandLine.safeParse(properties.get(commandKey ?? '')).data : undefined;
  if (command) properties.delete(commandKey!);
  if (properties.size > 0) notes.push(`Not carried over from ${file}: ${[...properties.keys()].join(', ')}.`);
  if (command) {
    notes.push(
      `The agent's property "${commandKey}" is taken for its command. It now has 60 seconds for each entry: see timeout.`,
    );
    return { type: 'exec', command: command.map(escapeReferences) };
  }
  if (javaClass === EXECUTE_AGENT) {
    notes.push(`${file} names no command that can be read: put the program in place of ./agent.`);
    return { type: 'exec', command: ['./agent'] };
  }
  const why =
    file === undefined
      ? `The agent's file, ${nurseryPath}.properties, was not found`
      : `The agent is the Java class ${javaClass ?? `of ${file}`}, which Skidway cannot run`;
  notes.push(`${why}: write agent.js as docs/plugins.md shows, or use an exec appender.`);
  return { type: 'module', module: './agent.js' };
}

/** The daemon passes over what does not apply, where a configuration of ours is refused for it. */
function dropUnused(source: Options, notes: string[]): void {
  if (source['urls'] && source['url']) notes.push('url is left out, since urls is set too.');
  source['urls'] ??= source['url'];
  delete source['url'];
  if (Number(source['refreshConfigurationInterval']) <= 0) delete source['refreshConfigurationInterval'];
  if (!source['urls']) throw new Error('it names no change log: it has neither urls nor url');
  if ((source['urls'] as string[]).some(isListing)) return;
  for (const key of ['types', 'refreshConfigurationInterval'])
    if (key in source && delete source[key])
      notes.push(`${key} is left out: it applies only to all change logs.`);
}

export function importDaemonProperties(file: string): Imported {
  const notes: string[] = [];
  const source: Options = { type: 'changelog', urls: undefined };
  const agent: Options = {};
  const properties = readProperties(file);
  for (const [key, text] of properties) {
    if (!PROPERTIES.includes(key)) {
      const meant = nearest(key, PROPERTIES);
      if (key !== '$class')
        notes.push(`${key} is not carried over${meant ? `: did you mean ${meant}?` : '.'}`);
    } else if (key !== 'agent') (key in SOURCE_SCHEMAS ? source : agent)[key] = valueOf(key, text);
  }
  dropUnused(source, notes);
  if ('password' in source || 'username' in source) {
    source['password'] = `\${env:${PASSWORD_VARIABLE}}`;
    notes.push(`Set ${PASSWORD_VARIABLE} to the password.`);
  }
  for (const [key, value] of Object.entries({ ...source, ...agent })) {
    const [issue] = SCHEMAS[key]!.safeParse(value).error?.issues ?? [];
    if (issue?.code === 'invalid_type' && issue.expected === 'boolean')
      throw new Error(`${key}: write true or false`);
    if (issue) throw new Error(`${key}: ${issue.message}`);
    if (key !== 'password' && /\$\{/.test(properties.get(key) ?? ''))
      notes.push(`${key} refers to another setting with \${...}: write its value there.`);
  }
  if (!('processAllRemainingPages' in source) && !source['enableSSE']) {
    source['processAllRemainingPages'] = false;
    notes.push(
      'As in the daemon, one page is read at each poll. Remove processAllRemainingPages to drain backlogs.',
    );
  }
  agent['temporaryErrorsFolder'] ??= '.temporary-errors';
  agent['permanentErrorsFolder'] ??= '.permanent-errors';
  const appender = {
    ...agentOf(properties.get('agent') ?? '/com/escenic/daemon/Agent', dirname(file), notes),
    ...agent,
  };
  notes.push(
    "Relative paths start at this file's folder, so save it where the daemon ran.",
    "The daemon's position and its error files are not carried over. Add startAt: end to skip what the logs hold now.",
  );
  const forwarder = { sources: ['changelog'], appenders: { agent: appender } };
  return { config: { sources: { changelog: source }, forwarders: { daemon: forwarder } }, notes };
}
