// What `skidway bench` runs: one forwarder at a time, as options that lead nowhere but to a scratch folder.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { loadConfig } from '../../config/load.ts';
import { isMap } from '../../platform/problems.ts';
import { readText } from '../../platform/read-text.ts';
import { escapeReferences } from '../../config/references.ts';
import type { Config } from '../../config/schema.ts';
import { YamlFile } from '../../config/yaml-file.ts';
import { type Input, madeUpInput, sampledInput } from './sample.ts';

/** Options as they are written in a configuration file. */
type Written = Record<string, unknown>;

const LINE_SOURCES = new Set(['file', 'stdin', 'sync']);

export interface Trial {
  readonly name: string;
  readonly timeZone?: string;
  readonly flows: Written;
  readonly appenders: Record<string, Written>;
  readonly input: () => Input | Promise<Input>;
  readonly isOnArrival: boolean;
}

export function machineTrials(): Trial[] {
  const trial = (name: string, options: Written, flows: Written = {}): Trial => {
    const main = {
      type: 'file',
      fileName: 'out/app.log',
      filePattern: 'out/app-%i.log',
      sizeTrigger: '50MB',
    };
    return {
      name,
      flows,
      appenders: { main: { ...main, ...options } },
      input: madeUpInput,
      isOnArrival: name === 'copy',
    };
  };
  return [
    trial('copy', {}),
    trial('prefix', { layout: '%d{ISO8601_PERIOD} [%c] %m%n' }),
    trial('gzip', { filePattern: 'out/app-%i.log.gz', compressionLevel: 5 }),
    trial('contains', { flow: 'errors' }, { errors: [{ filter: { contains: 'ERROR' } }] }),
  ];
}

function at(data: unknown, ...path: string[]): Written {
  const value = path.reduce((parent, key) => (isMap(parent) ? parent[key] : undefined), data);
  return isMap(value) ? value : {};
}

/** Only files and tables keep their own options. Any other would have effects, so a plain file takes its place. */
function onScratch(name: string, written: Written): Written {
  const { type, flow, layout, fileName, filePattern } = written;
  if (type === 'table')
    return { ...written, account: undefined, warehouse: `out/${name}`, createTable: true };
  if (type !== 'file') return { type: 'file', flow, layout, fileName: `out/${name}.log` };
  const inside = (path: unknown): string | undefined =>
    typeof path === 'string' && path !== '' ? `out/${name}/${path.replaceAll('..', '__')}` : undefined;
  return { ...written, fileName: inside(fileName), filePattern: inside(filePattern), group: undefined };
}

/** The data of a valid file, fit to be saved in another folder and read again. */
function movable(file: string): unknown {
  const baseDir = dirname(resolve(file));
  const { data } = new YamlFile(readText(file), baseDir);
  for (const step of Object.values(at(data, 'flows')).flat()) {
    if (!isMap(step) || step.module === undefined) continue;
    const module = isMap(step.module) ? step.module : { path: step.module };
    const [path, local] = [String(module.path), resolve(baseDir, String(module.path))];
    step.module = { ...module, path: createRequire(resolve(file)).resolve(existsSync(local) ? local : path) };
  }
  return JSON.parse(JSON.stringify(data), (_key, value: unknown) =>
    typeof value === 'string' ? escapeReferences(value) : value,
  );
}

function trialsOf(config: Config, written: unknown): Trial[] {
  return Object.entries(config.forwarders).flatMap(([name, forwarder]) => {
    const appenders = Object.entries(forwarder.appenders)
      .filter(([, appender]) => appender.enabled)
      .map(([key]) => [key, onScratch(key, at(written, 'forwarders', name, 'appenders', key))] as const);
    if (!forwarder.enabled || appenders.length === 0) return [];
    const feed = forwarder.sources.find((source) => !LINE_SOURCES.has(config.sources[source]!.type));
    if (feed !== undefined) {
      console.error(`${name} is left out: lines in a file cannot stand for the records of ${feed}.`);
      return [];
    }
    return {
      name,
      timeZone: config.timeZone,
      flows: at(written, 'flows'),
      appenders: Object.fromEntries(appenders),
      input: () => sampledInput(config, forwarder.sources),
      isOnArrival: forwarder.schedule.kind === 'on-arrival',
    };
  });
}

export async function configuredTrials(file: string): Promise<Trial[]> {
  return trialsOf(await loadConfig(file), movable(file));
}
