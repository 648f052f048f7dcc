// A form for any option schema. Maps, lists and alternatives hold fields in turn, so these all call one another.
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { isMap } from '../../../platform/problems.ts';
import { IconButton } from '../parts/icon.tsx';
import {
  AddButton,
  type FieldProps,
  Fieldset,
  KeyInput,
  Labelled,
  Select,
  useProblems,
} from './controls.tsx';
import { SingleField } from './inputs.tsx';
import {
  asList,
  asMap,
  asText,
  blankOf,
  freeName,
  isCompound,
  isUnset,
  type Schema,
  typeOf,
  typesOf,
  variantsOf,
  withKeyRenamed,
  withValue,
} from './schema.ts';
import { GROUPS, labelOf } from './wording.ts';

/** Where no group is given, this many options are shown at once, with any that are required. */
const MOST_AT_FIRST = 8;

/** Some options of a map. */
export function Options({
  schema,
  path,
  value,
  onChange,
  keys,
}: Omit<FieldProps, 'label'> & { keys: readonly string[] }): JSX.Element {
  const { properties = {}, required = [] } = schema;
  return (
    <div class="fields">
      {keys
        .filter((key) => Object.hasOwn(properties, key))
        .map((key) => (
          <Field
            key={key}
            schema={properties[key]!}
            path={[...path, key]}
            label={labelOf(key)}
            value={asMap(value)[key]}
            isRequired={required.includes(key)}
            onChange={(changed) => onChange(withValue(value, key, changed))}
          />
        ))}
    </div>
  );
}

/** All the options of a map, the lesser ones folded away unless they are set. */
function AllOptions(props: Omit<FieldProps, 'label'> & { omit?: readonly string[] }): JSX.Element {
  const { schema, path, value, omit = [] } = props;
  const keys = Object.keys(schema.properties ?? {}).filter((key) => !omit.includes(key));
  const first = keys
    .filter((key) => key !== 'notifications')
    .filter((key, index) => index < MOST_AT_FIRST || schema.required?.includes(key));
  const groups = GROUPS.get(`${path[0]} ${typeOf(value)}`) ?? [['', first]];
  const rest = keys.filter((key) => !groups.some(([, named]) => named.includes(key)));
  const [isOpen] = useState(() => rest.some((key) => !isUnset(asMap(value)[key])));
  return (
    <>
      {groups.map(([title, named]) => (
        <div key={title}>
          {title && <h3 class="group">{title}</h3>}
          <Options {...props} keys={named.filter((key) => keys.includes(key))} />
        </div>
      ))}
      {rest.length > 0 && (
        <details open={isOpen}>
          <summary>More options</summary>
          <Options {...props} keys={rest} />
        </details>
      )}
    </>
  );
}

/** A map whose `type`, or the like, says which options it has. Those that the types share outlast a change of it. */
export function Variant(props: Omit<FieldProps, 'label'> & { beside?: ComponentChildren }): JSX.Element {
  const { schema, path, value, onChange, beside } = props;
  const { key, variants } = variantsOf(schema);
  const chosen = asText(asMap(value)[key]).trim().toLowerCase();
  const variant = variants.get(chosen);
  const choose = (name: string): void => {
    const kept = Object.entries(asMap(value)).filter(([each]) =>
      Object.hasOwn(variants.get(name)?.properties ?? {}, each),
    );
    onChange({ ...Object.fromEntries(kept), [key]: name });
  };
  return (
    <div class="stack">
      <div class="fields">
        {beside}
        <Labelled
          label={labelOf(key)}
          help={variant?.description}
          problems={useProblems([...path, key], false)}
        >
          {(wiring) => (
            <Select
              {...wiring}
              value={chosen}
              choices={[...variants.keys()]}
              none={variant ? undefined : 'Choose'}
              onChoose={choose}
            />
          )}
        </Labelled>
      </div>
      {variant && <AllOptions key={chosen} {...props} schema={variant} omit={[key]} />}
    </div>
  );
}

/** A step of a flow has exactly one of its keys. */
function Step({ schema, path, label, value, onChange }: FieldProps): JSX.Element {
  const kinds = schema.properties!;
  const [kind = 'filter'] = Object.keys(asMap(value));
  return (
    <div class="stack">
      <Labelled label={label} help={kinds[kind]?.description}>
        {(wiring) => (
          <Select
            {...wiring}
            value={kind}
            choices={Object.keys(kinds)}
            onChoose={(other) => onChange({ [other]: blankOf(kinds[other]!) })}
          />
        )}
      </Labelled>
      <Field
        key={kind}
        schema={kinds[kind]!}
        path={[...path, kind]}
        label={labelOf(kind)}
        value={asMap(value)[kind]}
        isRequired
        isBare
        onChange={(options) => onChange({ [kind]: options ?? '' })}
      />
    </div>
  );
}

