// Container runtimes wrap each line, and split one above 16 KB into fragments. Text is held as latin1, one character
// per byte, so that what is not valid UTF-8 passes unchanged.
import type { Entries } from './entries.ts';

export type ContainerFormat = 'cri' | 'docker';

interface Fragment {
  readonly text: string;
  readonly time: string;
  readonly stream: string;
  readonly isLast: boolean;
}

const CRI_HEAD = /^(\d{4}-\S{15,32}) (stdout|stderr) ([PF])(?::\S*)?(?: |$)/;
const NON_ASCII = /[^\0-\x7F]/;

const UTC_TIME = /^.{19}\.\d{3}\d*Z$/;
const STREAM_FIELDS = { stdout: { stream: 'stdout' }, stderr: { stream: 'stderr' } };

let lastSecond = { text: '', ms: Number.NaN };

/** Lines mostly share their second with the one before, and reading a date costs more than all the rest of a line. */
function timestampOf(time: string): number | undefined {
  let ms: number;
  if (UTC_TIME.test(time)) {
    const text = time.slice(0, 19);
    if (text !== lastSecond.text) lastSecond = { text, ms: Date.parse(`${text}.000Z`) };
    ms = lastSecond.ms + Number(time.slice(20, 23));
  } else ms = Date.parse(time);
  return Number.isNaN(ms) ? undefined : ms;
}

function fieldsOf(stream: string): { stream: string } {
  return stream === 'stdout' ? STREAM_FIELDS.stdout : stream === 'stderr' ? STREAM_FIELDS.stderr : { stream };
}

function criFragment(line: string): Fragment | undefined {
  const head = CRI_HEAD.exec(line);
  return head
    ? { text: line.slice(head[0].length), time: head[1]!, stream: head[2]!, isLast: head[3] === 'F' }
    : undefined;
}

function dockerFragment(line: string): Fragment | undefined {
  let wrapper: { log?: unknown; stream?: unknown; time?: unknown } | null;
  try {
    wrapper = JSON.parse(
      NON_ASCII.test(line) ? Buffer.from(line, 'latin1').toString() : line,
    ) as typeof wrapper;
  } catch {
    return undefined;
  }
  const { log, stream, time } = wrapper ?? {};
  if (typeof log !== 'string' || typeof stream !== 'string' || typeof time !== 'string') return undefined;
  const isLast = log.endsWith('\n');
  const text = isLast ? log.slice(0, log.endsWith('\r\n') ? -2 : -1) : log;
  return { text: NON_ASCII.test(text) ? Buffer.from(text).toString('latin1') : text, time, stream, isLast };
}

/**
 * Unwraps lines and joins fragments, each stream apart. A line that is not in the format goes on as it is.
 * `flush` also gives up waiting for the rest of a split line.
 */
export function unwrap(lines: Buffer, format: ContainerFormat, maxBytes: number, flush: boolean): Entries {
  const fragmentOf = format === 'cri' ? criFragment : dockerFragment;
  const entries = {
    ends: [] as number[],
    linesUsed: [] as number[],
    details: [] as NonNullable<Entries['details']>,
    splits: 0,
  };
  const unfinished = new Map<string, Fragment>();
  let output = '';
  let used = 0;
  const emit = (text: string, from?: Fragment): void => {
    output += `${text}\n`;
    entries.ends.push(output.length);
    entries.linesUsed.push(-1);
    entries.details.push(from ? { timestamp: timestampOf(from.time), fields: fieldsOf(from.stream) } : {});
  };
  const markClean = (): void => {
    if (unfinished.size === 0 && used > 0) entries.linesUsed[entries.ends.length - 1] = used;
  };

  for (const line of lines.toString('latin1').split('\n').slice(0, -1)) {
    used += 1;
    const fragment = fragmentOf(line);
    if (fragment?.isLast && unfinished.size === 0) emit(fragment.text, fragment);
    else if (fragment) {
      let first = unfinished.get(fragment.stream);
      if (first && first.text.length + fragment.text.length > maxBytes) {
        emit(first.text, first);
        entries.splits += 1;
        first = undefined;
      }
      const whole = first ? { ...first, text: first.text + fragment.text } : fragment;
      unfinished.delete(fragment.stream);
      if (fragment.isLast) emit(whole.text, whole);
      else unfinished.set(fragment.stream, whole);
    } else {
      emit(line);
    }
    markClean();
  }
  if (flush) {
    for (const fragment of unfinished.values()) emit(fragment.text, fragment);
    unfinished.clear();
    markClean();
  }
  return { ...entries, bytes: Buffer.from(output, 'latin1') };
}
