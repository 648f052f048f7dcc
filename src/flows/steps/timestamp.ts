import { readerOf, textOf, type Reader } from '../../layout/flow-record.ts';
import { timeZoneNamed } from '../../platform/time-zone.ts';
import { compileDateParser } from '../../layout/dates/date-parser.ts';
import { readInstant } from '../../platform/instant.ts';
import type { OptionsOf } from '../options.ts';
import type { Stage, StageContext } from '../stage.ts';
import { setTime } from '../writers.ts';

const writtenTime: Reader = (record) => record.fields['timestamp'] ?? record.writtenTime;

export function timestampStage(options: OptionsOf<'timestamp'>, context: StageContext): Stage {
  const zone = options.zone === undefined ? context.zone : timeZoneNamed(options.zone);
  const read = options.field === 'timestamp' ? writtenTime : readerOf(options.field);
  const parse =
    options.pattern === undefined ? undefined : compileDateParser(options.pattern, zone, options.locale);
  return {
    apply(record) {
      const value = read(record);
      const epochMs = parse ? parse(textOf(value), record.timestamp) : readInstant(value, zone);
      if (epochMs === undefined) record.unparsed = true;
      else setTime(record, epochMs);
      return true;
    },
    reads: [options.field, 'timestamp'],
    changes: ['timestamp'],
  };
}
