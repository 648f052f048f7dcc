// The Console appender that takes a rolling one's place. It keeps the name, so the loggers need no change.
import { attributeOf, childrenOf, type Element, isNamed, newElement } from '../elements.ts';
import type { Replaced } from '../java/pipe.ts';

export const isLayoutOrFilter = ({ name }: Element): boolean => /(?:layout|filters?)$/i.test(name);

export const layoutOf = (appender: Element): Element =>
  appender.children.find(({ name }) => /layout$/i.test(name)) ?? {
    ...newElement('PatternLayout', { pattern: '%m%n' }),
    key: 'layout',
  };

/** A pattern layout can rewrite its own output, but only once. */
export function canTag(appender: Element): boolean {
  const layout = layoutOf(appender);
  return isNamed(layout, 'PatternLayout') && childrenOf(layout, 'replace').length === 0;
}

/** With a tag, every line starts with it, those of a stack trace too. */
export function consoleAppenderFor({ element, tag }: Replaced): Element {
  const layout = layoutOf(element);
  const attributes = Object.fromEntries(
    Object.entries(layout.attributes).filter(([key]) => !/^charset$/i.test(key)),
  );
  const children = layout.children.filter((child) => !isNamed(child, 'charset'));
  if (isNamed(layout, 'PatternLayout') || attributeOf(layout, 'charset')) attributes['charset'] = 'UTF-8';
  if (tag) children.push({ ...newElement('Replace', { regex: '(?md)^', replacement: tag }), key: 'replace' });
  const filters = element.children.filter((child) => child !== layout && isLayoutOrFilter(child));
  const name = attributeOf(element, 'name') ?? childrenOf(element, 'name')[0]?.text.trim() ?? '';
  const content = [...filters, { ...layout, attributes, children }];
  return { ...newElement('Console', { name, target: 'SYSTEM_OUT' }, content), key: element.key };
}
