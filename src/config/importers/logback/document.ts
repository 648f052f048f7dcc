// Collects the appenders and variables of a Logback file, through its includes, profiles and conditions.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { readText } from '../../../platform/read-text.ts';
import { readXmlFile } from '../../../platform/xml.ts';
import { attributeOf, childrenOf, descendantsOf, type Element, isNamed, titleOf } from '../elements.ts';
import { selectProfiles } from '../java/profiles.ts';
import { parseProperties } from '../java/properties.ts';
import { Variables } from '../java/variables.ts';
import { withFallbacks } from '../placeholders.ts';
import { builtInAppendersOf, isBuiltInFile, SpringSettings } from './spring.ts';

const MOST_INCLUDES = 50;

const isCondition = (element: Element): boolean => isNamed(element, 'springProfile', 'if', 'then', 'else');

export class LogbackDocument {
  readonly variables = new Variables('logback');
  readonly notes: string[] = [];
  /** Appenders whose limits cannot be told, since they depend on a profile or a condition. */
  readonly ambiguous = new Set<Element>();
  readonly #appenders = new Map<string, Element>();
  readonly #folder: string;
  readonly #profiles: readonly string[] | undefined;
  readonly #spring: SpringSettings;
  #includes = 0;

  constructor(root: Element, file: string, profiles: readonly string[] | undefined) {
    this.#folder = dirname(file);
    this.#profiles = profiles;
    this.#spring = new SpringSettings(this.#folder, profiles);
    const builtIn = descendantsOf(root).flatMap(
      (each) => builtInAppendersOf(attributeOf(each, 'resource') ?? '') ?? [],
    );
    this.#spring.defineLogbackVariables(this.variables, builtIn.some(isBuiltInFile));
    this.#readChildren(selectProfiles(root, profiles), false);
    if (
      !profiles &&
      descendantsOf(root).some((element) => isNamed(element, 'springProfile') && this.#matters(element))
    )
      this.notes.push('It has Spring profiles. To import just what one of them does, add --profile NAME.');
  }

  get appenders(): Element[] {
    return [...this.#appenders.values()];
  }

  /** Profiles that only choose loggers make no difference to the files. */
  #matters(profile: Element): boolean {
    return descendantsOf(profile).some(
      (element) => !isNamed(element, 'root', 'logger', 'appender-ref', 'level'),
    );
  }

  #readChildren(parent: Element, isConditional: boolean): void {
    for (const element of parent.children) {
      const name = attributeOf(element, 'name') ?? '';
      const define = (key: string, value: string): void => this.variables.define(key, value, isConditional);
      if (isCondition(element)) this.#readChildren(element, true);
      else if (isNamed(element, 'appender')) this.#addAppender(element);
      else if (isNamed(element, 'include')) this.#include(element, isConditional);
      else if (isNamed(element, 'contextName')) define('CONTEXT_NAME', element.text.trim());
      else if (isNamed(element, 'timestamp'))
        define(attributeOf(element, 'key') ?? '', `\${date:${attributeOf(element, 'datePattern')}}`);
      else if (isNamed(element, 'springProperty')) this.#defineSpringProperty(element, isConditional);
      else if (isNamed(element, 'property', 'variable', 'substitutionProperty')) {
        const value = attributeOf(element, 'value') ?? childrenOf(element, 'value')[0]?.text.trim() ?? '';
        if (name) define(name, value);
        else for (const property of this.#propertiesOf(element)) define(property.key, property.value.trim());
      }
    }
  }

  #addAppender(element: Element): void {
    const name = attributeOf(element, 'name') ?? '';
    const earlier = this.#appenders.get(name);
    if (earlier && earlier !== element) {
      this.ambiguous.add(element);
      this.notes.push(`${titleOf(earlier)} is passed over for the later appender of that name.`);
    }
    if (descendantsOf(element).some(isCondition)) this.ambiguous.add(element);
    this.#appenders.set(name, element);
  }

  /** Spring can also take a setting from the environment, under the name that the fallback reads. */
  #defineSpringProperty(element: Element, isConditional: boolean): void {
    const [name = '', source = '', otherwise] = ['name', 'source', 'defaultValue'].map((key) =>
      attributeOf(element, key),
    );
    const settings = this.#spring.valuesOf(source);
    if (settings.every((setting) => setting.isConditional))
      this.variables.define(
        name,
        `\${spring:${source}${otherwise === undefined ? '' : `:-${otherwise}`}}`,
        isConditional,
      );
    for (const setting of settings)
      this.variables.define(name, setting.value, isConditional || setting.isConditional);
  }

  /** The file that an element names. The class path is taken to start at the Logback file's folder. */
  #fileOf(element: Element): string | undefined {
    const [file, resource] = ['file', 'resource'].map((key) => attributeOf(element, key));
    const named = withFallbacks(this.variables.resolve(file ?? resource ?? ''));
    const path = file ? resolve(this.#folder, named) : join(this.#folder, named);
    if (named && existsSync(path)) return path;
    const shown = file ?? resource ?? attributeOf(element, 'url');
    this.notes.push(`${shown} (line ${element.line}) was not found, so what it defines is not imported.`);
    return undefined;
  }

  #propertiesOf(element: Element): ReturnType<typeof parseProperties> {
    const path = this.#fileOf(element);
    return path === undefined ? [] : parseProperties(readText(path));
  }

  #include(element: Element, isConditional: boolean): void {
    const resource = attributeOf(element, 'resource') ?? '';
    const builtIn = builtInAppendersOf(resource);
    if (builtIn?.some(isBuiltInFile))
      this.notes.push(
        `FILE is Spring's own appender, from ${resource}. Include defaults.xml in place of that file, and keep a <root> that refers to FILE.`,
        "Its settings are Spring's defaults and those of the application files beside this one. Check any that you set elsewhere.",
      );
    if (builtIn) return builtIn.forEach((appender) => this.#addAppender(appender));
    if (++this.#includes > MOST_INCLUDES) throw new Error(`it includes more than ${MOST_INCLUDES} files`);
    const path = this.#fileOf(element);
    if (path === undefined) return;
    try {
      this.#readChildren(selectProfiles(readXmlFile(path), this.#profiles), isConditional);
    } catch (cause) {
      throw this.#includes > MOST_INCLUDES ? cause : new Error(`in ${path}`, { cause });
    }
  }
}
