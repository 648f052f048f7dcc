import type { Origin } from '../platform/record.ts';
import type { Printer } from './converters.ts';
import { isoTime, jsonOf, textOf } from './flow-record.ts';

/** One JSON object a line, holding the whole record. */
export function jsonLayout(): Printer {
  let last: { origin?: Origin; ending: string } = { ending: '' };
  return {
    reads: 'all',
    print({ timestamp, level, logger, thread, message, fields, origin, objectText }) {
      // It would repeat every field, even those that a step has removed.
      if (message === objectText) message = textOf(fields['message']);
      if (origin !== last.origin) {
        const { source, host, path, file } = origin;
        last = { origin, ending: `,"origin":${JSON.stringify({ source, host, path, file })}}\n` };
      }
      const slots = `"level":${jsonOf(level)},"logger":${jsonOf(logger)},"thread":${jsonOf(thread)}`;
      return `{"timestamp":"${isoTime(timestamp)}",${slots},"message":${jsonOf(message)},"fields":${jsonOf(fields)}${last.ending}`;
    },
  };
}
