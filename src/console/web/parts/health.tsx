// What any component's status says of it.
import type { JSX } from 'preact';
import type { Details } from '../../../pipeline/figures.ts';
import { EVENT_LEVELS, type EventName } from '../../../platform/events.ts';
import type { ComponentStatus, Counter, ServiceStatus } from '../../../service/status.ts';
import { asList, asText, type Values } from '../forms/schema.ts';
import { formatCount, formatSize, inWords, plural } from '../lib/format.ts';
import { useWorld } from '../lib/world.ts';
import { Facts, When } from './layout.tsx';
import { Badge, Notice, type Tone } from './notice.tsx';
import { Table } from './table.tsx';

const MOST_ROWS = 100;
const RECENT_MS = 3_600_000;

export const eventsOf = ({ events }: ComponentStatus): [EventName, Counter][] =>
  (Object.entries(events) as [EventName, Counter][]).sort(([, a], [, b]) => b.lastAt.localeCompare(a.lastAt));

/** Warnings of the last hour. A failure counts only while it lasts, and is then among `errors`. */
export function recentWarnings(component: ComponentStatus): [EventName, Counter][] {
  return eventsOf(component).filter(
    ([name, { lastAt }]) =>
      name !== 'failed' &&
      ['warn', 'error'].includes(EVENT_LEVELS[name]) &&
      Date.now() - Date.parse(lastAt) < RECENT_MS,
  );
}

export function toneOf(component: ComponentStatus): Tone {
  return component.errors.length > 0 ? 'bad' : recentWarnings(component).length > 0 ? 'warn' : 'ok';
}

export function HealthBadge({ of }: { of: readonly ComponentStatus[] }): JSX.Element {
  const tones = of.map(toneOf);
  if (useWorld().isStale) return <Badge tone="off">Unknown</Badge>;
  if (tones.length === 0) return <Badge tone="off">Off</Badge>;
  if (tones.includes('bad')) return <Badge tone="bad">Failing</Badge>;
  return tones.includes('warn') ? <Badge tone="warn">Warnings</Badge> : <Badge tone="ok">Healthy</Badge>;
}

/** A forwarder's running appenders, with the sources that they depend on. */
export function withSources(
  appenders: readonly ComponentStatus[],
  forwarder: Values,
  { sources }: ServiceStatus,
): ComponentStatus[] {
  const names = asList(forwarder.sources).map(asText);
  return appenders.length === 0 ? [] : [...appenders, ...sources.filter(({ name }) => names.includes(name))];
}

export function Errors({ of, isNamed }: { of: ComponentStatus; isNamed?: boolean }): JSX.Element {
  return (
    <>
      {of.errors.slice(0, 10).map((error) => (
        <Notice key={error} tone="bad">
          {isNamed && <strong>{of.name}: </strong>}
          {error}
        </Notice>
      ))}
    </>
  );
}

function factOf(key: string, value: unknown): JSX.Element | string {
  if (typeof value === 'number') return /bytes$/i.test(key) ? formatSize(value) : formatCount(value);
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value !== 'string') return '–';
  return /^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(value) ? <When time={value} /> : value;
}

export function DetailsView({ details = {} }: { details: Details | undefined }): JSX.Element {
  const entries = Object.entries(details);
  const facts = entries.filter(([, value]) => !Array.isArray(value));
  const tables = entries.filter(
    (entry): entry is [string, Record<string, never>[]] => Array.isArray(entry[1]) && entry[1].length > 0,
  );
  return (
    <>
      {facts.length > 0 && <Facts facts={facts.map(([key, value]) => [inWords(key), factOf(key, value)])} />}
      {tables.map(([name, rows]) => (
        <div key={name}>
          <h3>
            {inWords(name)} {rows.length > MOST_ROWS && `(${MOST_ROWS} of ${plural(rows.length, 'row')})`}
          </h3>
          <Table
            label={inWords(name)}
            rows={rows.slice(0, MOST_ROWS)}
            columns={[...new Set(rows.flatMap(Object.keys))].map((key) => [
              inWords(key),
              (row: Record<string, unknown>) => factOf(key, row[key]),
            ])}
          />
        </div>
      ))}
    </>
  );
}
