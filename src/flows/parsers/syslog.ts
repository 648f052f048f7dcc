import { give, newFields, type FlowRecord } from '../../layout/flow-record.ts';
import type { Fields } from '../../platform/record.ts';
import { compileDateParser } from '../date-parser.ts';
import { readInstant } from '../../platform/instant.ts';
import type { StageContext } from '../stage.ts';
import { setTime } from '../writers.ts';
import { SYSLOG_NAMES } from './fixed-names.ts';
import { addMember, fixedWriters, type Parser } from './parser.ts';

const FACILITIES = (
  'kern user mail daemon auth syslog lpr news uucp cron authpriv ftp ntp audit alert clock ' +
  'local0 local1 local2 local3 local4 local5 local6 local7'
).split(' ');
const SEVERITIES = ['emerg', 'alert', 'crit', 'err', 'warning', 'notice', 'info', 'debug'];
const LEVELS = ['FATAL', 'FATAL', 'FATAL', 'ERROR', 'WARN', 'INFO', 'INFO', 'DEBUG'];

// Both headers capture the priority, time, host, app and pid, in that order.
const RFC_5424 = /^<(\d{1,3})>1 (\S+) (\S+) (\S+) (\S+) (\S+) /;
/** As daemons write it to files, the priority is often missing and the time may be ISO 8601. The host may be missing too. */
const RFC_3164 =
  /^(?:<(\d{1,3})>)?([A-Za-z]{3} {1,2}\d\d? \d\d:\d\d:\d\d|\d{4}-\d\d-\d\dT\S+)(?: (\S*[^\s:])(?= |$))?(?: ([^\s:[]+)(?:\[([^\s\]]+)\])?:(?= |$))? ?/;

const ELEMENT_START = /\[([^\s="\]]+)/y;
const PARAMETER = / ([^\s="\]]+)="([^"\\]*(?:\\[^][^"\\]*)*)"/y;

export function syslogParser(context: StageContext): Parser {
  const write = fixedWriters(SYSLOG_NAMES, context);
  const parseShortTime = compileDateParser('MMM d HH:mm:ss', context.zone);

  const writeHeader = (record: FlowRecord, header: RegExpExecArray): boolean => {
    const [, priority, time = '-', host = '-', app = '-', pid = '-', msgid = '-'] = header;
    if (Number(priority) >= FACILITIES.length * 8) return false;
    if (time !== '-') {
      const epochMs =
        time[3] === ' ' ? parseShortTime(time, record.timestamp) : readInstant(time, context.zone);
      if (epochMs === undefined) return false;
      setTime(record, epochMs, time);
    }
    if (priority !== undefined) {
      give(record, 'level', LEVELS[Number(priority) & 7]!);
      write.facility?.(record, FACILITIES[Number(priority) >> 3]!);
      write.severity?.(record, SEVERITIES[Number(priority) & 7]!);
    }
    if (host !== '-') write.host?.(record, host);
    if (app !== '-') {
      give(record, 'logger', app);
      write.app?.(record, app);
    }
    if (pid !== '-') write.pid?.(record, pid);
    if (msgid !== '-') write.msgid?.(record, msgid);
    return true;
  };

  return (text, record) => {
    const modern = RFC_5424.exec(text);
    if (modern === null) {
      const header = RFC_3164.exec(text);
      if (header === null || !writeHeader(record, header)) return false;
      record.message = text.slice(header[0].length);
      return true;
    }
    const { data, end } = structuredData(text, modern[0].length);
    if (end < 0 || (end < text.length && text[end] !== ' ') || !writeHeader(record, modern)) return false;
    if (data) write.data?.(record, data);
    record.message = text.slice(text.startsWith('\ufeff', end + 1) ? end + 2 : end + 1);
    return true;
  };
}

/** Reads `-` or `[id name="value"]...`. `end` is -1 if it is neither. */
function structuredData(text: string, start: number): { data?: Fields; end: number } {
  if (text[start] === '-') return { end: start + 1 };
  const data = newFields();
  let at = start;
  do {
    ELEMENT_START.lastIndex = at;
    const id = ELEMENT_START.exec(text)?.[1];
    if (id === undefined) return { end: -1 };
    const element = (data[id] ??= newFields()) as Fields;
    at = PARAMETER.lastIndex = ELEMENT_START.lastIndex;
    for (let match; (match = PARAMETER.exec(text)); at = PARAMETER.lastIndex) {
      const [, name = '', escaped = ''] = match;
      const value = escaped.includes('\\') ? escaped.replaceAll(/\\(["\\\]])/g, '$1') : escaped;
      addMember(element, name, value);
    }
    if (text[at++] !== ']') return { end: -1 };
  } while (text[at] === '[');
  return { data, end: at };
}
