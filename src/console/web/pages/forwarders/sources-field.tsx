import type { JSX } from 'preact';
import { entriesIn, useForm } from '../../forms/draft.ts';
import { useEntryField } from '../../forms/editor.tsx';
import { Problems, useProblems } from '../../forms/controls.tsx';
import { asList, asMap, asText, typeOf, type Values, withValue } from '../../forms/schema.ts';
import { Icon } from '../../parts/icon.tsx';

/** Where there is only one source, a new forwarder starts with it. */
export function firstSources(data: Values): string[] {
  const names = Object.keys(entriesIn(data, 'sources'));
  return names.length === 1 ? names : [];
}

export function SourcesField({ newType }: { newType: string }): JSX.Element {
  const { draft, create } = useForm();
  const { path, value, onChange } = useEntryField();
  const chosen = asList(asMap(value).sources).map(asText);
  const set = (name: string, isChosen: boolean): void =>
    onChange(
      withValue(value, 'sources', isChosen ? [...chosen, name] : chosen.filter((each) => each !== name)),
    );
  return (
    <fieldset class="wide">
      <legend class="required">Sources</legend>
      <div class="choices">
        {Object.entries(draft.entriesOf('sources')).map(([name, source]) => (
          <label key={name} class="choice">
            <input
              type="checkbox"
              checked={chosen.includes(name)}
              onChange={(event) => set(name, event.currentTarget.checked)}
            />
            {name} <small>{typeOf(source)}</small>
          </label>
        ))}
        <button
          type="button"
          class="add"
          onClick={() => create('sources', newType, (name) => set(name, true))}
        >
          <Icon name="plus" /> New source
        </button>
      </div>
      <Problems messages={useProblems([...path, 'sources'], chosen.length === 0)} />
    </fieldset>
  );
}
