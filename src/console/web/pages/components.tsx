// The parts that forwarders and tasks refer to by name.
import type { JSX } from 'preact';
import { entriesIn, NOUNS } from '../forms/draft.ts';
import { DraftTest, Editor, EntryFields, Unfinished } from '../forms/editor.tsx';
import { asList, asMap, asText, isOn, typeOf } from '../forms/schema.ts';
import { inWords } from '../lib/format.ts';
import { linkTo } from '../lib/place.ts';
import { useWorld } from '../lib/world.ts';
import { EntryActions } from '../parts/entry-actions.tsx';
import { HealthBadge } from '../parts/health.tsx';
import { Card, NewLink, PageHead } from '../parts/layout.tsx';
import { Badge } from '../parts/notice.tsx';
import { type Column, Table } from '../parts/table.tsx';

const NOTES = {
  sources: 'Where records come from.',
  flows: 'Steps that filter and reshape records.',
  accounts: 'Connections to other hosts and services.',
};

type Listed = keyof typeof NOTES;

function summaryOf(entry: unknown): string {
  if (Array.isArray(entry)) return entry.flatMap((step) => Object.keys(asMap(step))).join(' › ');
  const { paths, urls, url, host, servers, endpoint, task, stream, logstore } = asMap(entry);
  return asList(paths ?? urls ?? url ?? host ?? servers ?? endpoint ?? task ?? stream ?? logstore)
    .map(asText)
    .join(', ');
}

function Listing({ section }: { section: Listed }): JSX.Element {
  const { config, status, canEdit } = useWorld();
  const rows = Object.entries(entriesIn(config?.data, section));
  const columns: Column<[string, unknown]>[] = [
    ['Name', ([name]) => <strong>{name}</strong>, 'eighth'],
    ['Type', ([, entry]) => typeOf(entry) || 'flow', 'eighth'],
    [section === 'flows' ? 'Steps' : 'Where', ([, entry]) => summaryOf(entry), 'mono wraps'],
  ];
  if (section === 'sources')
    columns.push([
      'State',
      ([name, entry]) => {
        const running = status.sources.filter((source) => source.name === name);
        return running.length === 0 && isOn(entry) ? (
          <Badge tone="off">Unused</Badge>
        ) : (
          <HealthBadge of={running} />
        );
      },
    ]);
  if (canEdit)
    columns.push([
      'Actions',
      ([name]) => (
        <div class="actions">
          <EntryActions section={section} name={name} page={['components', section]} />
        </div>
      ),
      'last slim',
    ]);
  return (
    <Card
      title={inWords(section)}
      note={NOTES[section]}
      actions={
        <NewLink
          href={linkTo('components', section, 'new')}
          isMain={false}
        >{`New ${NOUNS[section]}`}</NewLink>
      }
    >
      {rows.length > 0 ? (
        <Table label={inWords(section)} rows={rows} keyOf={([name]) => name} columns={columns} />
      ) : (
        config?.data && <p class="muted">There are none yet.</p>
      )}
    </Card>
  );
}

export function Components({ place: [section = '', ...place] }: { place: string[] }): JSX.Element {
  if (Object.hasOwn(NOTES, section))
    return (
      <Editor section={section as Listed} place={place} page="components">
        <div class="beside">
          <Card title={inWords(NOUNS[section as Listed])}>
            <EntryFields />
          </Card>
          <aside class="stack">
            <Unfinished />
            {section !== 'flows' && (
              <Card title="Connectivity">
                <DraftTest />
              </Card>
            )}
          </aside>
        </div>
      </Editor>
    );
  return (
    <>
      <PageHead title="Components" note="What forwarders and tasks refer to by name." />
      {(Object.keys(NOTES) as Listed[]).map((each) => (
        <Listing key={each} section={each} />
      ))}
    </>
  );
}
