import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { lines, simpleConfig, until, Workspace } from '../support/workspace.ts';
import { apply, card, expectText, field, openPage, press, visit } from './browser.ts';
import { startConsole } from './support.ts';

const saved = (space) => parse(space.read('skidway.yaml'));

const taskXml = (space, repository, attributes = '') => `<SyncLogsConfiguration>
  <SyncLogsRepository repositoryDirectory="${space.path(repository)}" />
  <SyncLogsNode repositoryDirectory="web" ${attributes}>
    <SyncLogsDirectory syncDirectory="${space.path('logs')}" filesToInclude="*.log" />
  </SyncLogsNode>
</SyncLogsConfiguration>`;

test('every Data Sync action', async (context) => {
  const space = new Workspace();
  for (const name of ['a', 'b']) space.write(`logs/${name}.log`, lines(name, 1, 100));
  for (const folder of ['repository', 'slow']) space.write(`${folder}/.keep`, '');
  space.write('web.xml', taskXml(space, 'repository'));
  space.write('slow.xml', taskXml(space, 'slow', 'readDataThroughput="2048" dataBlocksSize="1024"'));
  const { url } = await startConsole(space, { timeZone: 'UTC' });
  const page = await openPage(context, url, { timezoneId: 'UTC', locale: 'en-GB' });
  const [task, dialog] = [card(page, 'web'), page.getByRole('dialog')];
  const copy = (name) => space.read(`repository/web/${name}.log`);

  await visit(page, 'Data Sync');
  await press(page, 'New Task');
  await field(page, 'Name').fill('web');
  await field(page, 'Description').fill('The web servers');
  await field(page, 'Path').fill(space.path('web.xml'));
  await field(page, 'Schedule').fill('0 30 2 1 1 ?');
  await expectText(field(page, 'Next runs'), /^(1 Jan \d{4}, 02:30:00\s*){5}$/);
  await press(page, 'Test connectivity');
  await expectText(card(page, 'Connectivity'), 'The test passed');
  await press(page, 'Review and save');
  await apply(page);
  expect(saved(space).syncTasks).toEqual({
    web: {
      type: 'mirror',
      description: 'The web servers',
      path: space.path('web.xml'),
      schedule: '0 30 2 1 1 ?',
    },
  });

  await press(task, 'Dry run');
  await expectText(dialog, /fetch.*a\.log/);
  await press(dialog, 'Close');
  expect(copy('a')).toBe('');
  await press(task, 'Execute');
  await expectText(task, 'in 1 run');
  expect([copy('a'), copy('b')]).toEqual([lines('a', 1, 100), lines('b', 1, 100)]);

  space.remove('repository/web/a.log');
  const damaged = copy('b').replace('b-50', 'X-50');
  space.write('repository/web/b.log', damaged);
  await press(task, 'Verify');
  await expectText(dialog, /mismatch\s.*b\.log/);
  await press(dialog, 'Close');

  const force = async (action, runs) => {
    await press(task, action);
    await press(dialog, 'Force the next run');
    await expectText(task, `The next run will do ${action}`);
    await press(task, 'Execute');
    await expectText(task, `in ${runs} runs`);
  };
  await force('Force Log Sync (Checksum mismatch)', 2);
  expect([copy('a'), copy('b')]).toEqual(['', lines('b', 1, 100)]);
  await force('Force Log Sync (All)', 3);
  expect(copy('a')).toBe(lines('a', 1, 100));
  await task.getByText('History and details').click();
  await expectText(
    field(task, 'History'),
    /\(All\)\s+Succeeded.*\(Checksum mismatch\)\s+Succeeded.*Verification\s+Failed.*Execute\s+Succeeded/s,
  );

  await press(task, 'Edit');
  await field(page, 'Schedule').fill('manual');
  await press(page, 'Review and save');
  await apply(page);
  await expectText(task, 'only when asked');

  await press(task, 'Duplicate');
  await field(page, 'Path').fill('slow.xml');
  await press(page, 'Review and save');
  await apply(page);
  space.append('logs/a.log', lines('a', 101, 100_000));
  await press(card(page, 'web-copy'), 'Execute');
  await until(async () =>
    expect(await field(page, 'Progress').evaluate((bar) => bar.position)).toBeGreaterThan(0),
  );
  await press(card(page, 'web-copy'), 'Delete');
  await apply(page);
  await card(page, 'web-copy').waitFor({ state: 'detached' });
  expect(Object.keys(saved(space).syncTasks)).toEqual(['web']);
});

