import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { TaskStatus } from '../../../../service/status.ts';
import type { Force, RunReport } from '../../../../sync/report.ts';
import { useAnswer, useAttempt } from '../../lib/answers.ts';
import { post } from '../../lib/api.ts';
import { useWorld } from '../../lib/world.ts';
import { Dialog } from '../../parts/dialog.tsx';
import { Icon } from '../../parts/icon.tsx';
import { Notice } from '../../parts/notice.tsx';
import { FORCES, Report, workOf } from './runs.tsx';

interface Outcome {
  readonly isDone: boolean;
  readonly report: RunReport | null;
}

const PATIENT = { waitSeconds: 3600 };

const FORCE_NOTES: Record<string, Record<Force, string>> = {
  mirror: {
    all: 'The next run fetches again the files that were deleted from the repository and still exist at their source.',
    'checksum-mismatch':
      'The next run fetches again only the files whose checksum differs from that of their source.',
  },
  collection: {
    all: 'The next run publishes every file again, and removes what the source lacks, however much that is.',
    'checksum-mismatch': 'The next run publishes again the documents that differ from their source.',
  },
};

/** A verification or a dry run, from its start to its report. */
function Asked({ path, body }: { path: string; body: object }): JSX.Element {
  const { value, error } = useAnswer(() => post<Outcome>(path, { ...body, ...PATIENT }), path);
  if (error) return <Notice tone="bad">{error.message}</Notice>;
  return value?.report ? <Report report={value.report} /> : <progress aria-label="Working" />;
}

function ForceDialog({
  task,
  force,
  onClose,
}: {
  task: TaskStatus;
  force: Force;
  onClose: () => void;
}): JSX.Element {
  const { refresh, tell } = useWorld();
  const [isTrying, setTrying] = useState(false);
  const { error, isPending, attempt } = useAttempt<void>();
  const path = `tasks/${task.name}/force`;
  const confirm = (): void =>
    attempt(async () => {
      await post(path, { force });
      onClose();
      await refresh();
      tell(`${task.name} will be forced on its next run.`);
    });
  const footer = (
    <>
      <button disabled={isTrying} onClick={() => setTrying(true)}>
        Dry run
      </button>
      <button class="primary" disabled={isPending} onClick={confirm}>
        Force the next run
      </button>
    </>
  );
  return (
    <Dialog title={`${FORCES[force]}: ${task.name}`} onClose={onClose} footer={footer}>
      <p>{FORCE_NOTES[task.type]?.[force]}</p>
      {error && <Notice tone="bad">{error.message}</Notice>}
      {isTrying && <Asked path={path} body={{ force, dryRun: true }} />}
    </Dialog>
  );
}

export function TaskActions({ task }: { task: TaskStatus }): JSX.Element {
  const { refresh, tell } = useWorld();
  const [open, setOpen] = useState<Force | 'verify' | 'dry'>();
  const close = (): void => setOpen(undefined);
  const { name, enabled } = task;

  // A long run shows in the progress bar. Waiting for its end would hold one of the browser's few connections.
  const execute = (): void =>
    void post<Outcome>(`tasks/${name}/run`, { waitSeconds: 1, mostActions: 0 })
      .then(
        ({ report }) => {
          if (!report) tell(`${name} is running.`);
          else if (report.outcome === 'ok') tell(`${name} succeeded: ${workOf(report)}.`);
          else tell(`${name} did not succeed.`, 'bad');
        },
        (error: Error) => tell(error.message, 'bad'),
      )
      .then(refresh);
  return (
    <div class="actions start">
      <button class="primary" disabled={!enabled} onClick={execute}>
        <Icon name="play" /> Execute
      </button>
      <button onClick={() => setOpen('dry')}>Dry run</button>
      <button onClick={() => setOpen('verify')}>Verify</button>
      {(Object.keys(FORCES) as Force[]).map((force) => (
        <button key={force} disabled={!enabled} onClick={() => setOpen(force)}>
          {FORCES[force]}
        </button>
      ))}
      {(open === 'dry' || open === 'verify') && (
        <Dialog title={`${open === 'dry' ? 'Dry run' : 'Verify'}: ${name}`} onClose={close}>
          <Asked
            path={`tasks/${name}/${open === 'dry' ? 'run' : 'verify'}`}
            body={{ dryRun: open === 'dry' }}
          />
        </Dialog>
      )}
      {open !== undefined && open !== 'dry' && open !== 'verify' && (
        <ForceDialog task={task} force={open} onClose={close} />
      )}
    </div>
  );
}
