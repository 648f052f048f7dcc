import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { nodesOf } from '../../src/sync/mirror/nodes.ts';
import { skidway } from '../support/command.ts';
import { parsed } from '../support/engine.ts';
import { mirrorConfig, repositorySpace } from './support.ts';

const DAY_MS = 86_400_000;
const agent = (host) => ({ type: 'agent', url: `https://${host}:7421`, token: 'secret' });
const accounts = {
  web: agent('web'),
  gate: agent('gate'),
  side: agent('side'),
  fleet: { type: 'agent', token: 'secret' },
};
const account = (name) => `<Account classKey="xpolog.eye.media.remote.RemoteXplgAccount" name="${name}"/>`;

const XML = `<SyncLogsConfiguration>
  <SyncLogsRepository repositoryDirectory="/mnt/repo/" timeToKeep="30" />
  <Checksum interval="30m" algorithm="MD5" mailRecipients="a@example.com; b@example.com" enabled="true" retryAttempts="3" />
  <ProxyRemote>${account('gate')}</ProxyRemote>
  <NotificationsService failureNumberOfRetries="2" failureRetriesTime="-1" failureNotificationKeepSendTime="100000">
    <Notifications supportedTypes="FILE_COMPLETED, TASK_FAILED" sendForEach="true" sendInBackground="true" sendAtEnd="false" failureNotificationKeepSendTime="500">
      <Tasks>
        <xpoTask exePath="sh -c 'echo [NOTIFICATION_TIME] >> log.txt'" name="Log" />
        <xpoTask MailAccountToId="ops@example.com" MailSubject="Alerte générale" classKey="xpolog.eye.automation.tasks.mail.MailTask" />
        <xpoTask classKey="xpolog.eye.automation.tasks.restapi.RestApiTask" method="PUT" url="https://hub/log?a=1&amp;b=2">
          <Param key="data" value="{&quot;a&quot;:&quot;b&quot;}"/>
        </xpoTask>
      </Tasks>
    </Notifications>
  </NotificationsService>
  <SyncLogsNode repositoryDirectory="one" key="k1" multiReaders="true" numberOfReaders="10"
                maxQueueSize="5000000000" dataBlocksSize="65536" readDataThroughput="80000000">
    <Remote>${account('web')}</Remote>
    <SyncLogsDirectory syncDirectory="/opt/app/" repositoryDirectory="logs"
                       filesToInclude="*.log,a{1,2}.zip" filesToExclude="*.gz" subdirsScanLevel="10"
                       directoriesToInclude="Apps*" directoriesToExclude="tmp"
                       timeInterval="2" timeIntervalUnit="days" markCompletedTime="10000" />
  </SyncLogsNode>
  <SyncLogsNode repositoryDirectory="two">
    <ProxyRemote>${account('side')}</ProxyRemote>
    <Checksum interval="2h" algorithm="SHA-1" enabled="false" retryAttempts="0" />
    <SyncLogsDirectory syncDirectory="/var/log" filesToInclude="" subdirsScanLevel="" markCompletedTime="5" />
  </SyncLogsNode>
</SyncLogsConfiguration>
`;

function load(xml, task = {}) {
  const space = repositorySpace();
  space.write('task.xml', xml);
  return parsed(space, { accounts, syncTasks: { logs: { type: 'mirror', path: 'task.xml', ...task } } });
}

