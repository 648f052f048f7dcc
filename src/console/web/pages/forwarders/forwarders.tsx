import type { JSX } from 'preact';
import { entriesIn } from '../../forms/draft.ts';
import { asList, asMap, asText, typeOf, type Values } from '../../forms/schema.ts';
import { formatCount, formatSize } from '../../lib/format.ts';
import { linkTo } from '../../lib/place.ts';
import { useWorld } from '../../lib/world.ts';
import { EntryActions } from '../../parts/entry-actions.tsx';
import { Errors, HealthBadge, withSources } from '../../parts/health.tsx';
import { Card, Empty, NewLink, PageHead, When } from '../../parts/layout.tsx';
import { Table } from '../../parts/table.tsx';
import { ForwarderEditor } from './editor.tsx';

function destinationOf({ fileName, filePattern, database, table, stream, command, path }: Values): string {
  return table === undefined
    ? asList(fileName ?? filePattern ?? stream ?? command ?? path)
        .map(asText)
        .join(' ')
    : `${asText(database)}.${asText(table)}`;
}

function Forwarder({ name, options }: { name: string; options: Values }): JSX.Element {
  const { status } = useWorld();
  const rows = Object.entries(asMap(options.appenders)).map(([appender, each]) => ({
    appender,
    options: asMap(each),
    running: status.appenders.find((one) => one.name === `${name}/${appender}`),
  }));
  const running = rows.flatMap((row) => row.running ?? []);
  const schedule = asText(options.schedule).replace(/^on-arrival$/, '');
  return (
    <Card
      title={name}
      badge={<HealthBadge of={withSources(running, options, status)} />}
      note={`${asText(options.description)} Reads ${asList(options.sources).map(asText).join(', ')}, ${schedule ? `on the schedule ${schedule}` : 'on arrival'}.`}
      actions={<EntryActions section="forwarders" name={name} page={['forwarders']} />}
    >
      {running.map((each) => (
        <Errors key={each.name} of={each} isNamed={rows.length > 1} />
      ))}
      <Table
        label={`Appenders of ${name}`}
        rows={rows}
        columns={[
          [
            'Appender',
            (row) =>
              row.running?.type === 'file' ? (
                <a href={linkTo('files', name, row.appender)}>{row.appender}</a>
              ) : (
                row.appender
              ),
            'eighth',
          ],
          ['Type', (row) => typeOf(row.options), 'eighth minor'],
          ['Flow', (row) => asText(row.options.flow) || <span class="muted">All data</span>, 'eighth minor'],
          ['Destination', (row) => destinationOf(row.options), 'mono breaks'],
          [
            'Records',
            (row) => (row.running ? formatCount(row.running.totals?.records ?? 0) : 'off'),
            'number eighth minor',
          ],
          ['Lag', (row) => row.running && formatSize(row.running.lagBytes), 'number eighth'],
          [
            'Last roll',
            (row) => (row.running?.lastRollAt ? <When time={row.running.lastRollAt} /> : '–'),
            'number eighth minor',
          ],
        ]}
      />
    </Card>
  );
}

export function Forwarders({ place }: { place: string[] }): JSX.Element {
  const { config } = useWorld();
  if (place.length > 0) return <ForwarderEditor place={place} />;
  const forwarders = Object.entries(entriesIn(config?.data, 'forwarders'));
  const create = <NewLink href={linkTo('forwarders', 'new')}>New forwarder</NewLink>;
  return (
    <>
      <PageHead title="Forwarders" note="Each sends the records of its sources to its appenders.">
        {forwarders.length > 0 && create}
      </PageHead>
      {forwarders.map(([name, options]) => (
        <Forwarder key={name} name={name} options={asMap(options)} />
      ))}
      {forwarders.length === 0 && (
        <Empty
          icon="forward"
          title={config?.data ? 'No forwarders yet' : 'Forwarders cannot be listed'}
          note={
            config?.data
              ? 'Choose some logs and a file for them, and see a preview before anything is written.'
              : 'There is no configuration file that can be read. The Overview shows what is running.'
          }
        >
          {create}
        </Empty>
      )}
    </>
  );
}
