// What fields are made of: labels, help, problems, and the plain controls.
import type { ComponentChildren, JSX } from 'preact';
import { useId, useState } from 'preact/hooks';
import type { Path } from '../../../config/editing/written.ts';
import { Icon } from '../parts/icon.tsx';
import { withCode } from '../parts/notice.tsx';
import { useForm } from './draft.ts';
import { isUnset, type Schema } from './schema.ts';

export interface FieldProps {
  readonly schema: Schema;
  readonly path: Path;
  readonly label: string;
  readonly value: unknown;
  readonly onChange: (value: unknown) => void;
  readonly isRequired?: boolean | undefined;
  /** In a row of a list or map, where only screen readers need the label. */
  readonly isBare?: boolean | undefined;
}

export interface Wiring {
  readonly id: string;
  readonly 'aria-describedby': string;
  readonly 'aria-invalid': boolean;
}

function Help({ text }: { text: string | undefined }): JSX.Element | null {
  return text ? <p class="help">{withCode(text)}</p> : null;
}

export function useProblems(path: Path, isEmpty: boolean): string[] {
  const { draft } = useForm();
  if (isEmpty && !draft.isSubmitted) return [];
  return draft.problems
    .filter((each) => each.path.join('\0') === path.join('\0'))
    .map(({ message }) => message);
}

export function Problems({ messages }: { messages: readonly string[] }): JSX.Element | null {
  return messages.length === 0 ? null : <p class="problem">{messages.join('; ')}</p>;
}

export function Labelled(props: {
  label: string;
  help?: string | undefined;
  problems?: readonly string[];
  style?: string;
  isRequired?: boolean | undefined;
  isBare?: boolean | undefined;
  children: (wiring: Wiring) => ComponentChildren;
}): JSX.Element {
  const { label, help, problems = [], style = '', isRequired, isBare, children } = props;
  const id = useId();
  return (
    <div class={`field ${style}`}>
      <label for={id} class={isBare ? 'unseen' : isRequired ? 'required' : undefined}>
        {label}
      </label>
      {children({ id, 'aria-describedby': `${id}-about`, 'aria-invalid': problems.length > 0 })}
      <div id={`${id}-about`} class="about">
        <Problems messages={problems} />
        {!isBare && <Help text={help} />}
      </div>
    </div>
  );
}

export function Select(
  props: Partial<Wiring> & {
    value: string;
    choices: readonly string[];
    /** What choosing nothing is called, if that can be done. */
    none?: string | undefined;
    'aria-label'?: string;
    onChoose: (choice: string) => void;
  },
): JSX.Element {
  const { value, choices, none, onChoose, ...wiring } = props;
  // What the file has stays on offer, even if it is a reference or another spelling.
  const offered = value === '' || choices.includes(value) ? choices : [value, ...choices];
  return (
    <select {...wiring} value={value} onChange={(event) => onChoose(event.currentTarget.value)}>
      {none !== undefined && <option value="">{none}</option>}
      {offered.map((choice) => (
        <option key={choice} value={choice}>
          {choice}
        </option>
      ))}
    </select>
  );
}

export function AddButton({ label, onClick }: { label: string; onClick: () => void }): JSX.Element {
  return (
    <button type="button" class="add" aria-label={`Add to ${label}`} onClick={onClick}>
      <Icon name="plus" /> Add
    </button>
  );
}

export function Fieldset({
  schema,
  path,
  label,
  value,
  isRequired,
  isBare,
  children,
}: FieldProps & { children: ComponentChildren }): JSX.Element {
  return (
    <fieldset class="wide">
      <legend class={isBare ? 'unseen' : isRequired ? 'required' : undefined}>{label}</legend>
      {!isBare && <Help text={schema.description} />}
      {children}
      <Problems messages={useProblems(path, isUnset(value))} />
    </fieldset>
  );
}

/** Edits a key of a map. While what is typed is empty or taken, the key stays as it was. */
export function KeyInput(props: {
  map: Record<string, unknown>;
  name: string;
  onRename: (name: string) => void;
  wiring: object;
}): JSX.Element {
  const { map, name, onRename, wiring } = props;
  const [typed, setTyped] = useState<string>();
  const rename = (text: string): void => {
    // A map puts keys that are numbers first, which would move the row under the cursor.
    const isFree = text !== '' && !/^\d+$/.test(text) && !Object.hasOwn(map, text);
    setTyped(isFree ? undefined : text);
    if (isFree) onRename(text);
  };
  const settle = (): void => {
    if (typed && !Object.hasOwn(map, typed)) onRename(typed);
    setTyped(undefined);
  };
  return (
    <input
      {...wiring}
      class="mono"
      spellcheck={false}
      value={typed ?? name}
      onInput={(event) => rename(event.currentTarget.value)}
      onBlur={settle}
    />
  );
}
