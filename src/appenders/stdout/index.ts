import { write } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { AppenderDefinition, Delivery } from '../../pipeline/appender.ts';
import { AtLeastOnce, savedProgress } from '../../delivery/at-least-once.ts';
import { Mutex } from '../../platform/async.ts';
import { codeOf } from '../../platform/errors.ts';
import type { StdoutAppenderOptions } from './options.ts';

const writeSome = promisify(write);
const FULL_PIPE_WAIT_MS = 2;

/** Appenders take turns, so that a short write cannot mix their lines. */
const turns = new Mutex();

/** A worker's `process.stdout` goes through the main thread and reports no delivery, so this writes to the descriptor. */
async function writeToStdout({ rendered: { bytes } }: Delivery): Promise<void> {
  for (let done = 0; done < bytes.length;) {
    try {
      done += (await writeSome(1, bytes, done)).bytesWritten;
    } catch (cause) {
      if (codeOf(cause) !== 'EAGAIN') throw new Error('Cannot write to standard output', { cause });
      await sleep(FULL_PIPE_WAIT_MS);
    }
  }
}

export function defineStdoutAppender({ layout }: StdoutAppenderOptions): AppenderDefinition {
  return {
    encoding: { layout },
    target: 'stdout',
    check: ({ explain }) => explain('It writes to standard output.'),
    create: (context) =>
      new AtLeastOnce({ write: (delivery) => turns.run(() => writeToStdout(delivery)) }, context),
    savedProgress,
  };
}
