// What can be learnt from the syntax of a regex, to do less work with it.
import { RegExpParser, visitRegExpAST, type AST } from '@eslint-community/regexpp';

const MAX_REQUIRED_TEXTS = 12;

function syntaxOf(regex: RegExp): AST.Pattern {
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
    if (element.type === 'Group' || element.type === 'CapturingGroup')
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
 * Rewrites a regex to capture only the named groups that are wanted, and those by number, since building the `groups`
 * object costs as much as the match. Returns each one's number.
 */
export function capturingOnly(
  regex: RegExp,
  wanted: ReadonlySet<string>,
): { regex: RegExp; numbers: Map<string, number> } {
  const groups: AST.CapturingGroup[] = [];
  let hasBackreference = false;
  visitRegExpAST(syntaxOf(regex), {
    onCapturingGroupEnter: (group) => void groups.push(group),
    onBackreferenceEnter: () => void (hasBackreference = true),
  });
  const kept = groups.filter(({ name }) => hasBackreference || (name !== null && wanted.has(name)));
  const numbers = new Map(
    kept.flatMap(({ name }, index) => (name === null ? [] : [[name, index + 1] as const])),
  );
  if (hasBackreference) return { regex, numbers };
  let { source } = regex;
  for (const group of groups.toReversed()) {
    const body = group.alternatives[0]?.start ?? group.start;
    source = source.slice(0, group.start) + (kept.includes(group) ? '(' : '(?:') + source.slice(body);
  }
  return { regex: new RegExp(source, regex.flags), numbers };
}
