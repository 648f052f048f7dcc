import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { AppenderStatus, ComponentStatus } from '../../../../service/status.ts';
import type { Pipeline } from '../../../api/status.ts';
import type { Point, Rates } from '../../../pulse.ts';
import { useAnswer } from '../../lib/answers.ts';
import { get } from '../../lib/api.ts';
import { formatCount, formatRate, formatSize, inWords, plural } from '../../lib/format.ts';
import { linkTo } from '../../lib/place.ts';
import { useWorld } from '../../lib/world.ts';
import { Chart } from '../../parts/chart.tsx';
import { Dialog } from '../../parts/dialog.tsx';
import { DetailsView, Errors, eventsOf, recentWarnings } from '../../parts/health.tsx';
import { Card, Empty, NewLink, PageHead, When } from '../../parts/layout.tsx';
import { Badge, Notice, withCode } from '../../parts/notice.tsx';
import { Table } from '../../parts/table.tsx';
import { Diagram, type Kind } from './diagram.tsx';

const KEPT_MS = 15 * 60_000;
const MOST_TROUBLES = 12;
const MOST_LAGGING = 20;

interface Throughput {
  readonly points: Point[];
  readonly appenders: Record<string, Rates>;
}

/** Only new points are fetched, each time that the status is. */
function useThroughput(): Throughput {
  const { status } = useWorld();
  const known = useRef({ points: [] as Point[], status, beat: 0 });
  if (known.current.status !== status)
    known.current = { ...known.current, status, beat: known.current.beat + 1 };
  const { value } = useAnswer(async () => {
    const { points } = known.current;
    const fresh = await get<Throughput>('throughput', { afterMs: points.at(-1)?.timeMs ?? 0 });
    const all = [...points, ...fresh.points];
    known.current.points = all.filter(({ timeMs }) => timeMs > all.at(-1)!.timeMs - KEPT_MS);
    return { ...fresh, points: known.current.points };
  }, known.current.beat);
  return value ?? { points: [], appenders: {} };
}

function Tile({ name, value, note }: { name: string; value: string; note: string }): JSX.Element {
  return (
    <div class="card tile">
      <dt>{name}</dt>
      <dd>
        <strong>{value}</strong> <small>{note}</small>
      </dd>
    </div>
  );
}

function Troubles({ components }: { components: [Kind, ComponentStatus][] }): JSX.Element | null {
  const troubles = [
    ...components.flatMap(([kind, { name, errors }]) =>
      errors.map((error) => ({ tone: 'bad' as const, kind, name, text: withCode(error) })),
    ),
    ...components.flatMap(([kind, each]) =>
      recentWarnings(each).map(([, { lastMessage, lastAt }]) => ({
        tone: 'warn' as const,
        kind,
        name: each.name,
        text: (
          <>
            {withCode(lastMessage)} <When time={lastAt} />
          </>
        ),
      })),
    ),
  ];
  if (troubles.length === 0) return null;
  return (
    <Card
      title="Needs attention"
      note={troubles.length > MOST_TROUBLES && `The first ${MOST_TROUBLES} of ${troubles.length}.`}
    >
      {troubles.slice(0, MOST_TROUBLES).map(({ tone, kind, name, text }, index) => (
        <Notice key={index} tone={tone}>
          <strong>
            {inWords(kind)} {name}:
          </strong>{' '}
          {text}
        </Notice>
      ))}
    </Card>
  );
}

function Inspector({
  kind,
  component,
  onClose,
}: {
  kind: Kind;
  component: ComponentStatus;
  onClose: () => void;
}): JSX.Element {
  const events = eventsOf(component);
  const behind = (kind === 'appender' ? (component as AppenderStatus).lag : [])
    .filter(({ bytes }) => bytes > 0)
    .sort((a, b) => b.bytes - a.bytes);
  const hasFiles = kind === 'appender' && component.type === 'file';
  return (
    <Dialog
      title={`${inWords(kind)} ${component.name}`}
      onClose={onClose}
      footer={
        hasFiles && (
          <a class="button" href={linkTo('files', ...component.name.split('/'))}>
            Its files
          </a>
        )
      }
    >
      {component.description && <p>{component.description}</p>}
      <Errors of={component} />
      <DetailsView details={component.details} />
      {behind.length > 0 && (
        <Table
          label="Lag"
          rows={behind.slice(0, MOST_LAGGING)}
          columns={[
            ['Behind in', ({ name }) => name, 'mono'],
            ['By', ({ bytes }) => formatSize(bytes), 'number'],
          ]}
        />
      )}
      {events.length === 0 ? (
        <p class="muted">It has reported nothing.</p>
      ) : (
        <div>
          <h3>Events</h3>
          <Table
            label="Events"
            rows={events}
            columns={[
              ['Event', ([name]) => inWords(name), 'tight'],
              ['Count', ([, { count }]) => formatCount(count), 'number'],
              ['Last', ([, { lastAt }]) => <When time={lastAt} />, 'tight'],
              ['Message', ([, { lastMessage }]) => withCode(lastMessage), 'wraps'],
            ]}
          />
        </div>
      )}
    </Dialog>
  );
}

