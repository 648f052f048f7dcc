import type { JSX } from 'preact';
import type { FailedRecord } from '../../../pipeline/failures.ts';
import type { Failures as Found } from '../../../service/failures.ts';
import { useAnswer } from '../lib/answers.ts';
import { get, post } from '../lib/api.ts';
import { plural } from '../lib/format.ts';
import { useWorld } from '../lib/world.ts';
import { Card, Empty, PageHead, When } from '../parts/layout.tsx';
import { Badge, Notice } from '../parts/notice.tsx';
import { type Column, Table } from '../parts/table.tsx';

const LIMIT = 100;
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

const counted = (records: readonly FailedRecord[]): string =>
  records.length >= LIMIT ? `The latest ${LIMIT} records` : plural(records.length, 'record');

function SetAside({ appender, stateDir, setAside }: Omit<Found, 'failed' | 'totals'>): JSX.Element {
  return (
    <>
      <Notice tone="info">
        <p>
          {counted(setAside)} that a step of its flow failed on. There is no Retry for these, as records enter
          a flow only from a source. Their text and origins are in <code>{stateDir}/set-aside.jsonl</code>.
          Mend the flow, and then do one of these:
        </p>
        <ul>
          <li>
            Send only these, by adding them to a log that the forwarder reads:{' '}
            <code>jq -r .message set-aside.jsonl &gt;&gt; LOG</code>. Every appender that reads the log gets
            them.
          </li>
          <li>
            Send their whole file or source to this appender: <code>skidway replay FILE --to {appender}</code>
            . It gets the other records a second time.
          </li>
        </ul>
        <p>
          To clear this list, delete <code>set-aside.jsonl</code>.
        </p>
      </Notice>
      <Table label={`Records set aside by ${appender}`} rows={setAside} columns={COLUMNS} />
    </>
  );
}

function OfAppender({
  appender,
  stateDir,
  failed,
  setAside,
  onRetried,
}: Found & { onRetried: () => Promise<void> }): JSX.Element {
  const { canRun, tell } = useWorld();
  const retry = (ids?: string[]): void =>
    void post<{ count: number }>(`failures/${appender}/retry`, { ids })
      .then(
        ({ count }) => tell(`Trying ${plural(count, 'record')} again.`),
        (error: Error) => tell(error.message, 'bad'),
      )
      .then(onRetried);
  const columns: Column<FailedRecord>[] = [
    ...COLUMNS,
    [
      'State',
      ({ isPermanent }) => (
        <Badge tone={isPermanent ? 'bad' : 'warn'}>{isPermanent ? 'Given up' : 'Will be retried'}</Badge>
      ),
      'tight',
    ],
  ];
  if (canRun)
    columns.push(['Action', ({ id }) => <button onClick={() => retry([id])}>Retry</button>, 'number slim']);
  return (
    <Card
      title={appender}
      note={failed.length > 0 && `${counted(failed)} that it could not deliver.`}
      actions={canRun && failed.length > 0 && <button onClick={() => retry()}>Retry all</button>}
    >
      {failed.length > 0 && (
        <Table
          label={`Failed records of ${appender}`}
          rows={failed}
          keyOf={({ id }) => id}
          columns={columns}
        />
      )}
      {setAside.length > 0 && <SetAside appender={appender} stateDir={stateDir} setAside={setAside} />}
    </Card>
  );
}

export function Failures(): JSX.Element {
  const { value, error, refresh } = useAnswer(() => get<Found[]>('failures', { limit: LIMIT }), 'failures', {
    everyMs: 2000,
  });
  const found = value?.filter(({ failed, setAside }) => failed.length + setAside.length > 0);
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
          note="One that an agent refuses, or that does not fit its table, would wait here to be tried again."
        />
      )}
    </>
  );
}