test('a table sync is set up step by step', async (context) => {
  const space = new Workspace();
  const records = [
    { user: 'ann', status: '200', debug: 1 },
    { user: 'bob', status: 'teapot', debug: 2 },
  ];
  space.write('logs/app.log', records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  const { sources } = simpleConfig();
  const { url, get } = await startConsole(space, {
    sources,
    flows: { json: [{ parse: { format: 'json' } }] },
  });
  const page = await openPage(context, url);

  await visit(page, 'Table sync');
  await press(page, 'New table sync');
  await field(page, 'Name').fill('lake');
  await press(page, 'Test connectivity');
  await expectText(card(page, 'Connectivity'), 'The test passed');

  await press(page, 'Next');
  await field(page, 'Active flow').selectOption('json');
  await field(page, 'Sampled data records').fill('5');
  await press(page, 'Start collection');
  await expectText(field(page, 'Sample'), 'teapot');
  await field(page, 'Type of status').selectOption('INT');
  await press(page, 'Delete debug');
  await field(page, 'Name of a new field').fill('region');
  await press(page, 'Add the field');

  await press(page, 'Next');
  await field(page, 'Table').fill('visits');
  await expectText(card(page, 'Table schema'), /logs\.visits\s+Will be created.*region/s);
  await press(page, 'Next');
  await field(page, 'Name of a new column').fill('who');
  await press(page, 'Add the column');
  await field(page, 'Field for who').selectOption('user');

  await press(page, 'Next');
  await expectText(
    card(page, 'Simulated run'),
    /1 row would be written, and 1 would fail.*ann\s+ann.*teapot/s,
  );
  await press(page, 'Next');
  await field(page, 'Flush interval').fill('100ms');
  expect(space.exists('lake')).toBe(false);
  await press(page, 'Review and save');
  await apply(page);
  expect(saved(space).forwarders.lake.appenders.table).toMatchObject({
    table: 'visits',
    fields: { status: 'INT', region: 'STRING' },
    removeFields: ['debug'],
    mapping: { user: expect.arrayContaining(['user', 'who']), status: ['status'] },
  });
  await until(async () => expect((await get('api/status')).json.appenders[0].events.committed).toBeDefined());

  await press(page, 'New table sync');
  await press(page, 'Table');
  await field(page, 'Generation method').selectOption('Use an existing table');
  await field(page, 'Table').selectOption('visits');
  await expectText(card(page, 'Table schema'), /Exists.*status\s+INT/s);
  page.once('dialog', (dialog) => dialog.accept());
  await visit(page, 'Failed records');
  await expectText(card(page, 'lake/table'), 'teapot');
});

test('failed records show their reasons and are retried, and the overview says what is wrong', async (context) => {
  const space = new Workspace();
  space.write('logs/app.log', 'one\ntwo\nthree\n');
  const script = 'test -e open || { echo "the index is closed" >&2; exit 1; }; echo "$(cat)" >> received';
  const config = simpleConfig();
  config.forwarders.archive.appenders = {
    hook: { type: 'exec', command: ['sh', '-c', script] },
    stuck: { type: 'file', fileName: 'skidway.yaml/%X{origin.file}' },
  };
  const { url } = await startConsole(space, config);
  const page = await openPage(context, url);
  await expectText(card(page, 'Needs attention'), /Appender archive\/stuck: .*skidway\.yaml/);

  await visit(page, 'Failed records');
  const failures = card(page, 'archive/hook');
  await expectText(failures, /3 records.*the index is closed/s);
  space.write('open', '');
  await press(failures.getByRole('row').filter({ hasText: 'two' }), 'Retry');
  await expectText(failures, '2 records');
  await until(() => expect(space.read('received')).toBe('two\n'));
  await press(failures, 'Retry all');
  await expectText(page.getByRole('main'), 'No record has failed');
  await until(() => expect(space.read('received')).toBe('two\none\nthree\n'));
});

test('records that a flow set aside can be retried, and a retry that fails again says so', async (context) => {
  const space = new Workspace();
  space.write('logs/app.log', 'good\nbad\n');
  space.write(
    'picky.mjs',
    "export default ({ message }) => { if (message === 'bad') throw new Error('not that'); }",
  );
  const config = simpleConfig({ appender: { flow: 'picky' }, flows: { picky: [{ module: './picky.mjs' }] } });
  const { url, edit } = await startConsole(space, config);
  const page = await openPage(context, url);
  await visit(page, 'Failed records');
  const failures = card(page, 'archive/main');
  await expectText(failures, /1 record that a step of its flow failed on.*not that/s);
  await press(failures, 'Retry');
  await expectText(failures, 'The last retry: 1 of 1 failed again');

  await edit('api/config', [{ path: ['flows', 'picky'], value: [{ drop: { contains: 'noise' } }] }]);
  await press(failures, 'Retry all');
  await expectText(page.getByRole('main'), 'No record has failed');
  await until(() => expect(space.output()).toBe('good\nbad\n'));
});

test('failed records come a page at a time', async (context) => {
  const space = new Workspace();
  space.write('logs/app.log', lines('n', 1, 120));
  space.write('picky.mjs', "export default () => { throw new Error('no'); }");
  const config = simpleConfig({ appender: { flow: 'picky' }, flows: { picky: [{ module: './picky.mjs' }] } });
  const page = await openPage(context, (await startConsole(space, config)).url);
  await visit(page, 'Failed records');
  await expectText(card(page, 'archive/main'), /120 records.*n-120 .*1 to 50 of 120/s);
  await press(page, 'Older');
  await press(page, 'Older');
  await expectText(card(page, 'archive/main'), /n-20 .*n-1 .*101 to 120 of 120/s);
});
