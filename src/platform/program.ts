import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve as resolvePath } from 'node:path';
import { codeOf } from './errors.ts';
import { formatDuration } from './units.ts';

export interface Launch {
  readonly cwd: string;
  /** Added to our own environment. */
  readonly env?: Readonly<Record<string, string>>;
  readonly input?: Uint8Array | string;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
  /** Called before the program is given its input. It must not throw. */
  readonly onStart?: (pid: number) => void;
}

export interface Exit {
  /** Undefined if it did not exit by itself. */
  readonly code: number | undefined;
  /** How it ended, followed by the last of what it wrote to standard error. */
  readonly description: string;
}

const KEPT_STDERR_BYTES = 2000;
/** A child that the program left behind can hold standard error open for ever. */
const LAST_WORDS_MS = 100;

/**
 * Runs a program with no shell. A timeout or the signal kills it and its children. It fails only if the program
 * cannot be started. Arguments can hold secrets, so no message quotes them.
 */
export function runProgram([program = '', ...args]: readonly string[], launch: Launch): Promise<Exit> {
  const { cwd, env, input, timeoutMs, signal } = launch;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const child = spawn(program, args, {
      cwd,
      env: { ...process.env, ...env },
      stdio: ['pipe', 'ignore', 'pipe'],
      detached: true,
    });
    let stderr = Buffer.alloc(0);
    let killedBecause: string | undefined;
    const kill = (reason: string): void => {
      killedBecause = reason;
      try {
        process.kill(-child.pid!, 'SIGKILL');
      } catch {
        // It has ended meanwhile.
      }
    };
    const onAbort = (): void => kill('was stopped');
    let timer = setTimeout(kill, timeoutMs, `took longer than ${formatDuration(timeoutMs)}`);
    const disarm = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
    };
    signal?.addEventListener('abort', onAbort);

    child.on('error', (cause) => {
      disarm();
      // The system says ENOENT of a script that is there, if its interpreter is not.
      const isThere = codeOf(cause) === 'ENOENT' && existsSync(resolvePath(cwd, program));
      const why =
        isThere && program.includes('/') ? ', whose #! line ends in CRLF or names a missing program' : '';
      reject(new Error(`Cannot run ${program}${why}`, { cause }));
    });
    child.on('exit', () => {
      disarm();
      timer = setTimeout(() => child.stderr.destroy(), LAST_WORDS_MS);
    });
    child.on('close', (code, killer) => {
      disarm();
      const ending = code === null ? (killedBecause ?? `was ended by ${killer}`) : `exited with ${code}`;
      const words = stderr.toString().trim();
      resolve({ code: code ?? undefined, description: `${program} ${ending}${words && `: ${words}`}` });
    });
    child.stderr.on('data', (chunk: Buffer) => {
      stderr = Buffer.concat([stderr, chunk]).subarray(-KEPT_STDERR_BYTES);
    });
    if (child.pid !== undefined) launch.onStart?.(child.pid);
    // A program need not read its input.
    child.stdin.on('error', () => {}).end(input);
  });
}
