// An edit in the making: one entry of the configuration, and the others that were made along the way.
import { createContext } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { Change } from '../../../config/editing/changes.ts';
import type { Edit } from '../../../config/editing/config-file.ts';
import type { ShownProblem } from '../../api/config.ts';
import { TYPING, useAnswer } from '../lib/answers.ts';
import { post } from '../lib/api.ts';
import { useWorld } from '../lib/world.ts';
import type { Verdict } from '../parts/review.tsx';
import { asMap, freeName, type Values } from './schema.ts';

export const NOUNS = {
  accounts: 'account',
  syncTasks: 'task',
  sources: 'source',
  flows: 'flow',
  forwarders: 'forwarder',
};

export type Section = keyof typeof NOUNS;

export interface Entry {
  readonly section: Section;
  /** Its name in the file, unless it is new. */
  readonly savedName?: string | undefined;
  readonly name: string;
  readonly value: unknown;
}

export interface Draft {
  readonly entry: Entry;
  readonly setEntry: (change: Partial<Entry>) => void;
  readonly add: (other: Entry) => void;
  readonly edit: Edit;
  /** A section's entries, as they will be. */
  readonly entriesOf: (section: Section) => Values;
  readonly nameProblem: string | undefined;
  readonly problems: readonly ShownProblem[];
  /** Whether a preview is worth asking for. */
  readonly isSound: boolean;
  /** Asks afresh, since `problems` lags behind the typing. */
  readonly isValid: () => Promise<boolean>;
  /** Once saving has been tried, even a field that is still empty shows its problem. */
  readonly isSubmitted: boolean;
  readonly submit: () => void;
  readonly isStale: boolean;
  /** Goes on from the file as it is now. It is there only if nobody has touched what this draft changes. */
  readonly catchUp: (() => void) | undefined;
}

export const entriesIn = (data: Values | null | undefined, section: Section): Values =>
  asMap(data?.[section]);

/** The entry that a place such as `edit/NAME`, `copy/NAME` or `new` stands for. Undefined if there is no such entry. */
export function entryAt(
  [verb, name = '']: string[],
  section: Section,
  data: Values,
  blank: unknown,
): Entry | undefined {
  const entries = entriesIn(data, section);
  if (verb === 'new') return { section, name: '', value: blank };
  if (!Object.hasOwn(entries, name)) return undefined;
  const value = entries[name];
  return verb === 'copy'
    ? { section, name: freeName(`${name}-copy`, entries), value }
    : { section, savedName: name, name, value };
}

/** Previews begin before a name has been chosen. */
export const nameOf = ({ name, section }: Entry): string => name.trim() || `unnamed-${NOUNS[section]}`;

function changeOf(entry: Entry): Change {
  const { section, savedName, value } = entry;
  const name = nameOf(entry);
  return {
    path: [section, savedName ?? name],
    value,
    ...(savedName !== undefined && savedName !== name && { rename: name }),
  };
}

/** `outer` is the draft from whose form this entry is being made. */
export function useDraft(first: Entry, outer?: Draft): Draft {
  const current = useWorld().config!;
  const [base, setBase] = useState(current);
  const [entry, setEntry] = useState(first);
  const [others, setOthers] = useState<Entry[]>([]);
  const [isSubmitted, setSubmitted] = useState(false);

  const entriesOf = (section: Section): Values => ({
    ...(outer?.entriesOf(section) ?? entriesIn(base.data, section)),
    ...Object.fromEntries(
      others.filter((other) => other.section === section).map((other) => [nameOf(other), other.value]),
    ),
  });
  const isTaken = nameOf(entry) !== entry.savedName && Object.hasOwn(entriesOf(entry.section), nameOf(entry));
  // The outer entry is still unfinished, so it is left out.
  const edit: Edit = {
    revision: outer?.edit.revision ?? base.revision,
    changes: [...(outer?.edit.changes.slice(0, -1) ?? []), ...others.map(changeOf), changeOf(entry)],
  };
  const verdict = useAnswer(isTaken ? undefined : () => post<Verdict>('draft/diff', edit), edit, TYPING);
  const problems = verdict.error
    ? [{ line: 0, column: 0, path: [], message: verdict.error.message }]
    : (verdict.value?.problems ?? []);
  const isUntouched = ({ section, savedName, name }: Entry): boolean =>
    JSON.stringify(entriesIn(base.data, section)[savedName ?? name]) ===
    JSON.stringify(entriesIn(current.data, section)[savedName ?? name]);
  // Stand-ins are numbered afresh for each revision, so those in a copy could come to mean other secrets.
  const copiesSecrets = entry.savedName === undefined && /\(secret \d+\)/.test(JSON.stringify(entry.value));

  return {
    entry,
    setEntry: (change) => setEntry((last) => ({ ...last, ...change })),
    add: outer?.add ?? ((other) => setOthers((last) => [...last, other])),
    edit,
    entriesOf,
    nameProblem: isTaken ? 'This name is taken.' : entry.name.trim() === '' ? 'Give it a name.' : undefined,
    // While the name is taken nothing is asked, so the last verdict is out of date.
    problems: isTaken ? [] : problems,
    isSound: !isTaken && verdict.value !== undefined && problems.length === 0,
    isValid: () =>
      post<Verdict>('draft/diff', edit).then(
        (fresh) => !isTaken && entry.name.trim() !== '' && fresh.problems.length === 0,
        () => false,
      ),
    isSubmitted,
    submit: () => setSubmitted(true),
    isStale: !outer && base.revision !== current.revision,
    catchUp:
      current.data && !copiesSecrets && [entry, ...others].every(isUntouched)
        ? () => setBase(current)
        : undefined,
  };
}

export interface Form {
  readonly draft: Draft;
  /** Opens a dialog for a new source, flow or account, and hands back its name. */
  readonly create: (section: Section, type: string | undefined, onMade: (name: string) => void) => void;
}

export const FormContext = createContext<Form | undefined>(undefined);

export const useForm = (): Form => useContext(FormContext)!;
