// What Spring Boot adds to Logback: its application settings, and the files that come in its jar.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { readText } from '../../../platform/read-text.ts';
import { type Element, newElement } from '../elements.ts';
import { matchesProfiles } from '../java/profiles.ts';
import { parseProperties } from '../java/properties.ts';
import type { Variables } from '../java/variables.ts';

const SETTINGS_FILE = /^(?:application|bootstrap)(?:-(.+))?\.(properties|ya?ml)$/;
const BUILT_IN = /^\/?org\/springframework\/boot\/logging\/logback\/([\w-]+)\.xml$/;

/** The variables that Spring sets for Logback: the settings that each comes from, and its default. */
const LOGBACK_VARIABLES: Record<string, { readonly from: string[]; readonly otherwise?: string }> = {
  LOG_PATH: { from: ['logging.file.path', 'logging.path'] },
  LOG_FILE: { from: ['logging.file.name', 'logging.file'] },
  LOGBACK_ROLLINGPOLICY_FILE_NAME_PATTERN: {
    from: ['logging.logback.rollingpolicy.file-name-pattern', 'logging.pattern.rolling-file-name'],
    otherwise: '${LOG_FILE}.%d{yyyy-MM-dd}.%i.gz',
  },
  LOGBACK_ROLLINGPOLICY_MAX_FILE_SIZE: {
    from: ['logging.logback.rollingpolicy.max-file-size', 'logging.file.max-size'],
    otherwise: '10MB',
  },
  LOGBACK_ROLLINGPOLICY_MAX_HISTORY: {
    from: ['logging.logback.rollingpolicy.max-history', 'logging.file.max-history'],
    otherwise: '7',
  },
  LOGBACK_ROLLINGPOLICY_TOTAL_SIZE_CAP: {
    from: ['logging.logback.rollingpolicy.total-size-cap', 'logging.file.total-size-cap'],
    otherwise: '0',
  },
};

export interface Setting {
  /** In Logback's syntax. */
  readonly value: string;
  /** True if it holds only under some profile, and no profiles were named. */
  readonly isConditional: boolean;
}

/** Spring reads `max-history`, `maxHistory` and `max_history` as one name. */
const relaxed = (key: string): string => key.toLowerCase().replaceAll(/[-_]/g, '');

function flattened(value: unknown, path: string[] = []): [string, string][] {
  if (typeof value === 'string') return [[path.join('.'), value]];
  return Object.entries(value ?? {}).flatMap(([key, inner]) => flattened(inner, [...path, key]));
}

/** A file may hold several documents, each for its own profile. */
function documentsOf(path: string, extension: string): Map<string, string>[] {
  const text = readText(path);
  const documents =
    extension === 'properties'
      ? text
          .split(/^[#!]---\s*$/m)
          .map((part) => parseProperties(part).map(({ key, value }) => [key, value] as const))
      : parseAllDocuments(text, { schema: 'failsafe', logLevel: 'silent' }).map((document) =>
          flattened(document.toJS()),
        );
  return documents.map((pairs) => new Map(pairs.map(([key, value]) => [relaxed(key), value.trim()])));
}

/** The `application.properties` and `application.yml` files beside a Logback file. */
export class SpringSettings {
  /** In the order in which they override each other. */
  readonly #documents: { readonly values: Map<string, string>; readonly isConditional: boolean }[] = [];

  constructor(folder: string, profiles: readonly string[] | undefined) {
    const files = (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => {
      const [, profile, extension] = SETTINGS_FILE.exec(name) ?? [];
      return extension ? [{ name, profile, extension }] : [];
    });
    const rank = ({ profile, extension }: (typeof files)[number]): number =>
      (profile === undefined ? 0 : 2) + Number(extension === 'properties');
    for (const { name, profile, extension } of files.sort((a, b) => rank(a) - rank(b))) {
      for (const values of documentsOf(join(folder, name), extension)) {
        const condition =
          values.get('spring.config.activate.onprofile') ?? values.get('spring.profiles') ?? profile;
        if (condition === undefined || !profiles || matchesProfiles(condition, profiles))
          this.#documents.push({ values, isConditional: condition !== undefined && !profiles });
      }
    }
  }

  /** Every value that the keys are given. The last one that holds is the one that counts. */
  valuesOf(...keys: string[]): Setting[] {
    return this.#documents.flatMap(({ values, isConditional }) => {
      const value = keys.map((key) => values.get(relaxed(key))).find(Boolean);
      return value === undefined ? [] : { value: this.#inLogbackSyntax(value), isConditional };
    });
  }

  /** `hasBuiltInFile` adds the defaults of Spring's own file appender. */
  defineLogbackVariables(variables: Variables, hasBuiltInFile: boolean): void {
    for (const [name, { from, otherwise }] of Object.entries(LOGBACK_VARIABLES)) {
      if (hasBuiltInFile && otherwise !== undefined) variables.define(name, otherwise);
      for (const { value, isConditional } of this.valuesOf(...from))
        variables.define(name, value, isConditional);
    }
    const isSet = (name: string): boolean => this.valuesOf(...LOGBACK_VARIABLES[name]!.from).length > 0;
    if (isSet('LOG_FILE')) return;
    if (isSet('LOG_PATH')) variables.define('LOG_FILE', '${LOG_PATH}/spring.log');
    else if (hasBuiltInFile) variables.define('LOG_FILE', '${LOG_FILE:-/tmp/spring.log}');
  }

  /** Spring writes a default as `${name:default}`, and a name may be another of its settings. */
  #inLogbackSyntax(value: string): string {
    const known = (name: string): string | undefined =>
      this.#documents
        .findLast((each) => !each.isConditional && each.values.has(relaxed(name)))
        ?.values.get(relaxed(name));
    return value
      .replaceAll(/\$\{([\w.-]+)(?::[^{}]*)?\}/g, (reference, name: string) => known(name) ?? reference)
      .replaceAll(/(\$\{[\w.-]+):(?!-)/g, '$1:-');
  }
}

const setting = (name: string, variable: string): Element => newElement(name, {}, `\${${variable}}`);

const FILE_APPENDER = newElement('appender', { name: 'FILE', class: 'RollingFileAppender' }, [
  newElement('encoder', {}, [setting('pattern', 'FILE_LOG_PATTERN')]),
  setting('file', 'LOG_FILE'),
  newElement('rollingPolicy', { class: 'SizeAndTimeBasedRollingPolicy' }, [
    setting('fileNamePattern', 'LOGBACK_ROLLINGPOLICY_FILE_NAME_PATTERN'),
    setting('maxFileSize', 'LOGBACK_ROLLINGPOLICY_MAX_FILE_SIZE'),
    setting('maxHistory', 'LOGBACK_ROLLINGPOLICY_MAX_HISTORY'),
    setting('totalSizeCap', 'LOGBACK_ROLLINGPOLICY_TOTAL_SIZE_CAP'),
  ]),
]);
const CONSOLE_APPENDER = newElement('appender', { name: 'CONSOLE', class: 'ConsoleAppender' });

export const isBuiltInFile = (appender: Element): boolean => appender === FILE_APPENDER;

/** The appenders of a file in Spring's jar. It is undefined for any other resource. */
export function builtInAppendersOf(resource: string): Element[] | undefined {
  const name = BUILT_IN.exec(resource)?.[1];
  if (name === undefined) return undefined;
  if (name === 'base') return [CONSOLE_APPENDER, FILE_APPENDER];
  return name === 'file-appender'
    ? [FILE_APPENDER]
    : name.endsWith('console-appender')
      ? [CONSOLE_APPENDER]
      : [];
}
