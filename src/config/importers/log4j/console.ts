// The Console appender that takes a rolling one's place. It keeps the name, so the loggers need no change.
import type { XmlElement } from '../../../platform/xml.ts';
import { attributeOf, childrenOf, isNamed } from '../elements.ts';
import { staysWithTheApplication } from './rolling-file.ts';

const escaped = (text: string): string =>
  text.replaceAll(/[&<"\p{Cc}]/gu, (mark) => `&#${mark.charCodeAt(0)};`);

const made = (name: string, attributes: Record<string, string>, children: XmlElement[] = []): XmlElement => ({
  name,
  attributes,
  children,
  text: '',
  line: 0,
});

function linesOf({ name, attributes, children, text }: XmlElement): string[] {
  const start = [
    name,
    ...Object.entries(attributes).map(([key, value]) => `${key}="${escaped(value)}"`),
  ].join(' ');
  if (children.length > 0)
    return [`<${start}>`, ...children.flatMap(linesOf).map((line) => `  ${line}`), `</${name}>`];
  return [text.trim() ? `<${start}>${escaped(text.trim())}</${name}>` : `<${start}/>`];
}

export const layoutOf = (appender: XmlElement): XmlElement =>
  appender.children.find(({ name }) => /layout$/i.test(name)) ?? made('PatternLayout', { pattern: '%m%n' });

/** A pattern layout can rewrite its own output, but only once. */
export function canBeTagged(appender: XmlElement): boolean {
  const layout = layoutOf(appender);
  return isNamed(layout, 'PatternLayout') && childrenOf(layout, 'replace').length === 0;
}

/** With a tag, every line starts with it, those of a stack trace too. */
export function consoleFor(appender: XmlElement, tag: string | undefined): string[] {
  const layout = layoutOf(appender);
  const attributes = Object.fromEntries(
    Object.entries(layout.attributes).filter(([key]) => !/^charset$/i.test(key)),
  );
  const children = layout.children.filter((child) => !isNamed(child, 'charset'));
  if (isNamed(layout, 'PatternLayout') || attributeOf(layout, 'charset')) attributes.charset = 'UTF-8';
  if (tag) children.push(made('Replace', { regex: '(?md)^', replacement: tag }));
  const filters = appender.children.filter((child) => child !== layout && staysWithTheApplication(child));
  const name = attributeOf(appender, 'name') ?? childrenOf(appender, 'name')[0]?.text.trim() ?? '';
  return linesOf(
    made('Console', { name, target: 'SYSTEM_OUT' }, [...filters, { ...layout, attributes, children }]),
  );
}
