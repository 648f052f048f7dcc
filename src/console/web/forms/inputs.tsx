// Fields for single values.
import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { TYPING, useAnswer } from '../lib/answers.ts';
import { get } from '../lib/api.ts';
import { formatTime } from '../lib/format.ts';
import { IconButton } from '../parts/icon.tsx';
import { type FieldProps, Labelled, Select, useProblems, type Wiring } from './controls.tsx';
import { NOUNS, type Section, useForm } from './draft.ts';
import { asText, choicesOf, isTrue, isUnset, typeOf, typesOf } from './schema.ts';
import { EXAMPLES } from './wording.ts';

const STAND_IN = /^\(secret \d+\)$/;
const SCHEDULES = {
  task: ['1m', '15m', '1h', '0 2 * * *', 'continuous', 'startup', 'manual'],
  forwarder: ['on-arrival', '30s', '5m', '0 * * * *'],
};

function TextInput({
  schema,
  path,
  value,
  onChange,
  wiring,
  list,
}: FieldProps & { wiring: Wiring; list?: string }): JSX.Element {
  const types = typesOf(schema);
  const valueOf = (text: string): unknown => {
    if (text === '') return undefined;
    try {
      // Text stays text unless it is exactly how another kind that the option takes is written.
      const other: unknown = JSON.parse(text);
      const fits =
        types.length === 0 ||
        types.includes(typeof other) ||
        (typeof other === 'number' && types.includes('integer'));
      return fits && other !== null && asText(other) === text ? other : text;
    } catch {
      return text;
    }
  };
  const key = String(path.findLast((step) => typeof step === 'string'));
  const example = EXAMPLES.get(key) ?? EXAMPLES.get(schema.kind ?? '');
  return (
    <input
      {...wiring}
      list={list}
      class={key === 'description' ? undefined : 'mono'}
      spellcheck={key === 'description'}
      autocomplete="off"
      value={asText(value)}
      placeholder={asText(schema.default) || (example && `e.g. ${example}`)}
      onInput={(event) => onChange(valueOf(event.currentTarget.value))}
    />
  );
}

function SecretInput({ value, label, onChange, wiring }: FieldProps & { wiring: Wiring }): JSX.Element {
  const text = asText(value);
  const saved = useRef(STAND_IN.test(text) ? text : undefined);
  const isKept = STAND_IN.test(text);
  const forget = (): void => {
    saved.current = undefined;
    onChange(undefined);
  };
  return (
    <div class="row">
      <input
        {...wiring}
        class="mono"
        {...(text.startsWith('${') ? { type: 'text' } : { type: 'password' })}
        autocomplete="new-password"
        value={isKept ? '' : text}
        placeholder={isKept ? 'Saved. Type to replace it' : 'The secret, or ${env:NAME}'}
        onInput={(event) => onChange(event.currentTarget.value || saved.current)}
      />
      {isKept && (
        <IconButton icon="cross" label={`Remove the saved ${label.toLowerCase()}`} onClick={forget} />
      )}
    </div>
  );
}

function ScheduleInput(props: FieldProps & { wiring: Wiring }): JSX.Element {
  const of = props.path[0] === 'syncTasks' ? 'task' : 'forwarder';
  const text = asText(props.value) || asText(props.schema.default);
  const { value, error } = useAnswer(
    () => get<{ words: string; next: string[] }>('schedule', { text, of }),
    text,
    TYPING,
  );
  const list = `${props.wiring.id}-choices`;
  return (
    <>
      <TextInput {...props} list={list} />
      <datalist id={list}>
        {SCHEDULES[of].map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
      {value && !error && (
        <div class="next-runs" aria-live="polite">
          It {of === 'task' ? 'runs' : 'forwards'} {value.words}
          {value.next.length > 0 ? '. Next runs:' : '.'}
          <ul aria-label="Next runs">
            {value.next.map((time) => (
              <li key={time}>{formatTime(time)}</li>
            ))}
          </ul>
        </div>
      )}
    </>
  );
}

/** The section whose entries an option names, if it does. */
function sectionNamedBy({ schema, path }: FieldProps): Section | undefined {
  if (schema.accountTypes) return 'accounts';
  const place = `${path[0]} ${path.length} ${path.at(-1)}`;
  return place === 'forwarders 5 flow' || place === 'flows 4 use'
    ? 'flows'
    : place === 'sources 3 task'
      ? 'syncTasks'
      : undefined;
}

function NameInput({
  schema,
  path,
  value,
  onChange,
  wiring,
  section,
}: FieldProps & { wiring: Wiring; section: Section }): JSX.Element {
  const { draft, create } = useForm();
  const names = Object.entries(draft.entriesOf(section))
    .filter(([, entry]) => schema.accountTypes?.includes(typeOf(entry)) ?? true)
    .map(([name]) => name);
  return (
    <div class="row">
      <Select
        {...wiring}
        value={asText(value)}
        choices={names}
        none={path.at(-1) === 'flow' ? 'All data' : 'Not set'}
        onChoose={(name) => onChange(name || undefined)}
      />
      <IconButton
        icon="plus"
        label={`New ${NOUNS[section]}`}
        onClick={() => create(section, schema.accountTypes?.[0], onChange)}
      />
    </div>
  );
}

const isSwitch = ({ schema, value }: FieldProps): boolean =>
  schema.type === 'boolean' && !asText(value).includes('${');

function inputFor(props: FieldProps, wiring: Wiring): JSX.Element {
  const { schema, path, value, onChange, isRequired, isBare } = props;
  const [choices, section] = [choicesOf(schema), sectionNamedBy(props)];
  if (isSwitch(props)) {
    const set = (isOn: boolean): void => onChange(isOn === schema.default ? undefined : isOn);
    return (
      <input
        {...wiring}
        type="checkbox"
        role="switch"
        checked={isTrue(value ?? schema.default)}
        onChange={(event) => set(event.currentTarget.checked)}
      />
    );
  }
  if (choices) {
    const none = schema.default === undefined && !isBare ? (isRequired ? 'Choose' : 'Default') : undefined;
    const choose = (choice: string): void =>
      onChange(choice === '' || choice === schema.default ? undefined : choice);
    return (
      <Select
        {...wiring}
        value={asText(value ?? schema.default)}
        choices={choices}
        none={none}
        onChoose={choose}
      />
    );
  }
  if (section) return <NameInput {...props} wiring={wiring} section={section} />;
  if (schema.writeOnly || STAND_IN.test(asText(value))) return <SecretInput {...props} wiring={wiring} />;
  if (path.length === 3 && path[2] === 'schedule') return <ScheduleInput {...props} wiring={wiring} />;
  return <TextInput {...props} wiring={wiring} />;
}

export function SingleField(props: FieldProps): JSX.Element {
  const { schema, path, value } = props;
  const isWide = /^(?:fileName|filePattern|path|pattern|matches|where|schedule)$/.test(String(path.at(-1)));
  return (
    <Labelled
      {...props}
      help={schema.description}
      problems={useProblems(path, isUnset(value))}
      style={isSwitch(props) ? 'switch' : isWide ? 'wide' : ''}
    >
      {(wiring) => inputFor(props, wiring)}
    </Labelled>
  );
}
