import { groupsOf, userRegex } from '../../layout/user-regex.ts';
import type { FieldValue } from '../../platform/record.ts';
import { capturingOnly, isLinear, withoutTail } from '../regex-syntax.ts';
import type { Cutter } from '../spans/cutter.ts';
import { regexCutter } from '../spans/regex-cutter.ts';
import type { StageContext } from '../stage.ts';
import { wantedWriterOf, writingAll, type Writer } from '../writers.ts';
import type { Parser } from './parser.ts';

export interface Capture {
  /** The group's name in the regex. */
  readonly group: string;
  /** The name that its text is stored under. */
  readonly name: string;
  readonly convert?: (text: string) => FieldValue;
}

/** `.` matches line ends too, so that `(?<message>.*)` takes a whole stack trace. */
export function regexParser(pattern: string, context: StageContext): Parser {
  const regex = userRegex(pattern, 's');
  return captureParser(
    regex,
    groupsOf(regex).names.map((name) => ({ group: name, name })),
    context,
  );
}

export function isLinearPattern(pattern: string): boolean {
  return isLinear(userRegex(pattern, 's'));
}

export function cutterOf(pattern: string): Cutter | undefined {
  return regexCutter(userRegex(pattern, 's'));
}

export function captureParser(whole: RegExp, captures: readonly Capture[], context: StageContext): Parser {
  const wanted = captures.flatMap(({ group, name, convert }) => {
    const store = wantedWriterOf(name, context);
    if (store === undefined) return [];
    const write: Writer = convert ? (record, text) => store(record, convert(text as string)) : store;
    return [{ group, write }];
  });
  const { head, tailGroup } = withoutTail(whole);
  const writeTail = wanted.find(({ group }) => group === tailGroup)?.write;
  const { regex, numbers } = capturingOnly(head, new Set(wanted.map(({ group }) => group)));
  const writers = Array.from<Writer | undefined>({ length: groupsOf(regex).count + 1 });
  for (const [name, number] of numbers) writers[number] = wanted.find(({ group }) => group === name)?.write;
  const writeGroups = writingAll(writers);
  return (text, record) => {
    const match = regex.exec(text);
    if (match === null) return false;
    writeGroups(record, match);
    writeTail?.(record, text.slice(match.index + match[0].length));
    return true;
  };
}
