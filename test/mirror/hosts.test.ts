import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { systemClock } from '../../src/platform/clock.ts';
import { skidway, startService } from '../support/command.ts';
import { startEngine } from '../support/engine.ts';
import { freePort, startAgent, startLink, startProxy, startSshd } from '../support/hosts.ts';
import { startMailServer } from '../support/mail.ts';
import { lines, until } from '../support/workspace.ts';
import { mirrorConfig, openMirror, repositorySpace } from './support.ts';

const through = (link, account) => ({ ...account, url: `https://127.0.0.1:${link.port}` });

const taskXml = (space, hookPort) => `<SyncLogsConfiguration>
  <SyncLogsRepository repositoryDirectory="${space.path('repo')}/" timeToKeep="30" />
  <Checksum interval="30m" algorithm="MD5" mailRecipients="ops@example.com" enabled="true" retryAttempts="3" />
  <ProxyRemote><Account classKey="xpolog.eye.media.remote.RemoteXplgAccount" name="gate"/></ProxyRemote>
  <NotificationsService failureNumberOfRetries="2" failureRetriesTime="-1" failureNotificationKeepSendTime="100000">
    <Notifications supportedTypes="FILE_COMPLETED" sendForEach="true" sendInBackground="false" sendAtEnd="false">
      <Tasks>
        <xpoTask exePath="sh -c 'echo [NOTIFICATION_TIME] [FILE_NOTIFICATION_TYPE] >> log.txt'" name="Log Notification" />
        <xpoTask classKey="xpolog.eye.automation.tasks.restapi.RestApiTask" method="POST" url="http://127.0.0.1:${hookPort}/logger" name="API Notification">
          <Param key="data" value="{&quot;a&quot;:&quot;b&quot;}"/>
        </xpoTask>
      </Tasks>
    </Notifications>
    <Notifications supportedTypes="FILE_READ_FAILURE,FILE_WRITE_FAILURE,TASK_FAILED" sendForEach="true" sendInBackground="false" sendAtEnd="false">
      <Tasks>
        <xpoTask MailAccountToId="ops@example.com" MailSubject="Flux Alert" classKey="xpolog.eye.automation.tasks.mail.MailTask" name="Email Notification" />
      </Tasks>
    </Notifications>
  </NotificationsService>
  <SyncLogsNode repositoryDirectory="data-server-1" key="node-1" multiReaders="true" numberOfReaders="10">
    <Remote>
      <Account classKey="xpolog.eye.media.remote.RemoteXplgAccount" name="data-server-1"/>
    </Remote>
    <SyncLogsDirectory syncDirectory="${space.path('logs')}/" repositoryDirectory="logs"
                       filesToInclude="*.log,*.zip" filesToExclude="*.gz" subdirsScanLevel="10"
                       timeInterval="1" timeIntervalUnit="days" markCompletedTime="10000" />
  </SyncLogsNode>
</SyncLogsConfiguration>`;

test("Flux's own example runs through a hub, a proxy and an agent", async () => {
  const space = repositorySpace();
  const [agent, post] = [await startAgent(space), await startMailServer(space)];
  const [proxy, calls] = [await startProxy(space, [agent.port]), []];
  const hook = createServer(
    (request, response) => void text(request).then((body) => (calls.push(body), response.end())),
  );
  await once(hook.listen(0, '127.0.0.1'), 'listening');
  space.cleanUps.push(() => hook.close());
  space.write('task.xml', taskXml(space, hook.address().port));
  space.configure({
    ...mirrorConfig(space, { appender: { layout: '%X{origin.host} %m%n' } }),
    accounts: { 'data-server-1': agent.account, gate: proxy.account, post: post.account },
    syncTasks: { logs: { type: 'mirror', path: 'task.xml', schedule: 'manual' } },
  });
  const wanted = { 'app.log': 'one\n', 'deep/er/data.zip': 'PK\x03\x04' };
  for (const [name, content] of Object.entries({
    ...wanted,
    'old.log': 'x\n',
    'a.txt': 'x\n',
    'app.log.1.gz': 'x\n',
  })) {
    space.write(`logs/${name}`, content, 'w');
    space.age(`logs/${name}`, name === 'old.log' ? 2 * 86_400_000 : 60_000);
  }

  const hub = await startService(space);
  expect(await skidway(space, ['sync', 'run', 'logs'])).toMatchObject({ code: 0 });
  expect(space.names('repo')).toEqual(Object.keys(wanted).map((name) => `data-server-1/logs/${name}`));
  await until(() => expect(space.read('out/app.log')).toBe('data-server-1 one\n'));
  expect(space.read('log.txt')).toMatch(/^(?:\d{4}\S+ FILE_COMPLETED\n){2}$/);
  expect(calls.map((body) => new URLSearchParams(body).get('data'))).toEqual(['{"a":"b"}', '{"a":"b"}']);
  expect(space.read('.skidway/log/metricevent.log')).toMatch(
    /event.data-sync.end.*"node-1".*"data-server-1"/,
  );
  expect(await skidway(space, ['sync', 'verify', 'logs'])).toMatchObject({ code: 0 });

  await proxy.run.kill();
  for (const mails of [0, 2]) {
    expect(await skidway(space, ['sync', 'run', 'logs'])).toMatchObject({ code: 1 });
    expect(post.mails.map(({ raw }) => raw.includes('Subject: Flux Alert'))).toEqual(Array(mails).fill(true));
  }
  expect(await hub.kill()).toBe(0);
});

