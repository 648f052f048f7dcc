import type { Element } from '../elements.ts';

const escaped = (text: string): string =>
  text.replaceAll(/[&<"\p{Cc}]/gu, (mark) => `&#${mark.charCodeAt(0)};`);

/** An element as indented XML. */
export function xmlLines({ name, attributes, children, text }: Element): string[] {
  const pairs = Object.entries(attributes).map(([key, value]) => `${key}="${escaped(value)}"`);
  const start = [name, ...pairs].join(' ');
  if (children.length > 0)
    return [`<${start}>`, ...children.flatMap(xmlLines).map((line) => `  ${line}`), `</${name}>`];
  return [text.trim() ? `<${start}>${escaped(text.trim())}</${name}>` : `<${start}/>`];
}