export function Overview(): JSX.Element {
  const { status, config, isStale } = useWorld();
  const { tasks, sources, appenders } = status;
  const components = (
    Object.entries({ task: tasks, source: sources, appender: appenders }) as [
      Kind,
      readonly ComponentStatus[],
    ][]
  ).flatMap(([kind, all]) => all.map((each): [Kind, ComponentStatus] => [kind, each]));
  const { points, appenders: rates } = useThroughput();
  const pipeline = useAnswer(
    () => get<Pipeline>('pipeline'),
    [config?.revision, config?.isRunning, components.map(([, { name }]) => name)],
  );
  const [chosen, setChosen] = useState<[Kind, string]>();
  const inspected = components.find(([kind, { name }]) => kind === chosen?.[0] && name === chosen[1]);

  if (components.length === 0)
    return (
      <>
        <PageHead title="Overview" />
        <Empty
          icon="pulse"
          title="Nothing is running yet"
          note="A forwarder sends logs into rolling files. A sync task fetches them from other hosts first."
        >
          <div class="actions">
            <NewLink href={linkTo('forwarders', 'new')}>New forwarder</NewLink>
            <NewLink href={linkTo('sync', 'new')} isMain={false}>
              New Task
            </NewLink>
          </div>
        </Empty>
      </>
    );

  const failing = components.filter(([, { errors }]) => errors.length > 0).length;
  const verdict = failing > 0 ? `${failing} of ${components.length} failing` : 'Everything is working';
  const last = points.at(-1);
  const timesMs = points.map(({ timeMs }) => timeMs);
  const sum = <T,>(all: readonly T[], of: (each: T) => number | undefined): number =>
    all.reduce((total, each) => total + (of(each) ?? 0), 0);
  const lost = sum(sources, ({ bytesLost }) => bytesLost);
  return (
    <>
      <PageHead title="Overview">
        <Badge tone={isStale || failing > 0 ? 'bad' : 'ok'}>{isStale ? 'Not answering' : verdict}</Badge>
      </PageHead>
      <Troubles components={components} />
      <dl class="tiles">
        <Tile
          name="Records"
          value={`${formatCount(last?.records ?? 0)}/s`}
          note={`${formatCount(sum(appenders, ({ totals }) => totals?.records))} so far`}
        />
        <Tile
          name="Written"
          value={formatRate(last?.bytesWritten ?? 0)}
          note={`${formatSize(sum(appenders, ({ totals }) => totals?.bytesWritten))} so far`}
        />
        <Tile
          name="Lag"
          value={formatSize(sum(appenders, ({ lagBytes }) => lagBytes))}
          note={lost > 0 ? `${formatSize(lost)} lost` : 'nothing lost'}
        />
        <Tile
          name="Rolls"
          value={formatCount(sum(appenders, ({ events }) => events.rolled?.count))}
          note={`by ${plural(appenders.filter(({ type }) => type === 'file').length, 'file appender')}`}
        />
      </dl>
      <Card title="Pipeline">
        {pipeline.value && (
          <Diagram
            status={status}
            pipeline={pipeline.value}
            rates={rates}
            onChoose={(...which) => setChosen(which)}
          />
        )}
      </Card>
      <div class="halves">
        <Card title="Throughput">
          <Chart
            label="Bytes read and written each second"
            timesMs={timesMs}
            format={formatRate}
            lines={[
              { label: 'Read', color: '#6b83f0', values: points.map(({ bytesRead }) => bytesRead) },
              { label: 'Written', color: '#14a394', values: points.map(({ bytesWritten }) => bytesWritten) },
            ]}
          />
        </Card>
        <Card title="Lag">
          <Chart
            label="Bytes not yet forwarded"
            timesMs={timesMs}
            format={formatSize}
            lines={[
              {
                label: 'Not yet forwarded',
                color: '#d9901a',
                values: points.map(({ lagBytes }) => lagBytes),
              },
            ]}
          />
        </Card>
      </div>
      {inspected && (
        <Inspector kind={inspected[0]} component={inspected[1]} onClose={() => setChosen(undefined)} />
      )}
    </>
  );
}