describe('a task XML', () => {
  test('gives every attribute to its option, and a node its defaults', async () => {
    const config = await load(XML);
    expect(config.syncTasks.logs).toMatchObject({
      repository: '/mnt/repo',
      timeToKeep: 30 * DAY_MS,
      notifications: {
        failureNumberOfRetries: 2,
        failureNotificationKeepSendTime: 100_000,
        rules: [
          {
            types: ['FILE_COMPLETED', 'TASK_FAILED'],
            sendForEach: true,
            sendInBackground: true,
            sendAtEnd: false,
            failureNotificationKeepSendTime: 500,
            tasks: [
              { type: 'script', name: 'Log', command: ['sh', '-c', 'echo [NOTIFICATION_TIME] >> log.txt'] },
              { type: 'mail', to: ['ops@example.com'], subject: 'Alerte générale' },
              { type: 'rest', method: 'PUT', url: 'https://hub/log?a=1&b=2', params: { data: '{"a":"b"}' } },
            ],
          },
        ],
      },
    });
    expect(config.syncTasks.logs.notifications.failureRetriesTime).toBeUndefined();
    expect(nodesOf(config.syncTasks.logs, config)).toMatchObject([
      {
        name: 'one',
        key: 'k1',
        account: 'web',
        proxies: ['gate'],
        checksum: {
          enabled: true,
          algorithm: 'MD5',
          interval: 1_800_000,
          retryAttempts: 3,
          mailRecipients: ['a@example.com', 'b@example.com'],
        },
        multiReaders: true,
        numberOfReaders: 10,
        maxQueueSize: 5_000_000_000,
        dataBlocksSize: 65_536,
        readDataThroughput: 80_000_000,
        directories: [
          {
            syncDirectory: '/opt/app',
            home: 'one/logs',
            timeInterval: 2 * DAY_MS,
            markCompletedTime: 10_000,
            filter: {
              filesToInclude: ['*.log', 'a{1,2}.zip'],
              filesToExclude: ['*.gz'],
              directoriesToInclude: ['Apps*'],
              directoriesToExclude: ['tmp'],
              depth: 10,
            },
          },
        ],
      },
      {
        isLocal: true,
        proxies: ['side'],
        checksum: { enabled: false, algorithm: 'SHA-1', interval: 7_200_000, retryAttempts: 0 },
        multiReaders: false,
        numberOfReaders: -1,
        maxQueueSize: 52_428_800,
        dataBlocksSize: 1_048_576,
        directories: [{ home: 'two', filter: { filesToInclude: [], depth: undefined } }],
      },
    ]);
  });

  test.for([
    ['years', 365],
    ['months', 30],
    ['weeks', 7],
    ['Day', 1],
    ['hours', 1 / 24],
    ['mins', 1 / 1440],
    ['minutes', 1 / 1440],
  ])('counts timeInterval in %s', async ([unit, days]) => {
    const { syncTasks } = await load(XML.replace('"days"', `"${unit}"`));
    expect(syncTasks.logs.nodes[0].directories[0].timeInterval).toBeCloseTo(2 * days * DAY_MS);
  });

  test.for(
    Object.entries({
      'CRLF and a byte-order mark': `\uFEFF${XML.replaceAll('\n', '\r\n')}`,
      'UTF-16': Buffer.from(`\uFEFF${XML}`, 'utf16le'),
      'Latin-1': Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${XML}`, 'latin1'),
      'other letter case': XML.replaceAll('SyncLogsNode', 'syncLogsNode')
        .replaceAll('timeToKeep', 'TimeToKeep')
        .replaceAll('"true"', '"TRUE"')
        .replace('MD5', 'md5')
        .replace('SHA-1', 'sha1'),
      'spaces in values, comments and a namespace': XML.replaceAll(/="(\d+|web|true)"/g, '=" $1 "').replace(
        '>',
        ' xmlns="urn:x"><!-- logs -->',
      ),
    }),
  )('is the same with %s', async ([, saved]) => {
    expect((await load(saved)).syncTasks).toEqual((await load(XML)).syncTasks);
  });

  test.for([
    [
      'timeToKeep="30"',
      'timeToKeep="a month"',
      'line 2: <SyncLogsRepository timeToKeep>: "a month" is not a number of days',
    ],
    ['timeToKeep="30"', 'timeToKeep="0"', 'line 2: <SyncLogsRepository timeToKeep>: must be more than 0'],
    [
      ' repositoryDirectory="/mnt/repo/"',
      '',
      'line 2: <SyncLogsRepository repositoryDirectory>: this attribute is required',
    ],
    [/<SyncLogsRepository.*/, '', 'line 1: <SyncLogsConfiguration>: it needs a <SyncLogsRepository>'],
    ['"MD5"', '"CRC32"', 'line 3: <Checksum algorithm>: "CRC32" is not a known choice: use MD5 or SHA-1'],
    ['"30m"', '"30"', 'line 3: <Checksum interval>: "30" is not a duration'],
    [' retryAttempts="3"', '', 'line 3: <Checksum retryAttempts>: this attribute is required'],
    ['<ProxyRemote>', '<Checksum/><ProxyRemote>', 'line 4: <Checksum>: there is one already, on line 3'],
    ['name="gate"', 'name="fleet"', 'line 4: <Account name>: the account "fleet" has no url'],
    [
      'TASK_FAILED',
      'TASK_FAILD',
      'line 6: <Notifications supportedTypes>: "TASK_FAILD" is not a known choice: did you mean',
    ],
    ["log.txt'", 'log.txt', 'line 8: <xpoTask exePath>: the command cannot be split'],
    ['mail.MailTask', 'sms.SmsTask', 'line 9: <xpoTask>: give it an exePath'],
    ['https://hub', 'hub', 'line 10: <xpoTask url>: write an address'],
    ['https://hub', 'https://<hub>', 'line 10: the XML is not well-formed'],
    ['"one"', '"../one"', 'line 16: <SyncLogsNode repositoryDirectory>: "../one" could lead out'],
    [
      'multiReaders="true"',
      'multiReaders="maybe"',
      'line 16: <SyncLogsNode multiReaders>: "maybe" is not a known choice',
    ],
    [
      'numberOfReaders="10"',
      'numberOfReaders="0"',
      'line 16: <SyncLogsNode numberOfReaders>: must be from 1',
    ],
    ['"65536"', '"big"', 'line 17: <SyncLogsNode dataBlocksSize>: "big" is not a size'],
    ['name="web"', 'name="Web"', 'line 18: <Account name>: there is no account "Web": did you mean "web"?'],
    [/RemoteXplgAccount" name="web/, 'S3Account" name="web', 'line 18: <Account classKey>'],
    ['/opt/app/', 'opt/app', 'line 19: <SyncLogsDirectory syncDirectory>: write an absolute path'],
    ['"logs"', '"/etc"', 'line 19: <SyncLogsDirectory repositoryDirectory>: "/etc" could lead out'],
    [
      'filesToExclude',
      'filesToExlude',
      'line 20: <SyncLogsDirectory filesToExlude>: unknown attribute: did you mean "filesToExclude"?',
    ],
    [
      'Apps*',
      'regex:Apps(',
      'line 21: <SyncLogsDirectory directoriesToInclude>: "regex:Apps(" is not a valid pattern',
    ],
    [
      ' timeIntervalUnit="days"',
      '',
      'line 22: <SyncLogsDirectory timeInterval>: it needs a timeIntervalUnit',
    ],
    [
      '"two"',
      '"one/more"',
      'line 24: <SyncLogsNode repositoryDirectory>: /mnt/repo/one/more overlaps the folder of the node one',
    ],
    ['"two"', '"two" key="k1"', 'line 24: <SyncLogsNode key>: another node has the key'],
    [
      '<Checksum interval="2h"',
      '<Checksums interval="2h"',
      'line 26: <Checksums>: unknown element inside <SyncLogsNode>: did you mean "Checksum"?',
    ],
    [' markCompletedTime="5"', '', 'line 27: <SyncLogsDirectory>: it needs a markCompletedTime'],
  ])('with %s as %j says where and what', async ([from, to, message]) => {
    const error = await load(XML.replace(from, to)).catch((thrown) => thrown);
    expect(error.message).toContain(`task.xml, ${message}`);
    expect(error.message).not.toContain('problems');
  });

  test('has all its mistakes listed at once, and must be there', async () => {
    const twice = XML.replace('"MD5"', '"X"').replace('name="web"', 'name=""');
    await expect(load(twice)).rejects.toThrow(/line 3: .*\n.*line 18: /);
    await expect(load(XML, { path: 'other.xml' })).rejects.toThrow('cannot read other.xml');
    await expect(load(XML, { timeToKeep: '1d' })).rejects.toThrow('takes this from its XML');
  });
});

describe('a task in YAML', () => {
  const directories = [{ syncDirectory: '/var/log' }];
  const task = (...nodes) => ({
    type: 'mirror',
    repository: 'repo',
    nodes: nodes.map((node) => ({ directories, ...node })),
  });
  const loadTasks = (syncTasks) => parsed(repositorySpace(), { accounts, syncTasks });

  test('makes 40 nodes of one list', async () => {
    const hosts = Array.from({ length: 40 }, (_, at) => `web-${at}`);
    const config = await loadTasks({ logs: task({ hosts, account: 'fleet', repositoryDirectory: 'web' }) });
    const nodes = nodesOf(config.syncTasks.logs, config);
    expect(nodes.map(({ name, host, home }) => [name, host, home])).toEqual(
      hosts.map((host) => [host, host, `web/${host}`]),
    );
  });

  test.for([
    [{ logs: { type: 'mirror' } }, 'give it the path of a task XML, or a repository and nodes'],
    [{ logs: task({ account: 'fleet' }) }, 'the account "fleet" has no url'],
    [{ logs: task({ hosts: ['a'] }) }, 'hosts need an account'],
    [{ logs: task({ hosts: ['../a'], account: 'fleet' }) }, 'is not a host'],
    [{ logs: task({ hosts: ['a', 'a'], account: 'fleet' }) }, 'overlaps the folder of the node a'],
    [{ logs: task({ repositoryDirectory: '.' }) }, 'name a folder inside the repository'],
    [{ a: task({ account: 'web' }), b: { ...task({}), repository: 'repo/web' } }, 'of the task a'],
  ])('refuses %j', async ([syncTasks, message]) => {
    await expect(loadTasks(syncTasks)).rejects.toThrow(message);
  });
});

test('check explains the task, and confirms the repository and its free space', async () => {
  const space = repositorySpace();
  const checksum = { algorithm: 'MD5', interval: '2h', mailRecipients: 'ops@example.com' };
  space.write('logs/app.log', 'one\n');
  space.configure(mirrorConfig(space, { task: { checksum, timeToKeep: '30d' } }));
  const { code, stdout, stderr } = await skidway(space, ['check', '--connect']);
  expect(stdout + stderr).toMatch(/MD5 checksums every 2h.*repo has [\d.]+ \w+ free.*kept for 30d/s);
  expect(stdout + stderr).toMatch(/no account of the type smtp/);
  expect([code, stdout + stderr]).toEqual([0, expect.stringContaining('Files to mirror: 1, of 4 B')]);
  space.remove('repo');
  const missing = await skidway(space, ['check']);
  expect(missing.code).not.toBe(0);
  expect(missing.stdout + missing.stderr).toContain('repo is not a folder');
});

test("check warns of a script that cannot be run, such as that of Flux's example", async () => {
  const space = repositorySpace();
  const tasks = [
    'cmd /c echo [NOTIFICATION_TIME] >> log.txt',
    './absent',
    'sh -c "echo $SKIDWAY_FILE > a"',
  ].map((command) => ({ type: 'script', command }));
  space.configure(mirrorConfig(space, { task: { notifications: { rules: { tasks } } } }));
  const { code, stdout, stderr } = await skidway(space, ['check']);
  expect([code, ...(stdout + stderr).match(/A script alert.*/g)]).toEqual([
    0,
    expect.stringContaining("Write sh -c 'COMMAND' in place of cmd /c COMMAND"),
    expect.stringContaining('./absent is missing'),
  ]);
});

test('the example in config/ mirrors and forwards', async () => {
  const space = repositorySpace();
  for (const name of ['mirror.yaml', 'mirror.xml'])
    space.write(name, readFileSync(new URL(`../../config/${name}`, import.meta.url)));
  space.rename('repo', 'repository');
  space.write('logs/shop/app.log', 'sold\n');
  expect(await skidway(space, ['run', '--once', '--quiet', '-c', 'mirror.yaml'])).toMatchObject({
    code: 0,
    stderr: '',
  });
  expect([space.files('repository'), space.files()]).toEqual([
    { 'here/shop/app.log': 'sold\n' },
    { 'all.log': 'here app.log sold\n' },
  ]);
});
