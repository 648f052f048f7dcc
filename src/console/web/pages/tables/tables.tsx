import type { JSX } from 'preact';
import { entriesIn } from '../../forms/draft.ts';
import { Editor } from '../../forms/editor.tsx';
import { asList, asMap, asText, typeOf, type Values } from '../../forms/schema.ts';
import { formatCount, formatSize } from '../../lib/format.ts';
import { linkTo } from '../../lib/place.ts';
import { useWorld } from '../../lib/world.ts';
import { EntryActions } from '../../parts/entry-actions.tsx';
import { DetailsView, Errors, HealthBadge, withSources } from '../../parts/health.tsx';
import { Card, Empty, Facts, NewLink, PageHead } from '../../parts/layout.tsx';
import { firstSources } from '../forwarders/sources-field.tsx';
import { Wizard } from './wizard.tsx';

const NEW_TABLE = { type: 'table', warehouse: 'lake', database: 'logs', table: 'records' };

const tablesIn = (forwarder: unknown): [string, unknown][] =>
  Object.entries(asMap(asMap(forwarder).appenders)).filter(([, appender]) => typeOf(appender) === 'table');

function TableSync({ name, forwarder }: { name: string; forwarder: Values }): JSX.Element {
  const { status } = useWorld();
  const tables = tablesIn(forwarder).map(([appender, options]) => ({
    appender,
    options: asMap(options),
    running: status.appenders.find((each) => each.name === `${name}/${appender}`),
  }));
  return (
    <Card
      title={name}
      note={asText(forwarder.description)}
      badge={
        <HealthBadge
          of={withSources(
            tables.flatMap(({ running }) => running ?? []),
            forwarder,
            status,
          )}
        />
      }
      actions={<EntryActions section="forwarders" name={name} page={['tables']} />}
    >
      {tables.map(({ appender, options, running }) => (
        <div key={appender} class="stack">
          <Facts
            facts={[
              ['Source', asList(forwarder.sources).map(asText).join(', ')],
              [
                'Destination',
                `${asText(options.database)}.${asText(options.table)} in ${asText(options.warehouse ?? options.account)}`,
              ],
              ['Records', formatCount(running?.totals?.records ?? 0)],
              ['Lag', formatSize(running?.lagBytes ?? 0)],
            ]}
          />
          {running && <Errors of={running} />}
          <DetailsView details={running?.details} />
        </div>
      ))}
    </Card>
  );
}

export function Tables({ place }: { place: string[] }): JSX.Element {
  const { config } = useWorld();
  if (place.length > 0)
    return (
      <Editor
        section="forwarders"
        noun="table sync"
        place={place}
        page="tables"
        blank={(data) => ({ sources: firstSources(data), appenders: { table: NEW_TABLE } })}
      >
        <Wizard />
      </Editor>
    );
  const forwarders = Object.entries(entriesIn(config?.data, 'forwarders')).filter(
    ([, each]) => tablesIn(each).length > 0,
  );
  const create = <NewLink href={linkTo('tables', 'new')}>New table sync</NewLink>;
  return (
    <>
      <PageHead title="Table sync" note="Forwarders that write records as rows of an Apache Paimon table.">
        {forwarders.length > 0 && create}
      </PageHead>
      {forwarders.map(([name, forwarder]) => (
        <TableSync key={name} name={name} forwarder={asMap(forwarder)} />
      ))}
      {forwarders.length === 0 && (
        <Empty
          icon="table"
          title="No table syncs yet"
          note="Sample a Logstore or a log file, map its fields to a table, and simulate the run before anything is written."
        >
          {create}
        </Empty>
      )}
    </>
  );
}
