import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { importExistJobs } from '../../src/config/importers/exist-jobs.ts';
import { nextRunMs } from '../../src/platform/schedule.ts';
import { parseXml } from '../../src/platform/xml.ts';
import { load } from '../config/support.ts';
import { skidway, startService } from '../support/command.ts';
import { until, Workspace } from '../support/workspace.ts';
import { standIn } from './servers.ts';

const TOP = '/db/apps/teidictjson/data';
const AT_START = 'class="org.fryske_akademy.exist.jobs.DataSyncTask" type="system" period="10" repeat="0"';
const AT_TWO =
  'class="org.fryske_akademy.exist.jobs.DataSyncTaskCron" type="system" cron-trigger="0 0 2 ? * *"';

function job(attributes, parameters = {}) {
  const all = Object.entries({ collection: `xmldb:exist://${TOP}`, datadir: '/data', ...parameters });
  return `<job ${attributes}>\n${all.map(([name, value]) => `<parameter name="${name}" value="${value}"/>`).join('')}</job>\n`;
}

const confOf = (...jobs) => `<exist>\n<scheduler>\n${jobs.join('')}</scheduler></exist>`;
const imported = (...jobs) => importExistJobs(parseXml(confOf(...jobs)), '/opt/exist/etc/conf.xml');

/** A folder with a file to publish and the configuration that the command makes of these jobs. */
async function movedIn(...attributes) {
  const space = new Workspace();
  const server = await standIn(space);
  vi.stubEnv('EXIST_URL', server.account.url).stubEnv('EXIST_PASSWORD', server.account.password);
  onTestFinished(() => vi.unstubAllEnvs());
  space.write('data/word.xml', '<word/>');
  const text = confOf(...attributes.map((each) => job(each, { datadir: space.path('data') })));
  space.write('conf.xml', Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'));
  const { stdout } = await skidway(space, ['import', 'conf.xml']);
  space.write('skidway.yaml', stdout);
  const expectPublished = () =>
    until(async () => expect(await server.contents(TOP)).toEqual({ 'word.xml': '<word/>' }));
  return { space, yaml: stdout, expectPublished };
}

test('the start-up job runs when the service starts', async () => {
  const { space, yaml, expectPublished } = await movedIn(AT_START);
  expect(parse(yaml).syncTasks['teidictjson-data']).toMatchObject({ collection: TOP, schedule: 'startup' });
  await startService(space);
  await expectPublished();
});

test('the cron job is due at two, and runs', async () => {
  const { space, yaml, expectPublished } = await movedIn(AT_TWO);
  const { schedule } = (await load(yaml)).syncTasks['teidictjson-data'];
  expect(nextRunMs(schedule, Date.parse('2025-01-06T12:00Z'), 'UTC')).toBe(Date.parse('2025-01-07T02:00Z'));
  expect((await skidway(space, ['run', '--once'])).code).toBe(0);
  await expectPublished();
});

test('both jobs for one collection become one task that does both', async () => {
  const { space, yaml, expectPublished } = await movedIn(AT_START, AT_TWO);
  expect(Object.values(parse(yaml).syncTasks)).toMatchObject([
    { schedule: '0 0 2 ? * *', runAtStartup: true },
  ]);
  await startService(space);
  await expectPublished();
});

test('carries over every parameter, and names what it cannot', () => {
  const { config, notes } = imported(
    job('CLASS=" DataSyncTask " name="Wörter sync" period="90000" delay="5000" repeat="3"', {
      collection: 'xmldb:exist://db:8080/exist/xmlrpc/db/my%20words',
      datadir: 'words/${env:X}',
      RemoveNotInSource: 'False',
      removeNotInSource: 'true',
      clearCache: 'false',
      owner: ' pub ',
      group: '',
      colour: 'red',
    }),
    '<job class="org.exist.storage.DataBackup" period="1"/>',
  );
  expect(config.accounts.exist.url).toBe('http://db:8080/exist');
  expect(config.syncTasks).toEqual({
    'Worter-sync': {
      type: 'collection',
      account: 'exist',
      collection: '/db/my words',
      datadir: '/opt/exist/etc/words/$${env:X}',
      removeNotInSource: false,
      clearCache: false,
      owner: 'pub',
      schedule: '90s',
    },
  });
  for (const word of ['given twice', 'colour', 'relative', 'delay of 5s', 'after 4 runs', 'DataBackup'])
    expect(notes.join('\n')).toContain(word);
});

test('a job that overlaps another is switched off', async () => {
  const { config, notes } = imported(job(AT_TWO), job(AT_TWO, { collection: `${TOP}/more` }));
  expect(Object.values((await load(JSON.stringify(config))).syncTasks).map(({ enabled }) => enabled)).toEqual(
    [true, false],
  );
  expect(notes.at(-1)).toContain('line 5 is switched off');
});

test.each([
  [job('class="DataSyncTask"'), 'line 3: the job has neither a cron-trigger nor a period'],
  [job('class="DataSyncTask" period="10s"'), 'is not a whole number'],
  [job('class="DataSyncTask" cron-trigger="0 2 * * 1"'), 'is not a Quartz cron line'],
  [job('class="DataSyncTask" cron-trigger="0 0 2 L-2 * ?"'), 'is not offered'],
  [job(AT_START, { datadir: '' }), 'lacks <parameter name="datadir"'],
  [job(AT_START, { collection: '/db/apps' }), 'what others own'],
  [job(AT_START, { removeNotInSource: 'no' }), 'write true or false'],
  ['<job xquery="/db/a.xq" period="1"/>', 'it has no <job> of the class DataSyncTask'],
])('refuses %s', (text, message) => {
  expect(() => imported(text)).toThrow(message);
});
