import { compileDateParser } from '../date-parser.ts';
import type { StageContext } from '../stage.ts';
import { setTime } from '../writers.ts';
import { COMBINED_NAMES } from './fixed-names.ts';
import { integerFrom } from '../../platform/json-value.ts';
import { fixedWriters, type Parser } from './parser.ts';

const QUOTED = String.raw`"([^"\\]*(?:\\[^][^"\\]*)*)"`;
const LINE = new RegExp(
  String.raw`^(\S+) (\S+) ([^[]{1,256}) \[([^\]]{20,40})\] ${QUOTED} (\d{3}) (\d+|-)(?: ${QUOTED} ${QUOTED})?(?!\S)`,
);
const REQUEST = /^([A-Z]+) (\S+)(?: (\S+))?$/;

/** The common and combined access logs of Apache and nginx. A `-` sets nothing, and what follows the agent is ignored. */
export function combinedParser(context: StageContext): Parser {
  const write = fixedWriters(COMBINED_NAMES, context);
  const parseTime = compileDateParser('dd/MMM/yyyy:HH:mm:ss Z', context.zone);
  return (text, record) => {
    const match = LINE.exec(text);
    if (match === null) return false;
    const [
      ,
      client = '',
      ident = '-',
      user = '-',
      time = '',
      request = '-',
      status,
      bytes = '-',
      referer = '-',
      agent = '-',
    ] = match;
    const epochMs = parseTime(time, record.timestamp);
    if (epochMs === undefined) return false;
    setTime(record, epochMs, time);
    write.client?.(record, client);
    if (ident !== '-') write.ident?.(record, ident);
    if (user !== '-') write.user?.(record, user);
    if (request !== '-') write.request?.(record, request);
    const parts = (write.method ?? write.path ?? write.protocol) && REQUEST.exec(request);
    if (parts) {
      write.method?.(record, parts[1]!);
      write.path?.(record, parts[2]!);
      if (parts[3] !== undefined) write.protocol?.(record, parts[3]);
    }
    write.status?.(record, Number(status));
    write.bytes?.(record, bytes === '-' ? 0 : integerFrom(bytes));
    if (referer !== '-') write.referer?.(record, referer);
    if (agent !== '-') write.agent?.(record, agent);
    return true;
  };
}
