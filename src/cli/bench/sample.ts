// Input for a trial: the user's own lines where there are some, since a flow's speed depends on what it is given.
import { resolve } from 'node:path';
import type { FileSourceOptions } from '../../sources/file/options.ts';
import { logLines } from './log-lines.ts';
import { start } from './process-usage.ts';
import { runCommand } from './service.ts';
import type { Trial } from './trials.ts';

const SAMPLE_LENGTH = 4 * 1024 ** 2;

export interface Input {
  readonly isSampled: boolean;
  /** The options of a file source that can read these lines, but for its paths. */
  readonly source: object;
  readonly nextLine: () => string;
}

/** The first lines of a source. The real command reads them, with a state folder of its own. */
async function firstLines(
  { paths, exclude, encoding, format }: FileSourceOptions,
  baseDir: string,
  folder: string,
  signal: AbortSignal,
): Promise<string[]> {
  const absolute = (glob: string): string => resolve(baseDir, glob);
  const sample = {
    type: 'file',
    paths: paths.map(absolute),
    exclude: exclude.map((glob) => (glob.includes('/') ? absolute(glob) : glob)),
    encoding,
    format,
  };
  const forwarder = { sources: ['sample'], appenders: { out: { type: 'stdout' } } };
  const config = { sources: { sample }, forwarders: { sample: forwarder } };
  const { child, exited } = start(runCommand(folder, config, '--once', '--quiet'), signal);
  let text = '';
  child.stdout?.setEncoding('utf8').on('data', (chunk: string) => {
    text += chunk;
    if (text.length >= SAMPLE_LENGTH) child.kill('SIGKILL');
  });
  // It fails if it is killed or if the logs are on another machine. The report says when lines were made up.
  await exited.catch(() => {});
  return text.split('\n').slice(0, -1);
}

/** A line, with its LF, as a container runtime would have saved it. */
function wrapped(line: string, format: FileSourceOptions['format']): string {
  if (format === 'lines') return line;
  const time = new Date().toISOString();
  return format === 'cri'
    ? `${time} stdout F ${line}`
    : `${JSON.stringify({ log: line, stream: 'stdout', time })}\n`;
}

export async function inputFor(
  { source, baseDir }: Trial,
  folder: string,
  signal: AbortSignal,
): Promise<Input> {
  const madeUp = logLines('text', 1);
  if (!source) return { isSampled: false, source: {}, nextLine: madeUp };
  const lines = await firstLines(source, baseDir, folder, signal);
  const isSampled = lines.length > 0;
  let index = 0;
  const nextLine = isSampled ? () => `${lines[index++ % lines.length]}\n` : madeUp;
  // Made-up lines may never match the start of a record.
  const multiline = isSampled && source.multiline ? { start: source.multiline.start } : undefined;
  return {
    isSampled,
    source: { format: source.format, multiline },
    nextLine: () => wrapped(nextLine(), source.format),
  };
}
