// Spring's `<springProfile name="prod | (staging & !eu)">`, which both Logback and Log4j 2 have.
import { attributeOf, type Element, isNamed } from '../elements.ts';

const MOST_TOKENS = 200;

export function matchesProfiles(expression: string, active: readonly string[]): boolean {
  const tokens = expression.match(/[()&|!,]|[^\s()&|!,]+/g)?.slice(0, MOST_TOKENS) ?? [];
  const take = (...marks: string[]): boolean => marks.includes(tokens[0] ?? '') && Boolean(tokens.shift());
  const term = (): boolean => {
    if (take('!')) return !term();
    if (!take('(')) return active.includes(tokens.shift() ?? '');
    const result = anyOf();
    take(')');
    return result;
  };
  const allOf = (): boolean => {
    const results = [term()];
    while (take('&')) results.push(term());
    return results.every(Boolean);
  };
  const anyOf = (): boolean => {
    const results = [allOf()];
    while (take('|', ',')) results.push(allOf());
    return results.includes(true);
  };
  return anyOf();
}

/** Replaces each `<springProfile>` by its content, or by nothing. With no profiles named, they all stay. */
export function selectProfiles(element: Element, active: readonly string[] | undefined): Element {
  if (!active) return element;
  const children = element.children.flatMap((written) => {
    const child = selectProfiles(written, active);
    if (!isNamed(child, 'springProfile')) return child;
    return matchesProfiles(attributeOf(child, 'name') ?? '', active) ? child.children : [];
  });
  return { ...element, children };
}
