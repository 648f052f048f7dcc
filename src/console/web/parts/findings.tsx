import type { JSX } from 'preact';
import type { Finding } from '../../../service/check.ts';
import type { Edit } from '../../../config/editing/config-file.ts';
import { useAttempt } from '../lib/answers.ts';
import { post } from '../lib/api.ts';
import { inWords } from '../lib/format.ts';
import { Notice } from './notice.tsx';

/** What `check` says. */
export function Findings({ findings }: { findings: readonly Finding[] }): JSX.Element {
  return (
    <>
      {findings.map(({ kind, name, explanation, warnings, refusal, connection }) => (
        <div key={`${kind} ${name}`} class="finding">
          <h3>
            {inWords(kind)} {name}
          </h3>
          {explanation.length > 0 && <p>{explanation.join(' ')}</p>}
          {warnings.map((warning) => (
            <Notice key={warning} tone="warn">
              {warning}
            </Notice>
          ))}
          {refusal && <Notice tone="bad">{refusal}</Notice>}
          {connection && <Notice tone={connection.ok ? 'ok' : 'bad'}>{connection.message}</Notice>}
        </div>
      ))}
    </>
  );
}

function verdictOn(findings: readonly Finding[]): JSX.Element {
  if (findings.some(({ refusal, connection }) => refusal !== undefined || connection?.ok === false))
    return <Notice tone="bad">The test failed.</Notice>;
  if (findings.some(({ connection }) => connection)) return <Notice tone="ok">The test passed.</Notice>;
  return <Notice tone="off">There is no connection to test here.</Notice>;
}

/** Reaches out only when asked, never while an address is still being typed. A result goes when the fields change. */
export function ConnectivityTest(props: { edit: Edit; only: string }): JSX.Element {
  return <TestOf key={JSON.stringify(props.edit.changes)} {...props} />;
}

function TestOf({ edit, only }: { edit: Edit; only: string }): JSX.Element {
  const { value, error, isPending, attempt } = useAttempt<Finding[]>();
  const test = (): void => attempt(() => post('draft/check', { ...edit, connect: true, only: [only] }));
  return (
    <div class="stack" aria-live="polite">
      <div>
        <button type="button" aria-busy={isPending} onClick={test}>
          {isPending ? 'Testing…' : 'Test connectivity'}
        </button>
      </div>
      {error && <Notice tone="bad">{error.message}</Notice>}
      {value && verdictOn(value)}
      {value && <Findings findings={value} />}
    </div>
  );
}
