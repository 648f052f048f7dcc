// What can be learnt from the syntax of a regex, to do less work with it.
import { RegExpParser, visitRegExpAST, type AST } from '@eslint-community/regexpp';

const MAX_REQUIRED_TEXTS = 12;
const MAX_SHORT_REPEAT = 32;

export function syntaxOf(regex: RegExp): AST.Pattern {
  return new RegExpParser().parsePattern(regex.source, 0, regex.source.length, { unicode: regex.unicode });
}

/** A few texts of which every match holds at least one, if there are such. */
export function requiredTexts(regex: RegExp): string[] | undefined {
  return regex.ignoreCase ? undefined : requiredByAll(syntaxOf(regex).alternatives);
}

function requiredByAll(alternatives: readonly AST.Alternative[]): string[] | undefined {
  const texts: string[] = [];
  for (const { elements } of alternatives) {
    const required = requiredBySequence(elements);
    if (required === undefined) return undefined;
    texts.push(...required);
  }
  return texts.length <= MAX_REQUIRED_TEXTS ? texts : undefined;
}

/** Each run of plain characters is required, as is what each group requires. The longest is likely the rarest. */
function requiredBySequence(elements: readonly AST.Element[]): string[] | undefined {
  const choices: (string[] | undefined)[] = [];
  let run = '';
  for (const element of elements) {
    if (element.type === 'Character') {
      run += String.fromCodePoint(element.value);
      continue;
    }
    choices.push([run]);
    run = '';
    if ((element.type === 'Group' && !element.modifiers) || element.type === 'CapturingGroup')
      choices.push(requiredByAll(element.alternatives));
    if (element.type === 'Quantifier' && element.min > 0) choices.push(requiredBySequence([element.element]));
  }
  const shortest = (texts: string[] | undefined): number =>
    Math.min(...(texts ?? ['']).map((text) => text.length));
  const best = choices.reduce(
    (leader, texts) => (shortest(texts) > shortest(leader) ? texts : leader),
    [run],
  );
  return shortest(best) > 0 ? best : undefined;
}

/**
 * Whether the regex is sure to take linear time, so that it needs no deadline. That is so when it has no choice worth
 * going back on: each repeat is of single characters and stops at one that it cannot match, or ends the regex. Unless
 * the regex is anchored, it is tried at every position, so then only a repeat that ends it may be unbounded.
 */
export function isLinear(regex: RegExp): boolean {
  if (regex.unicode) return false;
  return syntaxOf(regex).alternatives.every((alternative) => {
    const elements = alternative.elements.flatMap(ungrouped);
    const anchored = !regex.multiline && elements[0]?.raw === '^';
    return elements.every((element, index) => {
      if (element.type === 'Assertion') return !('alternatives' in element);
      if (element.type !== 'Quantifier') return isOneCharacter(element);
      if (!isOneCharacter(element.element) || element.min > MAX_SHORT_REPEAT) return false;
      const next = elements[index + 1];
      if (next === undefined || element.min === element.max) return true;
      if (!anchored && element.max > MAX_SHORT_REPEAT) return false;
      if (next.type !== 'Character') return next.raw === '$' && index + 2 === elements.length;
      return !new RegExp(element.element.raw, regex.flags).test(String.fromCharCode(next.value));
    });
  });
}

function ungrouped(element: AST.Element): AST.Element[] {
  const isGroup = element.type === 'Group' || element.type === 'CapturingGroup';
  const [only, other] = isGroup ? element.alternatives : [];
  return only === undefined || other !== undefined ? [element] : only.elements.flatMap(ungrouped);
}

export function isOneCharacter({ type, raw }: AST.Element): boolean {
  // A lone backslash, as in `\c1`, is no regex by itself.
  return raw !== '\\' && (type === 'Character' || type === 'CharacterClass' || type === 'CharacterSet');
}

/**
 * Takes a closing `(?<name>.*)$` off a regex. With the `s` flag that always matches all the rest, which is quicker
 * sliced than scanned.
 */
export function withoutTail(regex: RegExp): { head: RegExp; tailGroup: string | undefined } {
  const [only, other] = syntaxOf(regex).alternatives;
  const last = only?.elements.at(only.elements.at(-1)?.raw === '$' ? -2 : -1);
  const isTail =
    last?.type === 'CapturingGroup' && last.raw === `(?<${last.name}>.*)` && last.references.length === 0;
  if (!isTail || other !== undefined || !regex.dotAll) return { head: regex, tailGroup: undefined };
  return {
    head: new RegExp(regex.source.slice(0, last.start), regex.flags),
    tailGroup: last.name ?? undefined,
  };
}

/**
 * Rewrites a regex to capture only the named groups that are wanted, and those by number, since building the `groups`
 * object costs as much as the match. `groups` has their names, from group 1.
 */
export function capturingOnly(
  regex: RegExp,
  wanted: ReadonlySet<string>,
): { regex: RegExp; groups: (string | undefined)[] } {
  const groups: AST.CapturingGroup[] = [];
  let hasBackreference = false;
  visitRegExpAST(syntaxOf(regex), {
    onCapturingGroupEnter: (group) => void groups.push(group),
    onBackreferenceEnter: () => void (hasBackreference = true),
  });
  const kept = groups.filter(({ name }) => hasBackreference || (name !== null && wanted.has(name)));
  const names = kept.map(({ name }) => name ?? undefined);
  if (hasBackreference) return { regex, groups: names };
  let { source } = regex;
  for (const group of groups.toReversed()) {
    const body = group.alternatives[0]?.start ?? group.start;
    source = source.slice(0, group.start) + (kept.includes(group) ? '(' : '(?:') + source.slice(body);
  }
  return { regex: new RegExp(source, regex.flags), groups: names };
}
