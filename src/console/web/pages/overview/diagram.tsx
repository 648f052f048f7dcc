// Each appender has a row, with its flow beside it. Sources and tasks stand level with what they feed.
import type { ComponentChildren, JSX } from 'preact';
import type { ComponentStatus, ServiceStatus, TaskStatus } from '../../../../service/status.ts';
import type { Pipeline } from '../../../api/status.ts';
import type { Rates } from '../../../pulse.ts';
import { formatRate, formatSize, fromNow } from '../../lib/format.ts';
import { toneOf } from '../../parts/health.tsx';

export type Kind = 'task' | 'source' | 'appender';

/** In pixels, as the style sheet has them. */
const ROW = 68;
const NODE = 56;

interface Wire {
  readonly from: number;
  readonly to: number;
  readonly isBusy: boolean;
}

/** A row for each name, as near as can be to the middle of the rows that it feeds. */
function placed(names: readonly string[], fed: (name: string) => number[]): Map<string, number> {
  const wishes = names.map((name) => {
    const rows = fed(name);
    return { name, wish: rows.length > 0 ? rows.reduce((sum, row) => sum + row) / rows.length : Infinity };
  });
  let free = 0;
  return new Map(
    wishes
      .sort((a, b) => a.wish - b.wish || 0)
      .map(({ name, wish }) => {
        const row = wish === Infinity ? free : Math.max(wish, free);
        free = row + 1;
        return [name, row];
      }),
  );
}

function Wires({ wires, height }: { wires: readonly Wire[]; height: number }): JSX.Element {
  const y = (row: number): number => row * ROW + NODE / 2;
  return (
    <svg
      class="wires"
      viewBox={`0 0 100 ${height}`}
      height={height}
      preserveAspectRatio="none"
      aria-hidden="true"
    >
      {wires.map(({ from, to, isBusy }) => (
        <path
          key={`${from} ${to}`}
          class={isBusy ? 'busy' : undefined}
          d={`M0 ${y(from)}C55 ${y(from)} 45 ${y(to)} 100 ${y(to)}`}
        />
      ))}
    </svg>
  );
}

function Column({
  title,
  height,
  children,
}: {
  title: string;
  height: number;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class="column">
      <h3>{title}</h3>
      <div style={{ '--height': `${height}px` }}>{children}</div>
    </div>
  );
}

function taskNote({ enabled, current, nextRunAt, schedule }: TaskStatus): string {
  if (current) return current.kind === 'follow' ? 'following' : 'running';
  return !enabled ? 'off' : nextRunAt ? `due ${fromNow(nextRunAt)}` : schedule;
}

export function Diagram(props: {
  status: ServiceStatus;
  pipeline: Pipeline;
  rates: Record<string, Rates>;
  onChoose: (kind: Kind, name: string) => void;
}): JSX.Element {
  const { status, pipeline, rates, onChoose } = props;
  const rows = status.appenders.map((appender, row) => ({
    appender,
    row,
    ...(pipeline.appenders[appender.name] ?? { sources: [], flow: undefined }),
    rate: rates[appender.name] ?? { bytesRead: 0, bytesWritten: 0 },
  }));
  const namesOf = (all: readonly ComponentStatus[]): string[] => all.map(({ name }) => name);
  const sourceRows = placed(namesOf(status.sources), (name) =>
    rows.filter(({ sources }) => sources.includes(name)).map(({ row }) => row),
  );
  const readersOf = (task: string): number[] =>
    [...sourceRows].filter(([name]) => pipeline.tasks[name] === task).map(([, row]) => row);
  const taskRows = placed(namesOf(status.tasks), readersOf);
  const height = Math.max(rows.length - 1, 0, ...sourceRows.values(), ...taskRows.values()) * ROW + NODE;

  const node = (kind: Kind, component: ComponentStatus, row: number, note: string): JSX.Element => (
    <button
      key={component.name}
      class={`node ${toneOf(component)}`}
      style={{ '--top': `${row * ROW}px` }}
      onClick={() => onChoose(kind, component.name)}
    >
      <strong>{component.name}</strong>
      <small>
        {[component.errors.length > 0 ? 'failing' : component.type, note].filter(Boolean).join(' · ')}
      </small>
    </button>
  );
  const inOrder = <T extends ComponentStatus>(all: readonly T[], places: Map<string, number>): T[] =>
    all.toSorted((a, b) => places.get(a.name)! - places.get(b.name)!);

  return (
    <div class="diagram">
      {status.tasks.length > 0 && (
        <>
          <Column title="Sync tasks" height={height}>
            {inOrder(status.tasks, taskRows).map((task) =>
              node('task', task, taskRows.get(task.name)!, taskNote(task)),
            )}
          </Column>
          <Wires
            height={height}
            wires={status.tasks.flatMap(({ name, current }) =>
              readersOf(name).map((to) => ({ from: taskRows.get(name)!, to, isBusy: current !== null })),
            )}
          />
        </>
      )}
      <Column title="Sources" height={height}>
        {inOrder(status.sources, sourceRows).map((source) =>
          node(
            'source',
            source,
            sourceRows.get(source.name)!,
            source.bytesLost > 0 ? `${formatSize(source.bytesLost)} lost` : '',
          ),
        )}
      </Column>
      <Wires
        height={height}
        wires={rows.flatMap(({ sources, row, rate }) =>
          sources
            .filter((name) => sourceRows.has(name))
            .map((name) => ({ from: sourceRows.get(name)!, to: row, isBusy: rate.bytesRead > 0 })),
        )}
      />
      <Column title="Flows" height={height}>
        {rows.map(({ appender, row, flow, rate }) => (
          <div
            key={appender.name}
            class={`node flow ${flow === undefined ? 'plain' : ''} ${rate.bytesRead > 0 ? 'busy' : ''}`}
            style={{ '--top': `${row * ROW}px` }}
          >
            <strong>{flow ?? 'All data'}</strong>
            {flow !== undefined && <small>{pipeline.flows[flow]?.join(' › ')}</small>}
          </div>
        ))}
      </Column>
      <Wires
        height={height}
        wires={rows.map(({ row, rate }) => ({ from: row, to: row, isBusy: rate.bytesRead > 0 }))}
      />
      <Column title="Appenders" height={height}>
        {rows.map(({ appender, row, rate }) =>
          node(
            'appender',
            appender,
            row,
            formatRate(rate.bytesWritten) +
              (appender.lagBytes > 0 ? ` · ${formatSize(appender.lagBytes)} behind` : ''),
          ),
        )}
      </Column>
    </div>
  );
}
