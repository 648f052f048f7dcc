// A task's runs: the one under way, those that are over, and the report of one that was asked for.
import type { JSX } from 'preact';
import type { RunRecord, RunReport } from '../../../../sync/report.ts';
import { formatCount, formatDuration, formatSize, formatTime, plural } from '../../lib/format.ts';
import { Badge, Notice } from '../../parts/notice.tsx';
import { Table } from '../../parts/table.tsx';

const OUTCOMES = {
  ok: ['ok', 'Succeeded'],
  failed: ['bad', 'Failed'],
  stopped: ['off', 'Stopped'],
  running: ['info', 'Running'],
} as const;

export const FORCES = {
  all: 'Force Log Sync (All)',
  'checksum-mismatch': 'Force Log Sync (Checksum mismatch)',
};

export function Outcome({ run }: { run: RunRecord }): JSX.Element {
  const [tone, words] = OUTCOMES[run.outcome];
  const isEmpty = run.bytes === 0 && Object.keys(run.counts).length === 0;
  if (run.outcome === 'ok' && isEmpty && run.kind === 'verify')
    return <Badge tone="off">Nothing checked</Badge>;
  return <Badge tone={tone}>{words}</Badge>;
}

export function workOf({ kind: runKind, forced, counts, bytes, outcome }: RunRecord): string {
  const parts = [
    ...Object.entries(counts).map(([kind, count]) => `${kind} ${formatCount(count)}`),
    ...(bytes > 0 ? [formatSize(bytes)] : []),
  ];
  if (parts.length > 0) return parts.join(', ');
  if (outcome !== 'ok') return 'nothing done';
  if (runKind === 'verify') return 'no copy to compare with its source';
  return forced.length > 0 ? 'nothing that forcing applies to' : 'nothing to do';
}

const failuresOf = ({ failures }: RunRecord): string[] =>
  failures.map(({ node, path, message }) =>
    [...[node, path].filter((part) => part && !message.includes(part)), message].join(': '),
  );

function causeOf({ kind, cause, forced }: RunRecord): string {
  if (kind === 'verify') return 'Verification';
  return forced.map((force) => FORCES[force]).join(', ') || (cause === 'request' ? 'Execute' : 'Schedule');
}

export function Progress({ run }: { run: RunRecord }): JSX.Element {
  const { kind, bytes, expectedBytes, expectedFiles, durationMs } = run;
  if (kind === 'follow') return <p class="muted">Following changes as they happen. Lately: {workOf(run)}.</p>;
  return (
    <div class="progress">
      <progress
        aria-label="Progress"
        max={expectedBytes || undefined}
        value={expectedBytes > 0 ? bytes : undefined}
      />
      <small>
        {expectedFiles > 0
          ? `${formatSize(bytes)} of ${formatSize(expectedBytes)} in ${plural(expectedFiles, 'file')}`
          : 'Looking for work'}
        , for {formatDuration(durationMs)}
      </small>
    </div>
  );
}

export function History({ runs }: { runs: readonly RunRecord[] }): JSX.Element {
  return (
    <Table
      label="History"
      rows={runs}
      columns={[
        ['Started', ({ startedAt }) => formatTime(startedAt), 'tight'],
        ['By', causeOf, 'tight'],
        ['Outcome', (run) => <Outcome run={run} />],
        ['Took', ({ durationMs }) => formatDuration(durationMs), 'number'],
        [
          'Work',
          (run) => (
            <>
              {workOf(run)}
              {run.failureCount > 0 && (
                <p class="problem">
                  {failuresOf(run)[0]}
                  {run.failureCount > 1 && ` (and ${run.failureCount - 1} more)`}
                </p>
              )}
            </>
          ),
          'wraps',
        ],
      ]}
    />
  );
}

export function Report({ report }: { report: RunReport }): JSX.Element {
  return (
    <>
      <p>
        <Outcome run={report} /> {report.dryRun ? 'Nothing was changed. A real run has this work' : 'Found'}:{' '}
        {workOf(report)}.
      </p>
      {failuresOf(report)
        .slice(0, 10)
        .map((failure) => (
          <Notice key={failure} tone="bad">
            {failure}
          </Notice>
        ))}
      {report.actions.length > 0 && (
        <Table
          label="Actions"
          rows={report.actions}
          columns={[
            ['What', ({ kind }) => kind],
            ['Path', ({ path, note }) => (note ? `${path} (${note})` : path), 'mono wraps'],
            ['Size', ({ bytes }) => (bytes === undefined ? '' : formatSize(bytes)), 'number'],
          ]}
        />
      )}
    </>
  );
}
