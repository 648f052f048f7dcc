import type { Fields } from '../../platform/record.ts';
import type { StageContext } from '../stage.ts';
import { keysFor, writerOf, writingAll } from '../writers.ts';
import { JsonScanner } from './json-scanner.ts';
import { parseJson } from '../../platform/json-value.ts';
import { keyWriter, type Parser } from './parser.ts';

const OPENS_OBJECT = /^[ \t\r\n]*\{/;

/** Reads a JSON object. When only some keys are read later, the rest are checked but never made into values. */
export function jsonParser(context: StageContext): Parser {
  const write = keyWriter(context);
  const parseWhole: Parser = (text, record) => {
    const members = OPENS_OBJECT.test(text) ? (parseJson(text) as Fields | undefined) : undefined;
    if (members === undefined) return false;
    for (const key in members) write(record, key, members[key] ?? null);
    return true;
  };

  const keys = keysFor(context.wanted);
  const scanner = keys === 'all' ? undefined : JsonScanner.for([...keys]);
  if (scanner === undefined) return parseWhole;
  const writeValues = writingAll(scanner.keys.map((key) => writerOf(key, context.zone)));
  return (text, record) => {
    if (!scanner.scan(text)) return parseWhole(text, record);
    writeValues(
      record,
      scanner.keys.map((_, index) => scanner.valueAt(text, index)),
    );
    return true;
  };
}
