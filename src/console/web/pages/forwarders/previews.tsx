// What the form would do, kept up to date as it is typed.
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Deletion, Forecast } from '../../../../appenders/file/reading/forecast.ts';
import type { RecordTrace } from '../../../../flows/trace.ts';
import type { DraftPreview } from '../../../../service/draft-preview.ts';
import { nameOf, useForm } from '../../forms/draft.ts';
import { DraftTest, Unfinished } from '../../forms/editor.tsx';
import { asMap, typeOf } from '../../forms/schema.ts';
import { type Answer, TYPING, useAnswer } from '../../lib/answers.ts';
import { post } from '../../lib/api.ts';
import { commonFolder, formatTime, plural } from '../../lib/format.ts';
import { Card } from '../../parts/layout.tsx';
import { Notice } from '../../parts/notice.tsx';

const SAMPLED = 200;
const SHOWN = 4;
const MOST_DELETIONS = 8;

/** Asks about the draft whenever it is sound, and again when `round` changes. */
export function useTrial<T>(path: string, request: object, isWanted = true, round = 0): Answer<T> {
  const { edit, isSound } = useForm().draft;
  const body = { ...edit, ...request };
  return useAnswer(
    isSound && isWanted ? () => post<T>(`draft/${path}`, body) : undefined,
    [body, round],
    TYPING,
  );
}

function Trial<T>({
  answer,
  children,
}: {
  answer: Answer<T>;
  children: (value: T) => ComponentChildren;
}): JSX.Element {
  const { isSound } = useForm().draft;
  const { value, error, isPending } = answer;
  if (!isSound) return <p class="muted">This appears once the form is complete.</p>;
  if (error) return <Notice tone="warn">{error.message}</Notice>;
  return (
    <div class="stack" aria-busy={isPending}>
      {value === undefined ? <p class="muted">Working it out…</p> : children(value)}
    </div>
  );
}

function Output({ records, notes }: DraftPreview): JSX.Element {
  const written = records.filter(
    (record): record is RecordTrace & { output: string } => record.output !== null,
  );
  const unparsed = records.filter(({ steps }) => steps.some((step) => step.unparsed)).length;
  const setAside = records.find((record) => record.setAside !== null)?.setAside;
  return (
    <>
      {notes.map((note) => (
        <Notice key={note} tone="warn">
          {note}
        </Notice>
      ))}
      {written.length > 0 && (
        <pre class="log folded" aria-label="Output" tabIndex={0}>
          {written
            .slice(0, SHOWN)
            .map(({ output }) => output)
            .join('')}
        </pre>
      )}
      <p class="muted">
        {records.length === 0
          ? 'The sources have no records yet. Try some lines of your own.'
          : `Of ${plural(records.length, 'sample record')}, ${written.length} would be written.`}
      </p>
      {unparsed > 0 && <Notice tone="warn">{unparsed} could not be parsed.</Notice>}
      {setAside && <Notice tone="warn">Some would be set aside: {setAside}</Notice>}
    </>
  );
}

function Rolls({ rolls, deletesNow }: Forecast): JSX.Element {
  const folder = commonFolder(
    [...rolls, ...deletesNow, ...rolls.flatMap(({ deletes }) => deletes)].map(({ path }) => path),
  );
  const itemOf = ({ path, reason }: Deletion): JSX.Element => (
    <li key={path}>
      Deletes <code>{path.slice(folder.length)}</code>: {reason}
    </li>
  );
  const listed = (deletions: readonly Deletion[]): JSX.Element => (
    <ul>
      {deletions.slice(0, MOST_DELETIONS).map(itemOf)}
      {deletions.length > MOST_DELETIONS && (
        <li>
          <details>
            <summary>and {deletions.length - MOST_DELETIONS} more</summary>
            <ul>{deletions.slice(MOST_DELETIONS).map(itemOf)}</ul>
          </details>
        </li>
      )}
    </ul>
  );
  return (
    <>
      {deletesNow.length > 0 && (
        <Notice tone="warn">
          <strong>Saving deletes {plural(deletesNow.length, 'archive')} at once.</strong>
          {listed(deletesNow)}
        </Notice>
      )}
      {rolls.length === 0 ? (
        <p class="muted">It never rolls. Give it a rolling pattern, and a size or time trigger.</p>
      ) : (
        <>
          <ol class="rolls" aria-label="Next archives">
            {rolls.map(({ path, by, deletes }, index) => (
              <li key={index}>
                <code>{path.slice(folder.length)}</code>
                {by && <small>by {formatTime(by)}</small>}
                {deletes.length > 0 && listed(deletes)}
              </li>
            ))}
          </ol>
          <p class="muted wraps">
            In {folder}.{' '}
            {new Set(rolls.map(({ path }) => path)).size < rolls.length &&
              'Each roll renumbers the older archives. '}
            {deletesNow.length === 0 &&
              rolls.every(({ deletes }) => deletes.length === 0) &&
              'These rolls delete no archive that is there now.'}
          </p>
        </>
      )}
    </>
  );
}

/** The archives that saving the form deletes at once, of any of its appenders. */
export function Deletions(): JSX.Element | null {
  const { edit, entry } = useForm().draft;
  const appenders = Object.entries(asMap(asMap(entry.value).appenders)).filter(
    ([, each]) => typeOf(each) === 'file',
  );
  const forecast = ([name]: [string, unknown]): Promise<Forecast> =>
    post('draft/rolls', { ...edit, appender: `${nameOf(entry)}/${name}` });
  const doomed = useAnswer(() => Promise.all(appenders.map(forecast)), edit).value?.flatMap(
    ({ deletesNow }) => deletesNow,
  );
  if (!doomed?.length) return null;
  return (
    <Notice tone="warn">
      <strong>Retention will delete {plural(doomed.length, 'archive')} at once:</strong> {doomed[0]!.reason}.
    </Notice>
  );
}

export function Previews({ appender, type }: { appender: string; type: string }): JSX.Element {
  const [own, setOwn] = useState('');
  const lines = own === '' ? undefined : own.replace(/\n$/, '').split('\n').slice(0, SAMPLED);
  const preview = useTrial<DraftPreview>('preview', { appender, count: SAMPLED, lines });
  const forecast = useTrial<Forecast>('rolls', { appender }, type === 'file');
  return (
    <aside class="stack" aria-label="Previews">
      <Unfinished />
      <Card title="Layout preview">
        <Trial answer={preview}>{(value) => <Output {...value} />}</Trial>
        <details>
          <summary>Try lines of your own</summary>
          <textarea
            class="mono"
            rows={3}
            aria-label="Sample lines"
            spellcheck={false}
            value={own}
            onInput={(event) => setOwn(event.currentTarget.value)}
          />
        </details>
      </Card>
      {type === 'file' ? (
        <Card title="Next archives and retention">
          <Trial answer={forecast}>{(value) => <Rolls {...value} />}</Trial>
        </Card>
      ) : (
        <Card title="Connectivity">
          <DraftTest />
        </Card>
      )}
    </aside>
  );
}