function List(props: FieldProps): JSX.Element {
  const { schema, path, label, value, onChange, isRequired } = props;
  const item = schema.items!;
  const isFlow = path.length === 2;
  const blank = isFlow ? { filter: {} } : blankOf(item);
  const written = asList(value);
  const items = written.length === 0 && isRequired && !isCompound(item) ? [undefined] : written;
  const set = (changed: unknown[]): void =>
    onChange(changed.length === 0 && !isRequired ? undefined : changed);
  const Item = isFlow ? Step : Field;
  return (
    <Fieldset {...props}>
      {items.map((each, index) => (
        // An item's own state must not pass to its neighbour when one is removed.
        <div key={`${index} of ${items.length}`} class={isCompound(item) ? 'row item' : 'row'}>
          <Item
            schema={item}
            path={[...path, index]}
            label={`${isFlow ? 'Step' : label} ${index + 1}`}
            value={each}
            isRequired
            isBare
            onChange={(changed) => set(items.with(index, changed ?? ''))}
          />
          {isFlow && index > 0 && (
            <IconButton
              icon="up"
              label={`Move step ${index + 1} up`}
              onClick={() => set(items.toSpliced(index - 1, 2, each, items[index - 1]))}
            />
          )}
          <IconButton
            icon="cross"
            label={`Remove ${label.toLowerCase()} ${index + 1}`}
            onClick={() => set(items.toSpliced(index, 1))}
          />
        </div>
      ))}
      <AddButton label={label} onClick={() => set([...items.map((each) => each ?? ''), blank])} />
    </Fieldset>
  );
}

function Dictionary(props: FieldProps): JSX.Element {
  const { schema, path, label, value, onChange, isRequired } = props;
  const item = schema.additionalProperties || {};
  const map = asMap(value);
  const set = (changed: object): void =>
    onChange(Object.keys(changed).length === 0 && !isRequired ? undefined : changed);
  return (
    <Fieldset {...props}>
      {Object.entries(map).map(([name, each], index, all) => (
        <div key={`${index} of ${all.length}`} class="row">
          <KeyInput
            map={map}
            name={name}
            wiring={{ 'aria-label': `${label}: name ${index + 1}` }}
            onRename={(to) => set(withKeyRenamed(map, name, to))}
          />
          <Field
            schema={item}
            path={[...path, name]}
            label={`${label}: ${name}`}
            value={each}
            isRequired
            isBare
            onChange={(changed) => set({ ...map, [name]: changed ?? '' })}
          />
          <IconButton
            icon="cross"
            label={`Remove ${name}`}
            onClick={() => set(withValue(map, name, undefined))}
          />
        </div>
      ))}
      <AddButton label={label} onClick={() => set({ ...map, [freeName('name', map)]: blankOf(item) })} />
    </Fieldset>
  );
}

function Nested(props: FieldProps): JSX.Element {
  const { schema, label, value, onChange, isRequired } = props;
  if (isUnset(value) && !isRequired)
    return (
      <Fieldset {...props}>
        <AddButton label={label} onClick={() => onChange(blankOf(schema))} />
      </Fieldset>
    );
  const options = schema.oneOf ? <Variant {...props} /> : <AllOptions {...props} />;
  return (
    <Fieldset {...props}>
      {isRequired ? (
        options
      ) : (
        <div class="row item">
          <div class="stack">{options}</div>
          <IconButton
            icon="cross"
            label={`Remove ${label.toLowerCase()}`}
            onClick={() => onChange(undefined)}
          />
        </div>
      )}
    </Fieldset>
  );
}

/** An option that is text, or else a list or a map. */
function Either(props: FieldProps): JSX.Element {
  const { schema, path, label, value, onChange } = props;
  const plain = schema.anyOf!.filter((each) => !isCompound(each));
  const nameOf = (each: Schema): string =>
    path.at(-1) === 'layout' ? 'JSON' : each.type === 'array' ? 'list' : 'options';
  const forms = new Map<string, Schema>([
    ...(plain.length > 0
      ? [
          [
            'text',
            { ...(plain.length === 1 ? plain[0] : { anyOf: plain }), default: schema.default },
          ] as const,
        ]
      : []),
    ...schema.anyOf!.filter(isCompound).map((each) => [nameOf(each), each] as const),
  ]);
  const kind = Array.isArray(value) ? 'array' : isMap(value) ? 'object' : undefined;
  const [name, form] =
    [...forms].find(([, each]) => kind && (each.oneOf ? ['object'] : typesOf(each)).includes(kind)) ??
    [...forms][0]!;
  return (
    <div class={props.isBare ? 'row either bare' : 'row either'}>
      <Field
        {...props}
        schema={{ ...form, description: schema.description, writeOnly: schema.writeOnly ?? form.writeOnly }}
        isRequired={props.isRequired || name !== 'text'}
      />
      <Select
        aria-label={`Form of ${label.toLowerCase()}`}
        value={name}
        choices={[...forms.keys()]}
        onChoose={(other) => onChange(other === 'text' ? undefined : blankOf(forms.get(other)!))}
      />
    </div>
  );
}

export function Field(props: FieldProps): JSX.Element {
  const { schema, value } = props;
  if (!isCompound(schema)) return <SingleField {...props} />;
  if (schema.anyOf) return <Either {...props} />;
  if (schema.items) return <List {...props} />;
  // The short form of a map.
  if (typeof value === 'string' && value !== '')
    return <SingleField {...props} schema={{ type: 'string', description: schema.description }} />;
  return schema.properties || schema.oneOf ? <Nested {...props} /> : <Dictionary {...props} />;
}
