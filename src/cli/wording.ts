// Words that several commands print.
import { counted, formatSize } from '../platform/units.ts';
import type { RunRecord } from '../sync/report.ts';

/** A log, or a remote file's name, must not get to steer the terminal. Bytes that are not UTF-8 show as `\xNN` too. */
export function printable(text: string): string {
  return text.replaceAll(
    /[^\P{Cc}\t]|[\udc80-\udcff]/gu,
    (character) => `\\x${(character.charCodeAt(0) & 0xff).toString(16).padStart(2, '0')}`,
  );
}

export function describeRun({ dryRun, outcome, durationMs, bytes, counts, failureCount }: RunRecord): string {
  const parts = [
    ...Object.entries(counts).map(([kind, count]) => `${kind} ${count}`),
    ...(bytes > 0 ? [formatSize(bytes)] : []),
    ...(failureCount > 0 ? [counted(failureCount, 'failure')] : []),
  ];
  const ending = `${outcome} ${outcome === 'running' ? 'for' : 'after'} ${(durationMs / 1000).toFixed(1)} s`;
  return `${dryRun ? 'dry run, ' : ''}${ending}: ${parts.join(', ') || 'nothing to do'}`;
}
