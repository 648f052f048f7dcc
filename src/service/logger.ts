import pino from 'pino';
import { logFile } from './log-file.ts';

export interface Logger extends Pick<pino.Logger, 'debug' | 'info' | 'warn' | 'error'> {
  close(): Promise<void>;
}

/** Logs to standard error from `level` up, readable on a terminal and JSON elsewhere; and to the state folder. */
export async function createLogger(
  stateDir: string,
  level: 'info' | 'warn' | 'error' | 'silent',
): Promise<Logger> {
  const file = logFile(stateDir, 'skidway.log');
  const terminal = process.stderr.isTTY
    ? (await import('pino-pretty')).build({
        destination: 2,
        sync: true,
        ignore: 'pid,component,event,count',
        translateTime: 'SYS:HH:MM:ss',
        messageFormat: '{if component}[{component}] {end}{msg}',
      })
    : process.stderr;
  const logger = pino(
    {
      base: { pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    pino.multistream([{ stream: terminal, level }, { stream: file }]),
  );
  const close = (): Promise<void> => new Promise((resolve) => file.end(resolve));
  return Object.assign(logger, { close });
}
