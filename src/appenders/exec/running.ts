import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AppenderContext } from '../../pipeline/appender.ts';
import { sleep } from '../../platform/clock.ts';
import { Journal, type Model } from '../../storage/journal.ts';
import { type Exit, type Launch, runProgram } from '../../platform/program.ts';

const POLL_MS = 50;

interface Process {
  readonly pid: number;
  /** Its boot and the tick at which it began, since process ids are used again. */
  readonly birth: string;
  readonly deadlineMs: number;
}

type ProcessEvent = Process | { readonly ended: number };

class Processes implements Model<ProcessEvent> {
  readonly byId = new Map<number, Process>();

  apply(entry: ProcessEvent): void {
    if ('ended' in entry) this.byId.delete(entry.ended);
    else this.byId.set(entry.pid, entry);
  }

  snapshot(): Process[] {
    return [...this.byId.values()];
  }
}

/** Undefined if the process has ended, or the system has no `/proc`. */
function birthOf(pid: number, bootId: string): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : `${bootId} ${fields[19]}`;
  } catch {
    return undefined;
  }
}

/**
 * The programs under way. One outlives a `kill -9` of the service, and could then land its version on top of a newer one,
 * so the next start waits for it. None outlives a power failure, so the journal is never synced.
 */
export class RunningPrograms {
  readonly #context: AppenderContext;
  readonly #processes = new Processes();
  readonly #journal: Journal<ProcessEvent>;

  constructor(context: AppenderContext) {
    this.#context = context;
    this.#journal = new Journal(
      { ...context, stateDir: join(context.stateDir, 'programs') },
      this.#processes,
    );
  }

  /** Waits for what an earlier run left, and kills it at its timeout as that run would have. */
  async awaitLeftovers(): Promise<void> {
    const { clock, disk, stopping } = this.#context;
    for (const { pid, birth, deadlineMs } of this.#processes.snapshot()) {
      for (; birthOf(pid, disk.bootId) === birth; await sleep(clock, POLL_MS)) {
        if (stopping.aborted) return;
        if (clock.now() >= deadlineMs) killGroup(pid);
      }
      this.#processes.apply({ ended: pid });
    }
    // The first entry would do this, while its program waited for input.
    this.#journal.compact();
  }

  async run(command: readonly string[], launch: Launch): Promise<Exit> {
    const { clock, disk, overdue, fail } = this.#context;
    let ended: number | undefined;
    const onStart = (pid: number): void => {
      const birth = birthOf(pid, disk.bootId);
      if (birth === undefined) return;
      try {
        this.#journal.record({ pid, birth, deadlineMs: clock.now() + launch.timeoutMs });
        ended = pid;
      } catch (error) {
        fail(error);
      }
    };
    const exit = await runProgram(command, { ...launch, onStart });
    // Once it is overdue, the journal may be a successor's.
    if (ended !== undefined && !overdue.aborted) this.#journal.record({ ended });
    return exit;
  }

  close(): void {
    this.#journal.close();
  }
}

function killGroup(pid: number): void {
  try {
    process.kill(-pid, 'SIGKILL');
  } catch {
    // It has ended meanwhile.
  }
}
