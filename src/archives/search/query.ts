import { describeError, UsageError } from '../../platform/errors.ts';
import { requiredTexts } from '../../regex/syntax.ts';
import { userRegex } from '../../regex/user-regex.ts';

/** What to look for, as plain data. A line is selected if any pattern matches it. */
export interface Query {
  readonly patterns: readonly string[];
  readonly isRegex?: boolean | undefined;
  readonly ignoresCase?: boolean | undefined;
  readonly isWord?: boolean | undefined;
  readonly isInverted?: boolean | undefined;
  readonly sinceMs?: number | undefined;
  readonly untilMs?: number | undefined;
}

const WORD = String.raw`[\p{L}\p{N}_]`;
/** A regex without the `u` flag cannot name Unicode's letters, so there the alphabets up to U+1FFF and CJK stand in. */
const WORD_WITHOUT_UNICODE = String.raw`[\w\u00aa\u00b5\u00ba\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u1fff\u3040-\ud7ff]`;

/** One regex for each pattern, without `-w`. It throws a `UsageError` for a pattern that is no regex. */
export function bareRegexesOf({ patterns, isRegex, ignoresCase }: Query): RegExp[] {
  const flags = ignoresCase ? 'i' : '';
  try {
    return patterns.map((pattern) =>
      isRegex ? userRegex(pattern, flags) : new RegExp(RegExp.escape(pattern), `${flags}u`),
    );
  } catch (error) {
    throw new UsageError(describeError(error));
  }
}

/** The regexes that decide whether one line matches. */
export function regexesOf(query: Query): RegExp[] {
  return bareRegexesOf(query).map((regex) => {
    const word = regex.unicode ? WORD : WORD_WITHOUT_UNICODE;
    return query.isWord ? new RegExp(`(?<!${word})(?:${regex.source})(?!${word})`, regex.flags) : regex;
  });
}

/** Texts of which every matching line holds one, in some letter case. Undefined if there are no such. */
export function requiredTextsOf(query: Query): string[] | undefined {
  let texts: (string | undefined)[] = [...query.patterns];
  if (query.isRegex) {
    texts = bareRegexesOf(query).flatMap(
      (regex) => requiredTexts(new RegExp(regex.source, regex.flags.replace('i', ''))) ?? [undefined],
    );
  }
  const isUsable = (text: string | undefined): text is string =>
    Boolean(text) && text!.isWellFormed() && !text!.includes('\ufffd');
  return texts.every(isUsable) ? texts : undefined;
}
