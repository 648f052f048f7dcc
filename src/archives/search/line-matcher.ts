// Finds the lines of a block that match, looking at as few of them as the pattern allows.
import { visitRegExpAST } from '@eslint-community/regexpp';
import { lineEnds } from '../../framing/kernel/index.ts';
import { syntaxOf } from '../../regex/syntax.ts';
import { bareRegexesOf, type Query, regexesOf, requiredTextsOf } from './query.ts';

/** Gives the offsets at which the selected lines start, in order. The text ends in a line feed. */
export type LineMatcher = (text: Buffer) => number[];

export const lineStartAt = (text: Buffer, at: number): number =>
  at === 0 ? 0 : text.lastIndexOf(10, at - 1) + 1;

/** Whether a search of a whole block finds each line that a search of that line would, and as quickly. */
function staysWithinLines(regex: RegExp): boolean {
  let stays = true;
  const refuseLineFeed = ({ raw, parent }: { raw: string; parent: { type: string } }): void => {
    if (
      !parent.type.startsWith('CharacterClass') &&
      (raw === '\\' || new RegExp(raw, regex.flags).test('\n'))
    )
      stays = false;
  };
  visitRegExpAST(syntaxOf(regex), {
    onCharacterEnter: refuseLineFeed,
    onCharacterSetEnter: refuseLineFeed,
    onCharacterClassEnter: refuseLineFeed,
    onModifiersEnter: () => void (stays = false),
    onAssertionEnter: (assertion) => void (stays &&= !('alternatives' in assertion)),
  });
  return stays;
}

/** Whether a regex finds the same in UTF-8 bytes as in their text, because it can match nothing but ASCII. */
function matchesOnlyAscii(regex: RegExp): boolean {
  let isOnlyAscii = !regex.ignoreCase;
  visitRegExpAST(syntaxOf(regex), {
    onCharacterEnter: ({ value }) => void (isOnlyAscii &&= value < 128),
    onCharacterSetEnter: ({ raw }) => void (isOnlyAscii &&= /^\\[dw]$/.test(raw)),
    onCharacterClassEnter: ({ negate }) => void (isOnlyAscii &&= !negate),
  });
  return isOnlyAscii;
}

function linesHolding(needles: readonly Buffer[], text: Buffer): number[] {
  const starts: number[] = [];
  for (const needle of needles) {
    for (
      let at = text.indexOf(needle);
      at >= 0 && at < text.length;
      at = text.indexOf(needle, text.indexOf(10, at) + 1)
    )
      starts.push(lineStartAt(text, at));
  }
  return needles.length > 1 ? [...new Set(starts)].sort((a, b) => a - b) : starts;
}

/** The lines in which `finder` matches the bytes themselves. */
function linesFoundInBytes(finder: RegExp, bytes: Buffer): number[] {
  const text = bytes.toString('latin1');
  const starts: number[] = [];
  finder.lastIndex = 0;
  for (
    let found;
    (found = finder.exec(text)) && found.index < text.length;
    finder.lastIndex = text.indexOf('\n', found.index) + 1
  )
    starts.push(lineStartAt(bytes, found.index));
  return starts;
}

/** `finder` passes over the lines that cannot match. Without it, each is tested. */
function linesMatching(
  matches: (line: string) => boolean,
  finder: RegExp | undefined,
  bytes: Buffer,
): number[] {
  const [text, ends] = [bytes.toString(), lineEnds(bytes)];
  const starts: number[] = [];
  for (let line = 0, start = 0, found = -1; start < text.length; line++) {
    const end = text.indexOf('\n', start);
    if (finder && found < start) {
      finder.lastIndex = start;
      found = finder.exec(text)?.index ?? Infinity;
      if (found === Infinity) break;
    }
    if (found <= end && matches(text.slice(start, end))) starts.push(ends[line - 1] ?? 0);
    start = end + 1;
  }
  return starts;
}

export function compileLineMatcher(query: Query): LineMatcher {
  const [bare, regexes] = [bareRegexesOf(query), regexesOf(query)];
  const matches = (line: string): boolean => regexes.some((regex) => regex.test(line));
  const ignoresCase = bare.some(({ ignoreCase, source }) => ignoreCase || /\(\?[ms]*i/.test(source));
  const needles = ignoresCase ? undefined : requiredTextsOf(query)?.map((text) => Buffer.from(text));
  const isExact =
    !query.isRegex && !query.isWord && !query.patterns.some((pattern) => pattern.includes('\n'));
  const [only] = bare.length === 1 ? bare : [];
  const finder =
    only && staysWithinLines(only)
      ? new RegExp(only.source, [...new Set(`${only.flags}gm`)].join(''))
      : undefined;

  const findsInBytes = finder !== undefined && matchesOnlyAscii(finder);

  const select: LineMatcher = (text) => {
    const confirmed = (starts: number[]): number[] =>
      starts.filter((start) => matches(text.toString('utf8', start, text.indexOf(10, start))));
    if (needles && isExact) return linesHolding(needles, text);
    if (needles?.every(({ length }) => length >= 3)) return confirmed(linesHolding(needles, text));
    return findsInBytes ? confirmed(linesFoundInBytes(finder, text)) : linesMatching(matches, finder, text);
  };
  if (!query.isInverted) return select;
  return (text) => {
    const matching = new Set(select(text));
    return [0, ...lineEnds(text)].filter((start) => start < text.length && !matching.has(start));
  };
}
