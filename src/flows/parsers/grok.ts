import type { FieldValue } from '../../platform/record.ts';
import type { StageContext } from '../stage.ts';
import { expandGrok } from './grok-patterns.ts';
import { integerFrom } from '../../platform/json-value.ts';
import type { Parser } from './parser.ts';
import { captureParser } from './regex.ts';

/** Text that is no such number stays text. */
const CONVERSIONS = {
  int(text: string): FieldValue {
    const digits = /^([+-]?\d+)(?:\.\d*)?$/.exec(text)?.[1];
    return digits === undefined ? text : integerFrom(digits);
  },
  float: (text: string): FieldValue =>
    text.trim() !== '' && Number.isFinite(Number(text)) ? Number(text) : text,
};

export function grokParser(
  pattern: string,
  definitions: Record<string, string>,
  context: StageContext,
): Parser {
  const { regex, captures } = expandGrok(pattern, definitions);
  const typed = captures.map((capture) => ({
    ...capture,
    convert: capture.type && CONVERSIONS[capture.type],
  }));
  return captureParser(regex, typed, context);
}
