// The ConsoleAppender that takes a rolling one's place. It keeps the name, so the loggers need no change.
import { attributeOf, childrenOf, descendantsOf, type Element, isNamed, newElement } from '../elements.ts';
import type { Replaced } from '../java/pipe.ts';
import { classOf } from '../java/section.ts';
import type { Variables } from '../java/variables.ts';

/** The converters that print a stack trace or forbid one. Spring's own patterns have `%wEx`. */
const HANDLES_EXCEPTIONS =
  /%[-.\d]*(?:[xrw]?ex(?:ception)?|x?throwable|rootException|nopex(?:ception)?)\b|(?:FILE|CONSOLE)_LOG_PATTERN/i;

const encoderOf = (appender: Element): Element =>
  childrenOf(appender, 'encoder', 'layout').at(-1) ??
  newElement('encoder', {}, [newElement('pattern', {}, '%m%n')]);

const isPattern = (element: Element): boolean => isNamed(element, 'pattern') && element.children.length === 0;

/** Encoders of JSON can hold a `<pattern>` too, which is not the whole line. */
export function canTag(appender: Element): boolean {
  const all = [encoderOf(appender), ...descendantsOf(encoderOf(appender))];
  return (
    all.some(isPattern) &&
    all.every((each) => /^$|PatternLayout|PatternLogbackLayout|^LayoutWrapping/.test(classOf(each)))
  );
}

export const charsetOf = (appender: Element): string | undefined =>
  childrenOf(encoderOf(appender), 'charset')[0]?.text.trim();

/** Logback adds a stack trace after a pattern that has none. It must be inside the `%replace` to be tagged. */
function taggedPattern(pattern: string, tag: string, variables: Variables): string {
  const handles = [pattern, ...variables.definitionsBehind(pattern)].some((text) =>
    HANDLES_EXCEPTIONS.test(text),
  );
  return `%replace(${pattern}${handles ? '' : '%ex'}){'(?md)^', '${tag}'}%nopex`;
}

export function consoleAppenderFor({ element, tag }: Replaced, variables: Variables): Element {
  const changed = (part: Element): Element =>
    tag && isPattern(part)
      ? { ...part, text: taggedPattern(part.text.trim(), tag, variables) }
      : { ...part, children: part.children.map(changed) };
  const encoder = changed(encoderOf(element));
  const takesCharset = isNamed(encoder, 'encoder') && (canTag(element) || charsetOf(element) !== undefined);
  const children = encoder.children.filter((child) => !isNamed(child, 'charset'));
  const attributes = {
    name: attributeOf(element, 'name') ?? '',
    class: 'ch.qos.logback.core.ConsoleAppender',
  };
  return newElement('appender', attributes, [
    ...childrenOf(element, 'filter'),
    takesCharset ? { ...encoder, children: [...children, newElement('charset', {}, 'UTF-8')] } : encoder,
  ]);
}
