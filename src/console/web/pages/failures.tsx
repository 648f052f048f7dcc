import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { RetryOutcome } from '../../../pipeline/figures.ts';
import type { FailedRecord } from '../../../pipeline/failures.ts';
import type { Failures as Found } from '../../../service/failures.ts';
import { useAnswer } from '../lib/answers.ts';
import { get, post } from '../lib/api.ts';
import { plural } from '../lib/format.ts';
import { useWorld } from '../lib/world.ts';
import { Card, Empty, PageHead, When } from '../parts/layout.tsx';
import { Badge, Notice } from '../parts/notice.tsx';
import { Pager } from '../parts/pager.tsx';
import { type Column, Table } from '../parts/table.tsx';

const PAGE_SIZE = 50;
const LONGEST_SHOWN = 2000;

const COLUMNS: Column<FailedRecord>[] = [
  ['When', ({ time }) => <When time={time} />, 'tight'],
  ['Reason', ({ reason }) => reason, 'wraps'],
  [
    'Record',
    ({ message }) => (
      <div class="record">
        {message.length > LONGEST_SHOWN ? `${message.slice(0, LONGEST_SHOWN)}…` : message}
      </div>
    ),
    'mono wraps',
  ],
];

function RetryNotice({ offered, waiting, failedAgain }: RetryOutcome): JSX.Element | null {
  if (waiting > 0)
    return (
      <Notice tone="info">
        Trying {plural(offered, 'record')} again, with {waiting} to go.
      </Notice>
    );
  return failedAgain > 0 ? (
    <Notice tone="bad">
      The last retry: {failedAgain} of {offered} failed again.
    </Notice>
  ) : null;
}

function OfAppender({
  appender,
  totals,
  onRetried,
}: Found & { onRetried: () => Promise<void> }): JSX.Element {
  const { canRun, tell, status, refresh: refreshStatus } = useWorld();
  const [offset, setOffset] = useState(0);
  const { value, refresh } = useAnswer(
    () => get<Found[]>('failures', { target: appender, limit: PAGE_SIZE, offset }),
    [offset, totals],
    { everyMs: 2000 },
  );
  const { failed = [], setAside = [] } = value?.[0] ?? {};
  const lastRetry = status.appenders.find(({ name }) => name === appender)?.lastRetry;
  const retry = (ids?: string[]): void =>
    void post(`failures/${appender}/retry`, { ids })
      .catch((error: Error) => tell(error.message, 'bad'))
      .then(() => Promise.all([onRetried(), refresh(), refreshStatus()]));
  const state: Column<FailedRecord> = [
    'State',
    ({ isPermanent }) => (
      <Badge tone={isPermanent ? 'bad' : 'warn'}>{isPermanent ? 'Given up' : 'Will be retried'}</Badge>
    ),
    'tight',
  ];
  const actions: Column<FailedRecord>[] = canRun
    ? [['Action', ({ id }) => <button onClick={() => retry([id])}>Retry</button>, 'number slim']]
    : [];
  const notes = [
    totals.failed > 0 && `${plural(totals.failed, 'record')} that it could not deliver.`,
    totals.setAside > 0 &&
      `${plural(totals.setAside, 'record')} that a step of its flow failed on. A retry goes through the flow again.`,
  ];
  return (
    <Card
      title={appender}
      note={notes.filter(Boolean).join(' ')}
      actions={canRun && <button onClick={() => retry()}>Retry all</button>}
    >
      {lastRetry && <RetryNotice {...lastRetry} />}
      {failed.length > 0 && (
        <Table
          label={`Failed records of ${appender}`}
          rows={failed}
          keyOf={({ id }) => id}
          columns={[...COLUMNS, state, ...actions]}
        />
      )}
      {setAside.length > 0 && (
        <Table
          label={`Records set aside by ${appender}`}
          rows={setAside}
          keyOf={({ id }) => id}
          columns={[...COLUMNS, ...actions]}
        />
      )}
      <Pager
        offset={offset}
        pageSize={PAGE_SIZE}
        count={Math.max(totals.failed, totals.setAside)}
        onMove={setOffset}
      />
    </Card>
  );
}

export function Failures(): JSX.Element {
  const { value, error, refresh } = useAnswer(() => get<Found[]>('failures', { limit: 1 }), 'failures', {
    everyMs: 2000,
  });
  const found = value?.filter(({ totals }) => totals.failed + totals.setAside > 0);
  return (
    <>
      <PageHead title="Failed records" note="Each is kept with its reason." />
      {error && <Notice tone="bad">{error.message}</Notice>}
      {found?.map((each) => (
        <OfAppender key={each.appender} {...each} onRetried={refresh} />
      ))}
      {found?.length === 0 && (
        <Empty
          icon="check"
          title="No record has failed"
          note="One that a destination refuses, that a step fails on, or that does not fit its table, would wait here to be tried again."
        />
      )}
    </>
  );
}
