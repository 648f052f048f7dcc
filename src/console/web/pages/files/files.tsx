import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { FileListing, OutputFile } from '../../../../service/output-files.ts';
import type { AppenderStatus } from '../../../../service/status.ts';
import { Select } from '../../forms/controls.tsx';
import { useAnswer } from '../../lib/answers.ts';
import { get, urlOf } from '../../lib/api.ts';
import { baseName, commonFolder, formatSize, plural } from '../../lib/format.ts';
import { goTo, linkTo } from '../../lib/place.ts';
import { useWorld } from '../../lib/world.ts';
import { Errors } from '../../parts/health.tsx';
import { Icon } from '../../parts/icon.tsx';
import { Card, Empty, NewLink, PageHead, When } from '../../parts/layout.tsx';
import { Badge, Notice } from '../../parts/notice.tsx';
import { Pager } from '../../parts/pager.tsx';
import { Table } from '../../parts/table.tsx';
import { Tail } from './tail.tsx';

const PAGE_SIZE = 25;

function ratioOf({ path, bytes, textBytes }: OutputFile): string {
  return textBytes === null || bytes === 0 || !/\.(?:gz|zip|zst)$/i.test(path)
    ? '–'
    : `${(textBytes / bytes).toFixed(1)} : 1`;
}

function Listing({ appender }: { appender: AppenderStatus }): JSX.Element {
  const [offset, setOffset] = useState(0);
  const { value, error } = useAnswer(
    () => get<FileListing>(`files/${appender.name}`, { offset, limit: PAGE_SIZE }),
    offset,
    { everyMs: 3000 },
  );
  const { files = [], count = 0, bytes = 0, missing = [] } = value ?? {};
  const folder = commonFolder(files.filter(({ state }) => state !== 'uploaded').map(({ path }) => path));
  const shownName = ({ path, state }: OutputFile): string =>
    state === 'archiving' && baseName(path).startsWith('.')
      ? baseName(path).replace(/^\.(.*)\.\w+\.skidway-rolled$/, '$1')
      : state === 'uploaded'
        ? baseName(path)
        : path.slice(folder.length);
  return (
    <Card
      title="Archives"
      note={count > 0 && `${plural(count, 'file')}, ${formatSize(bytes)} on disk, in ${folder}`}
      actions={<Pager offset={offset} pageSize={PAGE_SIZE} count={count} onMove={setOffset} />}
    >
      {error && <Notice tone="bad">{error.message}</Notice>}
      {missing.length > 0 && (
        <Notice tone="warn">
          Gone, though retention did not take {missing.length === 1 ? 'it' : 'them'}:{' '}
          {missing.slice(0, 5).map(baseName).join(', ')}
          {missing.length > 5 && ` and ${missing.length - 5} more`}.
        </Notice>
      )}
      {value && count === 0 && <p class="muted">It has written no file yet.</p>}
      {files.length > 0 && (
        <Table
          label="Files"
          rows={files}
          keyOf={({ key }) => key}
          columns={[
            [
              'Name',
              (file) => (
                <>
                  <span class="mono">{shownName(file)}</span>{' '}
                  {file.state !== 'archived' && (
                    <Badge tone={file.state === 'writing' ? 'ok' : 'info'}>{file.state}</Badge>
                  )}
                </>
              ),
              'breaks',
            ],
            ['Last write', ({ modifiedAt }) => <When time={modifiedAt} />, 'number minor'],
            ['Size', (file) => formatSize(file.bytes), 'number'],
            [
              'Uncompressed',
              ({ textBytes }) => (textBytes === null ? '–' : formatSize(textBytes)),
              'number minor',
            ],
            ['Ratio', ratioOf, 'number'],
            [
              'Download',
              (file) => (
                <a
                  class="button quiet square"
                  download
                  aria-label={`Download ${shownName(file)}`}
                  href={urlOf(`files/${appender.name}/download`, { key: file.key })}
                >
                  <Icon name="download" />
                </a>
              ),
              'number slim',
            ],
          ]}
        />
      )}
    </Card>
  );
}

export function Files({ place }: { place: string[] }): JSX.Element {
  const appenders = useWorld().status.appenders.filter(({ type }) => type === 'file');
  const appender = appenders.find(({ name }) => name === place.join('/')) ?? appenders[0];
  if (!appender)
    return (
      <>
        <PageHead title="Files" />
        <Empty
          icon="file"
          title="No files are being written"
          note="The live tail and the archives of each file appender appear here."
        >
          <NewLink href={linkTo('forwarders', 'new')}>New forwarder</NewLink>
        </Empty>
      </>
    );
  return (
    <>
      <PageHead title="Files" note={appender.description}>
        <Select
          aria-label="Appender"
          value={appender.name}
          choices={appenders.map(({ name }) => name)}
          onChoose={(name) => goTo('files', ...name.split('/'))}
        />
      </PageHead>
      <Errors of={appender} />
      <Tail key={`tail ${appender.name}`} appender={appender.name} />
      <Listing key={appender.name} appender={appender} />
    </>
  );
}
