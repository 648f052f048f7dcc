// The parser of every format that one regex describes: `regex`, `grok`, `syslog` and `combined`.
import { integerFrom } from '../../platform/json-value.ts';
import type { FieldValue } from '../../platform/record.ts';
import { capturingOnly, withoutTail } from '../../regex/syntax.ts';
import { groupsOf, userRegex } from '../../regex/user-regex.ts';
import type { DateParser } from '../../layout/dates/date-parser.ts';
import type { StageContext } from '../stage.ts';
import { keysFor, timeWriter, writerOf, writingAll, type Writer } from '../writers.ts';
import type { Parser } from './parser.ts';

export interface Capture {
  /** The group's name in the regex. Groups in different alternatives may share it. */
  readonly group: string;
  /** The name that its value is stored under. */
  readonly name: string;
  /** Whether its value is a whole number. Text that is no such number stays text. */
  readonly isInteger?: boolean;
  readonly convert?: (text: string) => FieldValue;
  /** For `timestamp`: reads a time that is neither ISO 8601 nor an epoch number. */
  readonly readTime?: DateParser;
}

export interface RegexFormat {
  readonly regex: RegExp;
  readonly captures: readonly Capture[];
}

export function capturesNamed(...names: string[]): Capture[] {
  return names.map((name) => ({ group: name, name }));
}

/** `.` matches line ends too, so that `(?<message>.*)` takes a whole stack trace. */
export function regexFormat(pattern: string): RegexFormat {
  const regex = userRegex(pattern, 's');
  return { regex, captures: capturesNamed(...groupsOf(regex).names) };
}

export function regexParser({ regex: whole, captures }: RegexFormat, context: StageContext): Parser {
  const keys = keysFor(context.wanted);
  const wanted = captures.filter(({ name }) => keys === 'all' || keys.has(name));
  const writerOfGroup = (group: string | undefined): Writer | undefined => {
    const writers = wanted
      .filter((capture) => capture.group === group)
      .map((each) => captureWriter(each, context));
    return writers.length > 1
      ? (record, text) => writers.forEach((write) => write(record, text))
      : writers[0];
  };
  const { head, tailGroup } = withoutTail(whole);
  const { regex, groups } = capturingOnly(head, new Set(wanted.map(({ group }) => group)));
  const writeGroups = writingAll([undefined, ...groups.map(writerOfGroup)]);
  const writeTail = writerOfGroup(tailGroup);
  return (text, record) => {
    const match = regex.exec(text);
    if (match === null) return false;
    writeGroups(record, match);
    writeTail?.(record, text.slice(match.index + match[0].length));
    return true;
  };
}

function captureWriter({ name, isInteger, convert, readTime }: Capture, { zone }: StageContext): Writer {
  const store = readTime
    ? timeWriter((text, nowMs) => readTime(text as string, nowMs))
    : writerOf(name, zone);
  const valueOf = isInteger ? integerOrText : convert;
  return valueOf ? (record, text) => store(record, valueOf(text as string)) : store;
}

function integerOrText(text: string): FieldValue {
  const digits = /^([+-]?\d+)(?:\.\d*)?$/.exec(text)?.[1];
  return digits === undefined ? text : integerFrom(digits);
}