test('a transfer that is cut in mid-line splits no line, and resumes with the bytes that it lacks', async () => {
  const space = repositorySpace();
  const agent = await startAgent(space);
  const link = await startLink(space, agent.port);
  const accounts = { web: { ...through(link, agent.account), compression: 'never' } };
  const { run, sync, forward, clock } = await openMirror({ accounts, node: { account: 'web' } }, { space });
  const all = lines('a', 1, 300_000);
  space.write('logs/app.log', all);
  space.age('logs/app.log', 10 * 86_400_000);
  link.cutAt = 3_000_000;
  expect((await run()).outcome).toBe('failed');
  clock.shiftMs += 86_400_000;
  const part = await forward();
  expect([part.length > 0, all.startsWith(part)]).toEqual([true, true]);
  const left = Buffer.byteLength(all) - space.read('repo/web/app.log', 'latin1').length;
  const { bytes, wireBytes } = await sync();
  expect([bytes, wireBytes >= left && wireBytes < left + 10_000]).toEqual([left, true]);
  expect((await forward()) === all).toBe(true);
});

test('hosts share an account, and a dead or silent one delays neither the others nor their next runs', async () => {
  const space = repositorySpace();
  const agent = await startAgent(space);
  const silent = await startLink(space, agent.port);
  silent.isStalled = true;
  const hosts = [silent.port, await freePort(), agent.port].map((port) => `127.0.0.1:${port}`);
  const parts = {
    accounts: { fleet: { ...agent.account, url: undefined, timeout: '1h' } },
    task: { schedule: '50ms' },
    node: { account: 'fleet', hosts },
  };
  const { status } = await openMirror(parts, { space, clock: systemClock, mode: 'scheduled' });
  for (const number of [1, 2, 3]) {
    space.append('logs/app.log', lines('a', number));
    await until(() => expect(space.read(`repo/web/${hosts[2]}/app.log`)).toBe(lines('a', 1, number)));
  }
  expect(status()).toMatchObject({ history: [], current: { failures: [{ node: hosts[1] }] } });
});

test.for(['local', 'agent', 'sftp'])(
  'continuous over %s keeps up with appends, new folders and rotation',
  async (type, context) => {
    const space = repositorySpace();
    const agent = type === 'agent' ? await startAgent(space) : undefined;
    const web =
      type === 'sftp'
        ? { ...(await startSshd(context, space)).account, pollInterval: '20ms' }
        : (agent?.account ?? { type });
    const parts = { accounts: { web }, task: { schedule: 'continuous' }, node: { account: 'web' } };
    const { config, close, copies, status } = await openMirror(parts, {
      space,
      clock: systemClock,
      mode: 'scheduled',
    });
    await startEngine(space, config);
    const steps = [
      (line) => space.write('logs/app.log', line),
      (line) => space.append('logs/app.log', line),
      (line) => space.write('logs/new/er/app.log', line),
      (line) => (space.rename('logs/app.log', 'logs/app.log.1'), space.write('logs/app.log', line)),
      (line) => (space.append('logs/app.log', line), agent?.restart()),
    ];
    for (const [index, step] of steps.entries()) {
      await Promise.resolve(step(lines('a', index + 1)));
      await until(() => expect(space.read('out/app.log')).toBe(lines('a', 1, index + 1)));
    }
    await until(() => expect(status().current.failures).toEqual([]));
    await close();
    expect([copies(), space.names('repo').length]).toEqual([space.files('logs'), 3]);
  },
);

test('the soak, in short: every process is killed, and every line arrives once', () => {
  const soak = fileURLToPath(new URL('../../bench/mirror/soak.js', import.meta.url));
  const { status, stdout } = spawnSync(
    process.execPath,
    [soak, '--faults', '6', '--rotate', '100KB', '--json'],
    { encoding: 'utf8' },
  );
  const result = JSON.parse(stdout);
  expect(result).toMatchObject({
    forwarded: { lost: 0, repeated: 0, torn: 0, misordered: 0 },
    differing: [],
    leftovers: [],
    complaints: [],
  });
  expect([result.rotations > 0, status]).toEqual([true, 0]);
});
