// The frame of every editor: the name, saving, conflicts, and dialogs for the entries that it needs on the way.
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { leaveFor, linkTo, useUnsavedWork } from '../lib/place.ts';
import { useWorld } from '../lib/world.ts';
import { Dialog } from '../parts/dialog.tsx';
import { ProblemList } from '../parts/file-notices.tsx';
import { ConnectivityTest } from '../parts/findings.tsx';
import { Empty, PageHead } from '../parts/layout.tsx';
import { Notice } from '../parts/notice.tsx';
import { Review } from '../parts/review.tsx';
import {
  type Draft,
  type Entry,
  entryAt,
  type Form,
  FormContext,
  nameOf,
  NOUNS,
  type Section,
  useDraft,
  useForm,
} from './draft.ts';
import { Field, Variant } from './fields.tsx';
import { type FieldProps, Labelled } from './controls.tsx';
import { blankOf, entrySchema, type Schema, type Values } from './schema.ts';

/** The entry as the root of a form. */
export function useEntryField(): Omit<FieldProps, 'label'> {
  const { entry, setEntry } = useForm().draft;
  return {
    schema: entrySchema(useWorld().schema, entry.section),
    path: [entry.section, nameOf(entry)],
    value: entry.value,
    onChange: (value) => setEntry({ value }),
  };
}

export function NameField(): JSX.Element {
  const { entry, setEntry, nameProblem, isSubmitted } = useForm().draft;
  const problems = nameProblem && (isSubmitted || entry.name !== '') ? [nameProblem] : [];
  return (
    <Labelled label="Name" isRequired problems={problems}>
      {(wiring) => (
        <input
          {...wiring}
          class="mono"
          autocomplete="off"
          spellcheck={false}
          value={entry.name}
          onInput={(event) => setEntry({ name: event.currentTarget.value })}
        />
      )}
    </Labelled>
  );
}

/** The form of an account, task, source or flow. */
export function EntryFields(): JSX.Element {
  const field = useEntryField();
  if (field.schema.oneOf) return <Variant {...field} beside={<NameField />} />;
  return (
    <div class="fields">
      <NameField />
      <Field {...field} label="Steps" isRequired />
    </div>
  );
}

export function DraftTest(): JSX.Element {
  const { edit, entry } = useForm().draft;
  return <ConnectivityTest edit={edit} only={`${entry.section}.${nameOf(entry)}`} />;
}

/** Why a preview has nothing to show yet. */
export function Unfinished(): JSX.Element | null {
  const { problems } = useForm().draft;
  if (problems.length === 0) return null;
  return (
    <Notice tone="off">
      Still to do:
      <ProblemList problems={problems.map((each) => ({ ...each, path: each.path.slice(2) }))} />
    </Notice>
  );
}

function FormOf({ draft, children }: { draft: Draft; children: ComponentChildren }): JSX.Element {
  const { schema } = useWorld();
  const [wanted, setWanted] = useState<{ entry: Entry; onMade: (name: string) => void }>();
  const create: Form['create'] = (section, type, onMade) =>
    setWanted({
      entry: { section, name: '', value: type ? { type } : blankOf(entrySchema(schema, section)) },
      onMade,
    });
  return (
    <>
      <FormContext.Provider value={{ draft, create }}>{children}</FormContext.Provider>
      {wanted && <NewEntry {...wanted} outer={draft} onClose={() => setWanted(undefined)} />}
    </>
  );
}

/** What it makes is saved together with the outer draft. */
function NewEntry(props: {
  entry: Entry;
  outer: Draft;
  onMade: (name: string) => void;
  onClose: () => void;
}): JSX.Element {
  const { outer, onMade, onClose } = props;
  const draft = useDraft(props.entry, outer);
  const { entry } = draft;
  const noun = NOUNS[entry.section];
  const add = (): void => {
    draft.submit();
    void draft.isValid().then((isValid) => {
      if (!isValid) return;
      outer.add(entry);
      onMade(nameOf(entry));
      onClose();
    });
  };
  const footer = (
    <>
      <button onClick={onClose}>Cancel</button>
      <button class="primary" onClick={add}>
        Add the {noun}
      </button>
    </>
  );
  return (
    <Dialog title={`New ${noun}`} onClose={onClose} footer={footer}>
      <FormOf draft={draft}>
        <EntryFields />
        {entry.section !== 'flows' && <DraftTest />}
        {draft.isSubmitted && <Unfinished />}
      </FormOf>
    </Dialog>
  );
}

interface EditorProps {
  readonly section: Section;
  /** `new`, `edit/NAME` or `copy/NAME`. */
  readonly place: string[];
  /** The page to go back to. */
  readonly page: string;
  readonly noun?: string;
  readonly blank?: (data: Values, schema: Schema) => unknown;
  /** What to know before saving. */
  readonly caution?: ComponentChildren;
  readonly children: ComponentChildren;
}

function Editing({
  first,
  page,
  noun = NOUNS[first.section],
  caution,
  children,
}: EditorProps & { first: Entry }): JSX.Element {
  const draft = useDraft(first);
  const [isReviewing, setReviewing] = useState(false);
  const { entry, edit, nameProblem, isStale, catchUp } = draft;
  useUnsavedWork(JSON.stringify(entry) !== JSON.stringify(first));
  const review = (): void => {
    draft.submit();
    if (nameProblem) scrollTo(0, 0);
    else setReviewing(true);
  };
  return (
    <FormOf draft={draft}>
      <PageHead
        title={first.savedName === undefined ? `New ${noun}` : `Edit the ${noun} ${first.savedName}`}
      />
      {isStale && !isReviewing && (
        <Notice tone="warn" action={catchUp && <button onClick={catchUp}>Go on from the new file</button>}>
          <strong>The file has changed since this form was opened.</strong>{' '}
          {catchUp
            ? 'Nobody has touched what you are editing, so your changes can be kept.'
            : 'Cancel, and open it again to see what it has now.'}
        </Notice>
      )}
      {children}
      <div class="save-bar actions">
        {draft.isSubmitted && nameProblem && (
          <span class="problem" role="alert">
            {nameProblem}
          </span>
        )}
        <button onClick={() => leaveFor(page)}>Cancel</button>
        <button class="primary" onClick={review}>
          Review and save
        </button>
      </div>
      {isReviewing && (
        <Review
          title={`Save the ${noun} ${entry.name}`}
          edit={edit}
          note={caution}
          explains={`${entry.section}.${nameOf(entry)}`}
          onClose={() => setReviewing(false)}
          onSaved={() => leaveFor(page)}
        />
      )}
    </FormOf>
  );
}

export function Editor(props: EditorProps): JSX.Element {
  const { section, place, page, blank } = props;
  const { config, schema, canEdit } = useWorld();
  const [first] = useState(() => {
    if (!canEdit || !config?.data) return undefined;
    return entryAt(
      place,
      section,
      config.data,
      blank?.(config.data, schema) ?? blankOf(entrySchema(schema, section)),
    );
  });
  if (first) return <Editing {...props} first={first} />;
  return (
    <Empty
      icon="info"
      title="There is nothing to edit here"
      note={
        canEdit
          ? `The file has no such ${NOUNS[section]}.`
          : 'The configuration cannot be edited now, or not with this token.'
      }
    >
      <a class="button" href={linkTo(page)}>
        Back
      </a>
    </Empty>
  );
}
