import type { JSX } from 'preact';
import type { TaskStatus } from '../../../../service/status.ts';
import { DraftTest, Editor, EntryFields, Unfinished } from '../../forms/editor.tsx';
import { formatSize, plural } from '../../lib/format.ts';
import { linkTo } from '../../lib/place.ts';
import { useWorld } from '../../lib/world.ts';
import { EntryActions } from '../../parts/entry-actions.tsx';
import { DetailsView, Errors, HealthBadge } from '../../parts/health.tsx';
import { Card, Empty, Facts, NewLink, PageHead, When } from '../../parts/layout.tsx';
import { Badge, Notice } from '../../parts/notice.tsx';
import { FORCES, History, Outcome, Progress } from './runs.tsx';
import { TaskActions } from './task-actions.tsx';

/** A shorter run shows no progress, which would only make the page jump. */
const BRIEF_RUN_MS = 500;

function Task({ task }: { task: TaskStatus }): JSX.Element {
  const { canRun } = useWorld();
  const { name, type, description, enabled, schedule, nextRunAt, current, history, forced, totals, details } =
    task;
  const [last] = history;
  return (
    <Card
      title={name}
      note={description}
      badge={
        current && current.kind !== 'follow' ? (
          <Badge tone="info">Running</Badge>
        ) : (
          <HealthBadge of={enabled ? [task] : []} />
        )
      }
      actions={<EntryActions section="syncTasks" name={name} page={['sync']} />}
    >
      <Facts
        facts={[
          ['Type', type],
          ['Runs', schedule],
          ['Next run', nextRunAt ? <When time={nextRunAt} /> : '–'],
          [
            'Last run',
            last ? (
              <>
                <Outcome run={last} /> <When time={last.startedAt} />
              </>
            ) : (
              'never'
            ),
          ],
          ['Copied', `${formatSize(totals.bytes)} in ${plural(totals.runs, 'run')}`],
        ]}
      />
      <Errors of={task} />
      {forced.length > 0 && (
        <Notice tone="info">
          The next run will do {forced.map((force) => FORCES[force]).join(' and ')}.
        </Notice>
      )}
      {canRun && <TaskActions task={task} />}
      {current && current.durationMs > BRIEF_RUN_MS && <Progress run={current} />}
      {(last || details) && (
        <details>
          <summary>History and details</summary>
          <div class="stack">
            <DetailsView details={details} />
            {last && (
              <div>
                <h3>Runs</h3>
                <History runs={history} />
              </div>
            )}
          </div>
        </details>
      )}
    </Card>
  );
}

export function Tasks({ place }: { place: string[] }): JSX.Element {
  const { tasks } = useWorld().status;
  if (place.length > 0)
    return (
      <Editor section="syncTasks" place={place} page="sync">
        <div class="beside">
          <Card title="Task">
            <EntryFields />
          </Card>
          <aside class="stack">
            <Unfinished />
            <Card title="Connectivity" note="Checks the task and logs in to its hosts. Nothing is copied.">
              <DraftTest />
            </Card>
          </aside>
        </div>
      </Editor>
    );
  const create = <NewLink href={linkTo('sync', 'new')}>New Task</NewLink>;
  return (
    <>
      <PageHead title="Data Sync" note="Tasks that copy files between hosts.">
        {tasks.length > 0 && create}
      </PageHead>
      {tasks.map((task) => (
        <Task key={task.name} task={task} />
      ))}
      {tasks.length === 0 && (
        <Empty
          icon="sync"
          title="No sync tasks yet"
          note="A mirror collects logs from other hosts, as a task XML says. A collection publishes a folder to eXist-db or WebDAV."
        >
          {create}
        </Empty>
      )}
    </>
  );
}
