import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { SampleRequest } from '../../../../pipeline/source.ts';
import type { DraftPreview } from '../../../../service/draft-preview.ts';
import { nameOf, useForm } from '../../forms/draft.ts';
import { DraftTest, NameField, Unfinished, useEntryField } from '../../forms/editor.tsx';
import { Options } from '../../forms/fields.tsx';
import { Select } from '../../forms/controls.tsx';
import { asMap, entrySchema, typeOf, variantsOf, withValue } from '../../forms/schema.ts';
import { Card } from '../../parts/layout.tsx';
import { Notice } from '../../parts/notice.tsx';
import { useTrial } from '../forwarders/previews.tsx';
import { SourcesField } from '../forwarders/sources-field.tsx';
import { Destination, Mapping, SimulatedRun } from './destination.tsx';
import { Sampling } from './sampling.tsx';
import type { StepProps } from './step.tsx';

const BASICS = ['warehouse', 'account', 'database'];
/** These have steps of their own. All other options are advanced. */
const ELSEWHERE = [
  'type',
  ...BASICS,
  'flow',
  'table',
  'createTable',
  'fields',
  'removeFields',
  'mapping',
  'columns',
  'partitionBy',
];

function Basics({ field }: StepProps): JSX.Element {
  return (
    <>
      <Card title="Source and destination">
        <div class="fields">
          <NameField />
          <Options {...useEntryField()} keys={['description']} />
          <SourcesField newType="logstore" />
        </div>
        <Options {...field} keys={BASICS} />
      </Card>
      <Card title="Connectivity" note="Reaches the sources and the destination, and changes neither.">
        <DraftTest />
      </Card>
    </>
  );
}

function Advanced({ field }: StepProps): JSX.Element {
  const keys = Object.keys(field.schema.properties!).filter((key) => !ELSEWHERE.includes(key));
  const from = keys.indexOf('autoSize');
  return (
    <Card title="Advanced parameters" note="The defaults suit most tables.">
      <Options {...field} keys={[...keys.slice(from), ...keys.slice(0, from)]} />
    </Card>
  );
}

const STEPS = [
  ['Connect', Basics],
  ['Sample', Sampling],
  ['Table', Destination],
  ['Map', Mapping],
  ['Simulate', SimulatedRun],
  ['Advanced', Advanced],
] as const;

export function Wizard(): JSX.Element {
  const { entry } = useForm().draft;
  const forwarder = useEntryField();
  const appenders = asMap(asMap(forwarder.value).appenders);
  const names = Object.keys(appenders).filter((each) => typeOf(appenders[each]) === 'table');
  const [name = '', setName] = useState(names[0]);
  const [step, setStep] = useState(0);
  const [sample, setSample] = useState<SampleRequest>({ count: 20 });
  const steps = useRef<HTMLElement>(null);
  const [round, setRound] = useState(0);
  const appender = `${nameOf(entry)}/${name}`;
  const preview = useTrial<DraftPreview>('preview', { appender, ...sample }, step > 0, round);
  if (names.length === 0) return <Notice tone="warn">This forwarder has no table appender.</Notice>;

  const onChange = (changed: unknown): void =>
    forwarder.onChange(withValue(forwarder.value, 'appenders', { ...appenders, [name]: changed }));
  const options = asMap(appenders[name]);
  const [, Step] = STEPS[step]!;
  const turnTo = (index: number): void => {
    setStep(index);
    steps.current?.querySelectorAll('button')[index]?.focus();
  };
  return (
    <>
      <nav ref={steps} class="steps" aria-label="Steps">
        {STEPS.map(([title], index) => (
          <button
            key={title}
            aria-current={index === step ? 'step' : undefined}
            onClick={() => setStep(index)}
          >
            <span aria-hidden="true">{index + 1}</span> {title}
          </button>
        ))}
        {names.length > 1 && (
          <Select aria-label="Table appender" value={name} choices={names} onChoose={setName} />
        )}
      </nav>
      {step > 0 && <Unfinished />}
      <Step
        key={name}
        appender={appender}
        field={{
          schema: variantsOf(entrySchema(forwarder.schema, 'appenders')).variants.get('table')!,
          path: [...forwarder.path, 'appenders', name],
          value: options,
          onChange,
        }}
        options={options}
        change={(changes) =>
          onChange(
            Object.entries(changes).reduce(
              (all, [key, value]) => withValue(all, key, isEmpty(value) ? undefined : value),
              options,
            ),
          )
        }
        preview={preview}
        sample={sample}
        resample={(request) => {
          setSample(request);
          setRound(round + 1);
        }}
      />
      <div class="actions start">
        <button disabled={step === 0} onClick={() => turnTo(step - 1)}>
          Back
        </button>
        <button disabled={step === STEPS.length - 1} onClick={() => turnTo(step + 1)}>
          Next
        </button>
      </div>
    </>
  );
}

function isEmpty(value: unknown): boolean {
  return typeof value === 'object' && value !== null && Object.keys(value).length === 0;
}
