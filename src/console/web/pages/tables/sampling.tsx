import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Simulation } from '../../../../appenders/table/preview.ts';
import { Options } from '../../forms/fields.tsx';
import { Labelled } from '../../forms/controls.tsx';
import { asList, asMap, asText, withValue } from '../../forms/schema.ts';
import { plural } from '../../lib/format.ts';
import { Card } from '../../parts/layout.tsx';
import { Table } from '../../parts/table.tsx';
import { AddByName, Simulated, type StepProps, TypeSelect } from './step.tsx';

function Fields({ table, options, change }: StepProps & { table: Simulation }): JSX.Element {
  const declared = asMap(options.fields);
  const removed = asList(options.removeFields).map(asText);
  const sampled = new Map(table.fields.map(({ name, type }) => [name, type]));
  const names = [...new Set([...sampled.keys(), ...Object.keys(declared), ...removed])];
  const retype = (name: string, type: string): void =>
    change({ fields: { ...declared, [name]: type }, removeFields: removed.filter((each) => each !== name) });
  const remove = (name: string): void =>
    change({
      fields: withValue(declared, name, undefined),
      mapping: withValue(options.mapping, name, undefined),
      removeFields: [...removed, name],
    });
  const restore = (name: string): void => change({ removeFields: removed.filter((each) => each !== name) });
  return (
    <>
      <Table
        label="Output fields"
        rows={names}
        keyOf={(name) => name}
        columns={[
          ['Field', (name) => (removed.includes(name) ? <del>{name}</del> : name), 'mono'],
          [
            'Type',
            (name) =>
              removed.includes(name) ? (
                <span class="muted">Not written</span>
              ) : (
                <TypeSelect
                  name={name}
                  type={asText(declared[name] ?? sampled.get(name))}
                  onChoose={(type) => retype(name, type)}
                />
              ),
            'slim',
          ],
          [
            'Action',
            (name) => {
              const [verb, act] = removed.includes(name) ? ['Restore', restore] : ['Delete', remove];
              return (
                <button aria-label={`${verb} ${name}`} onClick={() => act(name)}>
                  {verb}
                </button>
              );
            },
            'number slim',
          ],
        ]}
      />
      <AddByName noun="field" onAdd={(name) => retype(name, 'STRING')} />
    </>
  );
}

export function Sampling(props: StepProps): JSX.Element {
  const { field, preview, sample, resample } = props;
  const [count, setCount] = useState(String(sample.count));
  const [from, setFrom] = useState('');
  const collect = (event: Event): void => {
    event.preventDefault();
    resample({ count: Number(count), fromMs: from === '' ? undefined : new Date(from).getTime() });
  };
  const records = preview.value?.records ?? [];
  return (
    <>
      <Card title="Data sampling">
        <form class="fields" onSubmit={collect}>
          <Labelled label="Start time" help="Default: the oldest record. A file cannot start at a time.">
            {(wiring) => (
              <input
                {...wiring}
                type="datetime-local"
                value={from}
                onInput={(event) => setFrom(event.currentTarget.value)}
              />
            )}
          </Labelled>
          <Labelled label="Sampled data records">
            {(wiring) => (
              <div class="row">
                <input
                  {...wiring}
                  type="number"
                  min={1}
                  max={1000}
                  required
                  value={count}
                  onInput={(event) => setCount(event.currentTarget.value)}
                />
                <button>Start collection</button>
              </div>
            )}
          </Labelled>
        </form>
        <Options {...field} keys={['flow']} />
        {records.length > 0 && (
          <pre class="log" aria-label="Sample" tabIndex={0}>
            {records.map(({ input }) => `${input}\n`).join('')}
          </pre>
        )}
        {preview.value && <p class="muted">{plural(records.length, 'record')} sampled.</p>}
      </Card>
      <Card
        title="Output fields"
        note="Types are inferred from the sample. A record that lacks a field gets NULL."
      >
        <Simulated preview={preview}>{(table) => <Fields {...props} table={table} />}</Simulated>
      </Card>
    </>
  );
}
