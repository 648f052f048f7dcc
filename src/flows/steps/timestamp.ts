import { readerOf, textOf, type Reader } from '../../layout/entry.ts';
import { timeZoneNamed } from '../../platform/time-zone.ts';
import { compileDateParser } from '../date-parser.ts';
import { readInstant } from '../../platform/instant.ts';
import type { OptionsOf } from '../options.ts';
import type { Stage, StageContext } from '../stage.ts';
import { setTime } from '../writers.ts';

const writtenTime: Reader = (entry) => entry.fields['timestamp'] ?? entry.writtenTime;

export function timestampStage(options: OptionsOf<'timestamp'>, context: StageContext): Stage {
  const zone = options.zone === undefined ? context.zone : timeZoneNamed(options.zone);
  const read = options.field === 'timestamp' ? writtenTime : readerOf(options.field);
  const parse = options.pattern === undefined ? undefined : compileDateParser(options.pattern, zone);
  return {
    apply(entry) {
      const value = read(entry);
      const epochMs = parse ? parse(textOf(value), entry.timestamp) : readInstant(value, zone);
      if (epochMs === undefined) entry.unparsed = true;
      else setTime(entry, epochMs);
      return true;
    },
    reads: [options.field, 'timestamp'],
    changes: ['timestamp'],
  };
}
