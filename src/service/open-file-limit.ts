import { readFileSync } from 'node:fs';
import { Refusal } from '../platform/errors.ts';
import { unlessMissing } from '../storage/disk.ts';
import type { PlannedAppender } from './topology.ts';

/** Node's threads, the log, the sockets, and files that are open only for a moment. */
const RESERVED_FILES = 100;

/** Past the limit, appenders would fail one by one. Node has already raised the soft limit to the hard one. */
export function requireOpenFiles(appenders: readonly PlannedAppender[]): void {
  const needed = appenders.reduce((sum, { definition }) => sum + (definition.openFiles ?? 1), RESERVED_FILES);
  const limits = unlessMissing(() => readFileSync('/proc/self/limits', 'latin1'));
  const limit = Number(/^Max open files +(\d+)/m.exec(limits ?? '')?.[1] ?? Infinity);
  if (needed <= limit) return;
  throw new Refusal(
    `${appenders.length} appenders need at least ${needed} open files, and the limit is ${limit}. ` +
      `Raise it with \`ulimit -n ${2 * needed}\`, or LimitNOFILE=${2 * needed} in a systemd unit.`,
  );
}
