// Log4j 2's four syntaxes. Each is read into the tree of concise XML, and can write appenders back.
import { isMap, isScalar, isSeq, parseDocument, stringify, type YAMLMap } from 'yaml';
import { lineFinder } from '../../../platform/line-finder.ts';
import { requireDecoded } from '../../../platform/read-text.ts';
import { formatSize } from '../../../platform/units.ts';
import { attributeOf, type Element, isNamed, newElement } from '../elements.ts';
import { elementsUnder, type Property, propertyLine } from '../java/properties.ts';
import { xmlLines } from '../java/xml-lines.ts';

/** The YAML library needs some 500 bytes of memory for each byte of a deeply nested file. */
const MAX_YAML_LENGTH = 256 * 1024;
/** Log4j allows Java's comments in JSON. */
const JSON_STRING_OR_COMMENT = /"(?:[^"\\\n]|\\.)*"|\/\/.*|\/\*[^]*?(?:\*\/|$)/g;

export interface Log4jDocument {
  readonly root: Element;
  readonly write: (appenders: readonly Element[]) => string[];
}

/** `<Appender type="RollingFile">` as `<RollingFile>`. */
function namedByType(element: Element): Element {
  const typeKey = Object.keys(element.attributes).find((key) => key.toLowerCase() === 'type');
  if (!typeKey) return element;
  const { [typeKey]: name, ...attributes } = element.attributes;
  return { ...element, name: name!.trim(), attributes };
}

function concise(element: Element): Element {
  const isStrict = isNamed(element, 'appender', 'layout', 'filter', 'policy', 'triggeringPolicy', 'strategy');
  return { ...(isStrict ? namedByType(element) : element), children: element.children.map(concise) };
}

export const xmlDocument = (root: Element): Log4jDocument => ({
  root: concise(root),
  write: (appenders) => appenders.flatMap(xmlLines),
});

/** Every component has a `type`. A key without one, such as `filter`, only groups others. */
function componentsOf(element: Element): Element[] {
  const children = element.children.flatMap(componentsOf);
  if (attributeOf(element, 'type')) return [{ ...namedByType(element), children, text: '' }];
  return children.map((child) => ({ ...child, key: `${element.key}.${child.key}` }));
}

function propertyLines(element: Element, prefix: string): string[] {
  const path = `${prefix}.${element.key}`;
  return [
    propertyLine(`${path}.type`, element.name),
    ...Object.entries(element.attributes).map(([key, value]) => propertyLine(`${path}.${key}`, value)),
    ...element.children.flatMap((child) => propertyLines(child, path)),
  ];
}

export function propertiesDocument(properties: readonly Property[]): Log4jDocument {
  const variables = properties
    .filter(({ key }) => key.startsWith('property.'))
    .map(({ key, value }) => newElement('Property', { name: key.slice('property.'.length) }, value));
  const appenders = elementsUnder(properties, 'appender.').flatMap(componentsOf);
  return {
    root: newElement('Configuration', {}, [
      newElement('Properties', {}, variables),
      newElement('Appenders', {}, appenders),
    ]),
    write: (replacements) => replacements.flatMap((element) => propertyLines(element, 'appender')),
  };
}

/** A scalar is an attribute, a map is a child, and a list is several children of the same name. */
function elementOfMap(name: string, map: YAMLMap, offset: number, lineAt: (at: number) => number): Element {
  const attributes: [string, string][] = [];
  const children: Element[] = [];
  for (const { key, value } of map.items) {
    if (!isScalar(key)) continue;
    const [keyName, keyOffset] = [String(key.value), key.range![0]];
    if (isScalar(value) && value.value !== '')
      attributes.push([keyName, requireDecoded(String(value.value))]);
    else if (isMap(value)) children.push(elementOfMap(keyName, value, keyOffset, lineAt));
    else if (isSeq(value))
      for (const item of value.items.filter(isMap)) {
        const child = elementOfMap(keyName, item, item.range![0], lineAt);
        children.push(namedByType(child));
      }
    // A key with no value, such as `OnStartupTriggeringPolicy:`, is a component with its defaults.
    else if (/Policy$|Strategy$|Layout$/i.test(keyName))
      children.push({ ...newElement(keyName), line: lineAt(keyOffset) });
  }
  return { name, attributes: Object.fromEntries(attributes), children, text: '', line: lineAt(offset) };
}

function dataOf(elements: readonly Element[]): object {
  const valueOf = ({ attributes, children }: Element): object => ({ ...attributes, ...dataOf(children) });
  return Object.fromEntries(
    Map.groupBy(elements, ({ name }) => name)
      .entries()
      .map(([name, group]) => [name, group.length > 1 ? group.map(valueOf) : valueOf(group[0]!)]),
  );
}

/** YAML, or JSON, which the same parser reads. */
export function yamlDocument(written: string): Log4jDocument {
  if (written.length > MAX_YAML_LENGTH) throw new Error(`it is larger than ${formatSize(MAX_YAML_LENGTH)}`);
  const isJson = /^\s*[{/]/.test(written);
  const blanked = (match: string): string => (match.startsWith('"') ? match : match.replaceAll(/./g, ' '));
  const text = isJson ? written.replaceAll(JSON_STRING_OR_COMMENT, blanked).replaceAll('\t', ' ') : written;
  const lineAt = lineFinder(text);
  const { contents, errors } = parseDocument(text, {
    schema: 'failsafe',
    uniqueKeys: false,
    prettyErrors: false,
  });
  if (errors[0])
    throw new Error(
      `line ${lineAt(errors[0].pos[0])}: this is not valid ${isJson ? 'JSON' : 'YAML'}: ${errors[0].message}`,
    );
  const top = isMap(contents)
    ? elementOfMap('Configuration', contents, 0, lineAt)
    : newElement('Configuration');
  return {
    root: concise(top.children.find((child) => isNamed(child, 'Configuration')) ?? top),
    write: (appenders) =>
      isJson
        ? JSON.stringify(dataOf(appenders), undefined, 2).split('\n').slice(1, -1)
        : stringify(dataOf(appenders), { lineWidth: 0 }).trimEnd().split('\n'),
  };
}
