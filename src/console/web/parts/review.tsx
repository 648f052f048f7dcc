// Every change to the file passes through this dialog.
import type { ComponentChildren, JSX } from 'preact';
import type { Edit } from '../../../config/editing/config-file.ts';
import type { Finding } from '../../../service/check.ts';
import type { AppenderPlan } from '../../../service/plan.ts';
import type { ShownProblem } from '../../api/config.ts';
import { useAnswer, useAttempt } from '../lib/answers.ts';
import { post } from '../lib/api.ts';
import { baseName } from '../lib/format.ts';
import { useWorld } from '../lib/world.ts';
import { Dialog } from './dialog.tsx';
import { ProblemList } from './file-notices.tsx';
import { Findings } from './findings.tsx';
import { Notice } from './notice.tsx';

export interface Proposal {
  readonly title: string;
  readonly edit: Edit;
  readonly note?: ComponentChildren;
  /** The component to explain, such as `forwarders.NAME`. */
  readonly explains?: string;
}

export interface Verdict {
  readonly problems: ShownProblem[];
  readonly diff: string;
}

const STYLES: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };

function Diff({ diff }: { diff: string }): JSX.Element {
  return (
    <pre class="diff" aria-label="Changes to the file" tabIndex={0}>
      {diff
        .trimEnd()
        .split('\n')
        .slice(2)
        .map((line, index) => (
          <div key={index} class={STYLES[line.charAt(0)]}>
            {line.startsWith('@') ? `From line ${/\d+/.exec(line)?.[0]}` : line}
          </div>
        ))}
    </pre>
  );
}

export function Review(props: Proposal & { onClose: () => void; onSaved?: () => void }): JSX.Element {
  const { title, edit, note, explains, onClose, onSaved = onClose } = props;
  const { config, refresh, tell } = useWorld();
  const verdict = useAnswer(() => post<Verdict>('draft/diff', edit), edit);
  const { problems = [], diff = '' } = verdict.value ?? {};
  const isSound = !verdict.isPending && !verdict.error && problems.length === 0 && diff !== '';
  const findings = useAnswer(
    isSound && explains ? () => post<Finding[]>('draft/check', { ...edit, only: [explains] }) : undefined,
    edit,
  );
  const plan = useAnswer(isSound ? () => post<AppenderPlan[]>('draft/plan', edit) : undefined, edit);
  const isPlanned = plan.value !== undefined || plan.error !== undefined;
  const saving = useAttempt<void>();
  const error = saving.error ?? verdict.error;
  const fileName = baseName(config?.file ?? '');

  const save = (): void =>
    saving.attempt(async () => {
      await post('config', edit);
      onSaved();
      await refresh();
      tell(`Saved ${fileName} and reloaded.`);
    });
  const close = (): void => {
    if (error) void refresh();
    onClose();
  };
  return (
    <Dialog
      title={title}
      onClose={close}
      footer={
        <>
          <button onClick={close}>Cancel</button>
          <button
            class="primary"
            disabled={!isSound || !isPlanned || saving.isPending || error?.status === 409}
            onClick={save}
          >
            {saving.isPending ? 'Applying…' : 'Save and apply'}
          </button>
        </>
      }
    >
      {error && (
        <Notice tone="bad">
          {error.status === 409
            ? `Conflict: ${fileName} has changed meanwhile, so nothing was saved. Close this to go on from the new file.`
            : error.message}
        </Notice>
      )}
      {problems.length > 0 && (
        <Notice tone="bad">
          This cannot be saved yet:
          <ProblemList problems={problems} />
        </Notice>
      )}
      {note}
      {plan.error && (
        <Notice tone="warn">What this will delete or send is unknown: {plan.error.message}</Notice>
      )}
      {plan.value?.map(({ name, sentences, refusal }) => (
        <Notice key={name} tone={refusal ? 'bad' : 'warn'}>
          <strong>{name}:</strong> {refusal ?? sentences.join(' ')}
        </Notice>
      ))}
      {diff !== '' && <Diff diff={diff} />}
      {verdict.value && diff === '' && <p>Nothing has changed.</p>}
      {findings.value && (
        <Findings
          findings={findings.value.filter(
            ({ kind }) => kind === 'appender' || !explains?.startsWith('forwarders.'),
          )}
        />
      )}
    </Dialog>
  );
}
