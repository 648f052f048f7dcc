// Input for a trial: the user's own lines where there are some, since a flow's speed depends on what it is given.
import type { Config } from '../../config/schema.ts';
import { sampleSource } from '../../service/sample.ts';
import type { FileSourceOptions } from '../../sources/file/options.ts';
import { logLines } from './log-lines.ts';

const SAMPLE_RECORDS = 20_000;

export interface Input {
  readonly isSampled: boolean;
  /** The options of a file source that can read these lines, but for its paths. */
  readonly source: object;
  readonly nextLine: () => string;
}

export function madeUpInput(): Input {
  return { isSampled: false, source: {}, nextLine: logLines('text', 1) };
}

/** A line, with its LF, as a container runtime would have saved it. */
function wrapped(line: string, format: FileSourceOptions['format']): string {
  if (format === 'lines') return line;
  const time = new Date().toISOString();
  return format === 'cri'
    ? `${time} stdout F ${line}`
    : `${JSON.stringify({ log: line, stream: 'stdout', time })}\n`;
}

/** The first records of one of the named sources, over and over. */
export async function sampledInput(config: Config, names: readonly string[]): Promise<Input> {
  const files = names.flatMap((name) => {
    const options = config.sources[name];
    return options?.type === 'file' || options?.type === 'sync' ? [{ name, ...options }] : [];
  });
  // A flow may rely on the fields that only container logs have.
  const source = files.find(({ format }) => format !== 'lines') ?? files[0];
  if (!source) return madeUpInput();

  const batches = await sampleSource(config, source.name, { count: SAMPLE_RECORDS });
  const lines = batches.flatMap(({ bytes }) => bytes.toString().split('\n').slice(0, -1));
  const isSampled = lines.length > 0;
  let index = 0;
  const nextLine = isSampled ? () => `${lines[index++ % lines.length]}\n` : madeUpInput().nextLine;
  // Made-up lines may never match the start of a record.
  const multiline = isSampled && source.multiline ? { start: source.multiline.start } : undefined;
  const { format } = source;
  return { isSampled, source: { format, multiline }, nextLine: () => wrapped(nextLine(), format) };
}
