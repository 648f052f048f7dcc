import type { FieldValue } from '../../platform/record.ts';
import { groupsOf, userRegex } from '../../regex/user-regex.ts';
import { GROK_PATTERNS } from './grok-patterns.ts';
import type { Capture, RegexFormat } from './regex.ts';

const MAX_SOURCE_LENGTH = 100_000;

/** Text that is no number stays text. */
function floatOrText(text: string): FieldValue {
  return text.trim() !== '' && Number.isFinite(Number(text)) ? Number(text) : text;
}

/** Logstash's types, and Elasticsearch's. */
const TYPES = new Map<string, Pick<Capture, 'isInteger' | 'convert'>>([
  ['int', { isInteger: true }],
  ['long', { isInteger: true }],
  ['float', { convert: floatOrText }],
  ['double', { convert: floatOrText }],
]);

/** `%{PATTERN:name:type}`; a group with a name that only Logstash's regexes allow; or an escape, to step over. */
const REFERENCE = /%\{([^}]*)\}|\(\?<([\w@.[\]-]*[@.[-][\w@.[\]-]*)>|\\[^%]/g;

/** Turns each `%{PATTERN:name:type}` into a group. Field names need not be valid group names, so groups get numbers. */
export function grokFormat(pattern: string, definitions: Readonly<Record<string, string>>): RegexFormat {
  const known = new Map(Object.entries({ ...GROK_PATTERNS, ...definitions }));
  const generated = new Map<string, Capture>();

  const openGroup = (name: string, type?: string): string => {
    if (type !== undefined && !TYPES.has(type))
      throw new Error(`"${type}" is not a type: write int or float`);
    if (name === '') return '(?:';
    const group = `$${generated.size}`;
    generated.set(group, { group, name: fieldName(name), ...TYPES.get(type ?? '') });
    return `(?<${group}>`;
  };

  const expand = (text: string, trail: readonly string[]): string => {
    const source = text.replaceAll(REFERENCE, (token, reference?: string, groupName?: string) => {
      if (reference === undefined) return groupName === undefined ? token : openGroup(groupName);
      const [id = '', name = '', type] = reference.split(':').map((part) => part.trim());
      const definition = known.get(id);
      if (definition === undefined)
        throw new Error(`there is no grok pattern ${id}: ${adviceFor(id, [...known.keys()])}`);
      if (trail.includes(id)) throw new Error(`the grok pattern ${id} is defined by itself`);
      return `${openGroup(name, type)}${expand(definition, [...trail, id])})`;
    });
    if (source.length > MAX_SOURCE_LENGTH)
      throw new Error(`the pattern grows to over ${MAX_SOURCE_LENGTH} characters`);
    return source;
  };

  const regex = userRegex(expand(pattern, []), 's');
  return {
    regex,
    captures: groupsOf(regex).names.map((group) => generated.get(group) ?? { group, name: group }),
  };
}

/** Logstash's `[log][level]` is `log.level`. */
function fieldName(name: string): string {
  return /^[^[\]]*(?:\[[^[\]]+\])+$/.test(name) ? name.match(/[^[\]]+/g)!.join('.') : name;
}

function adviceFor(id: string, known: readonly string[]): string {
  const near = known.filter((name) => name.startsWith(id.slice(0, 3).toUpperCase()));
  return near.length > 0 ? `did you mean ${near.join(' or ')}?` : 'add it under definitions';
}
