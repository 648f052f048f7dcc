// What the steps of a table sync share.
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Simulation } from '../../../../appenders/table/preview.ts';
import type { SampleRequest } from '../../../../pipeline/source.ts';
import type { DraftPreview } from '../../../../service/draft-preview.ts';
import { type FieldProps, Select } from '../../forms/controls.tsx';
import type { Values } from '../../forms/schema.ts';
import type { Answer } from '../../lib/answers.ts';
import { Icon } from '../../parts/icon.tsx';
import { Notice } from '../../parts/notice.tsx';

export interface StepProps {
  readonly appender: string;
  /** The table appender, as the root of a form. */
  readonly field: Omit<FieldProps, 'label'>;
  readonly options: Values;
  /** Sets some options. Those that are undefined or empty go. */
  readonly change: (changes: Values) => void;
  readonly preview: Answer<DraftPreview>;
  readonly sample: SampleRequest;
  readonly resample: (request: SampleRequest) => void;
}

const TYPES = [
  'STRING',
  'BIGINT',
  'INT',
  'DOUBLE',
  'DECIMAL(18, 2)',
  'BOOLEAN',
  'DATE',
  'TIMESTAMP(6)',
  'TIMESTAMP(6) WITH LOCAL TIME ZONE',
  'BYTES',
];

export function TypeSelect({
  name,
  type,
  onChoose,
}: {
  name: string;
  type: string;
  onChoose: (type: string) => void;
}): JSX.Element {
  return <Select aria-label={`Type of ${name}`} value={type} choices={TYPES} onChoose={onChoose} />;
}

/** The last simulation stays after a change that fails, so that the change can be taken back where it was made. */
export function Simulated({
  preview,
  children,
}: {
  preview: Answer<DraftPreview>;
  children: (table: Simulation, all: DraftPreview) => ComponentChildren;
}): JSX.Element {
  const { value, error, isPending } = preview;
  return (
    <div class="stack" aria-busy={isPending}>
      {error && <Notice tone="bad">{error.message}</Notice>}
      {[...(value?.notes ?? []), ...(value?.table?.warnings ?? [])].map((note) => (
        <Notice key={note} tone="warn">
          {note}
        </Notice>
      ))}
      {value?.table
        ? children(value.table, value)
        : !error && (
            <p class="muted">{isPending ? 'Sampling…' : 'This appears once the first step is complete.'}</p>
          )}
    </div>
  );
}

export function AddByName({ noun, onAdd }: { noun: string; onAdd: (name: string) => void }): JSX.Element {
  const [name, setName] = useState('');
  const add = (event: Event): void => {
    event.preventDefault();
    onAdd(name.trim());
    setName('');
  };
  return (
    <form class="actions start" onSubmit={add}>
      <input
        class="mono"
        aria-label={`Name of a new ${noun}`}
        placeholder={`new_${noun}`}
        value={name}
        onInput={(event) => setName(event.currentTarget.value)}
      />
      <button disabled={name.trim() === ''}>
        <Icon name="plus" /> Add the {noun}
      </button>
    </form>
  );
}
