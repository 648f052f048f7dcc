import type { JSX } from 'preact';
import type { Simulation } from '../../../../appenders/table/preview.ts';
import { Options } from '../../forms/fields.tsx';
import { Labelled, Select } from '../../forms/controls.tsx';
import { asList, asMap, asText, isTrue, withValue } from '../../forms/schema.ts';
import { plural } from '../../lib/format.ts';
import { Card } from '../../parts/layout.tsx';
import { Badge, Notice } from '../../parts/notice.tsx';
import { type Column, Table } from '../../parts/table.tsx';
import { useTrial } from '../forwarders/previews.tsx';
import { AddByName, Simulated, type StepProps, TypeSelect } from './step.tsx';

const CREATE = 'Create the table automatically';
const USE = 'Use an existing table';

function Schema({ table, options, change }: StepProps & { table: Simulation }): JSX.Element {
  const keys = asList(options.partitionBy).map(asText);
  const partition = (name: string, isKey: boolean): void =>
    change({ partitionBy: isKey ? [...keys, name] : keys.filter((key) => key !== name) });
  return (
    <>
      <p>
        <code>{table.name}</code>{' '}
        <Badge tone={table.exists ? 'ok' : 'info'}>{table.exists ? 'Exists' : 'Will be created'}</Badge>
      </p>
      <Table
        label="Table schema"
        rows={table.columns}
        keyOf={({ name }) => name}
        columns={[
          [
            'Column',
            ({ name, isNew }) => (
              <>
                {name} {isNew && table.exists && <Badge tone="info">new</Badge>}
              </>
            ),
            'mono',
          ],
          [
            'Type',
            ({ name, type, isNew }) =>
              isNew ? (
                <TypeSelect
                  name={name}
                  type={asText(asMap(options.columns)[name] ?? type)}
                  onChoose={(chosen) => change({ columns: withValue(options.columns, name, chosen) })}
                />
              ) : (
                type
              ),
            'slim',
          ],
          [
            'Partition key',
            ({ name, isPartitionKey }) =>
              table.exists ? (
                isPartitionKey && 'yes'
              ) : (
                <input
                  type="checkbox"
                  aria-label={`Partition by ${name}`}
                  checked={keys.includes(name)}
                  onChange={(event) => partition(name, event.currentTarget.checked)}
                />
              ),
          ],
        ]}
      />
    </>
  );
}

export function Destination(props: StepProps): JSX.Element {
  const { appender, field, options, change, preview } = props;
  const creates = isTrue(options.createTable ?? true);
  const tables = useTrial<string[]>('tables', { appender }, !creates);
  const choose = (way: string): void =>
    change(
      way === CREATE
        ? { createTable: undefined }
        : { createTable: false, columns: undefined, partitionBy: undefined, tableOptions: undefined },
    );
  return (
    <>
      <Card title="Destination table">
        <div class="fields">
          <Labelled label="Generation method">
            {(wiring) => (
              <Select {...wiring} value={creates ? CREATE : USE} choices={[CREATE, USE]} onChoose={choose} />
            )}
          </Labelled>
          {creates ? (
            <Options {...field} keys={['table']} />
          ) : (
            <Labelled
              label="Table"
              problems={
                tables.error
                  ? [tables.error.message]
                  : tables.value?.length === 0
                    ? ['The database has no tables.']
                    : []
              }
            >
              {(wiring) => (
                <Select
                  {...wiring}
                  value={asText(options.table)}
                  choices={tables.value ?? []}
                  onChoose={(table) => change({ table })}
                />
              )}
            </Labelled>
          )}
        </div>
      </Card>
      <Card title="Table schema">
        <Simulated preview={preview}>
          {(table) => (table.exists || creates) && <Schema {...props} table={table} />}
        </Simulated>
      </Card>
    </>
  );
}

/** Choosing a field for each column lets one field feed several columns, and never two fields one. */
function Wiring({ table, options, change }: StepProps & { table: Simulation }): JSX.Element {
  const removed = asList(options.removeFields);
  const fields = table.fields.map(({ name }) => name).filter((name) => !removed.includes(name));
  const feeds = new Map(
    options.mapping
      ? Object.entries(asMap(options.mapping)).flatMap(([field, columns]) =>
          asList(columns).map((column) => [asText(column), field] as const),
        )
      : table.columns.flatMap(({ name, field }) =>
          field !== null && fields.includes(field) ? [[name, field] as const] : [],
        ),
  );
  const feed = (column: string, field: string): void => {
    const pairs = [...new Map(feeds).set(column, field)].filter(([, each]) => each !== '');
    change({
      mapping: Object.fromEntries(
        pairs.map(([, each]) => [each, pairs.filter(([, other]) => other === each).map(([name]) => name)]),
      ),
    });
  };
  const unused = fields.filter((name) => ![...feeds.values()].includes(name));
  return (
    <>
      <Table
        label="Mapping"
        rows={table.columns}
        keyOf={({ name }) => name}
        columns={[
          [
            'Source field',
            ({ name }) => (
              <Select
                aria-label={`Field for ${name}`}
                value={feeds.get(name) ?? ''}
                choices={fields}
                none="Nothing"
                onChoose={(field) => feed(name, field)}
              />
            ),
            'slim',
          ],
          ['Column', ({ name }) => `→ ${name}`, 'mono'],
          ['Type', ({ type }) => type],
        ]}
      />
      {unused.length > 0 && (
        <Notice tone="info">These fields have no column of their own: {unused.join(', ')}.</Notice>
      )}
      {isTrue(options.createTable ?? true) && fields.length > 0 && (
        <AddByName noun="column" onAdd={(name) => feed(name, unused[0] ?? fields[0]!)} />
      )}
    </>
  );
}

export function Mapping(props: StepProps): JSX.Element {
  const { options, change, preview } = props;
  return (
    <Card
      title="Field mapping"
      note={
        options.mapping
          ? 'Only the fields that are chosen here are written.'
          : 'Each field goes to the column of the same name.'
      }
      actions={
        options.mapping !== undefined && (
          <button onClick={() => change({ mapping: undefined })}>Map by name</button>
        )
      }
    >
      <Simulated preview={preview}>{(table) => <Wiring {...props} table={table} />}</Simulated>
    </Card>
  );
}

function Rows({ rows, columns }: Simulation): JSX.Element {
  const failed = rows.filter(({ error }) => error !== null).length;
  const cells = columns.map(({ name }, index): Column<Simulation['rows'][number]> => [
    name,
    ({ values }) => (values[index] === null ? <span class="muted">NULL</span> : String(values[index])),
    'mono cut',
  ]);
  return (
    <>
      <Notice tone={failed > 0 ? 'warn' : 'ok'}>
        {plural(rows.length - failed, 'row')} would be written{failed > 0 && `, and ${failed} would fail`}.
      </Notice>
      <Table
        label="Simulated rows"
        rows={rows}
        columns={[
          [
            'Outcome',
            ({ error }) =>
              error === null ? <Badge tone="ok">Written</Badge> : <span class="problem">{error}</span>,
            'outcome',
          ],
          ...cells,
        ]}
      />
    </>
  );
}

export function SimulatedRun({ preview, sample, resample }: StepProps): JSX.Element {
  return (
    <Card
      title="Simulated run"
      note="The sample as the table would get it. Nothing is written."
      actions={<button onClick={() => resample(sample)}>Run it again</button>}
    >
      <Simulated preview={preview}>{(table) => <Rows {...table} />}</Simulated>
    </Card>
  );
}
