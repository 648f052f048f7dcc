import { join } from 'node:path';
import { createStream, type RotatingFileStream } from 'rotating-file-stream';

/** One of the service's own logs, in the state folder. */
export function logFile(stateDir: string, name: string): RotatingFileStream {
  const file = createStream(name, { path: join(stateDir, 'log'), size: '10M', rotate: 5, mode: 0o600 });
  // On a full disk the service must go on.
  return file.on('error', () => {});
}
