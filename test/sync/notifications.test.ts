import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { systemDisk } from '../../src/storage/disk.ts';
import { hastyClock } from '../support/clocks.ts';
import { skidway, startService } from '../support/command.ts';
import { parsed } from '../support/engine.ts';
import { startMailServer } from '../support/mail.ts';
import { lines, rolling, simpleConfig, until, Workspace } from '../support/workspace.ts';
import { runnerOf, untilAborted } from './support.ts';

const script = (line) => ({ type: 'script', command: ['sh', '-c', line] });
const LOG = script('echo "$SKIDWAY_TYPE $SKIDWAY_COUNT $SKIDWAY_FILE" >> alerts');
const ODD_NAME = '$(touch pwned) `x` "[NOTIFICATION_TIME]" &a=\r\nBcc: b';

const completing = (...paths) => ({
  async run(run) {
    for (const path of paths) await run.notify('FILE_COMPLETED', { node: 'web-1', path });
  },
});

describe('a rule', () => {
  test.each([
    [{}, '', 'FILE_COMPLETED 2 b\n'],
    [{ sendForEach: true }, '', 'FILE_COMPLETED 1 a\nFILE_COMPLETED 1 b\n'],
    [{ sendForEach: true, sendAtEnd: false }, 'FILE_COMPLETED 1 a\nFILE_COMPLETED 1 b\n', undefined],
    [{ types: 'file_delete' }, '', ''],
  ])('%j', async (rule, during, after) => {
    const space = new Workspace();
    let seen;
    const task = {
      run: (run) =>
        completing('a', 'b')
          .run(run)
          .then(() => (seen = space.read('alerts'))),
    };
    await runnerOf(space, task, { notifications: { rules: { ...rule, tasks: LOG } } }).run();
    expect([seen, space.read('alerts')]).toEqual([during, after ?? during]);
  });

  test('that neither waits for the end nor sends each gathers for a while', async () => {
    const space = new Workspace();
    const task = {
      run: (run) =>
        completing('a', 'b')
          .run(run)
          .then(() => untilAborted(run)),
    };
    const notifications = { rules: { sendAtEnd: false, tasks: LOG } };
    void runnerOf(space, task, { notifications, clock: hastyClock(1000) }).run();
    await until(() => expect(space.read('alerts')).toBe('FILE_COMPLETED 2 b\n'));
  });

  test('in the background lets the run end first, and a stop waits for it', async () => {
    const space = new Workspace();
    const tasks = [script('until [ -e go ]; do sleep 0.01; done'), LOG];
    const { run, runner } = runnerOf(space, completing('a'), {
      notifications: { rules: { sendInBackground: true, tasks } },
    });
    await run();
    space.write('go', '');
    await runner.stop();
    expect(space.read('alerts')).toBe('FILE_COMPLETED 1 a\n');
  });

  test('goes on past a task that fails, which does not fail the run', async () => {
    const space = new Workspace();
    const tasks = [{ ...script('echo broken >&2; exit 2'), name: 'First' }, LOG];
    const { run, unsent } = runnerOf(space, completing('a'), { notifications: { rules: { tasks } } });
    expect([(await run()).outcome, space.read('alerts')]).toEqual(['ok', 'FILE_COMPLETED 1 a\n']);
    expect(unsent()).toEqual(['The script alert "First" was not sent: sh exited with 2: broken']);
  });
});

describe('failures', () => {
  /** Each run is that of a new process, a minute after the last. Gives which of them alerted. */
  async function alerted(thresholds, failings, options = {}) {
    const [space, clock] = [new Workspace(), hastyClock()];
    const notifications = { ...thresholds, rules: { types: ['FILE_READ_FAILURE'], tasks: LOG } };
    let pattern = '';
    for (const failing of failings) {
      const task = { run: async (run) => failing === 'x' && run.failed('read', { path: 'a' }, 'denied') };
      const { run, runner } = runnerOf(space, task, { notifications, clock, ...options });
      await run();
      await runner.stop();
      pattern += space.exists('alerts') ? '!' : '.';
      space.remove('alerts');
      clock.shiftMs += 60_000;
    }
    return pattern;
  }

  test.each([
    [{}, 'xxxx-xxx', '..!!...!'],
    [{ failureNumberOfRetries: -1 }, 'x-x', '!.!'],
    [{ failureNumberOfRetries: 2, failureRetriesTime: '170s' }, 'xxxxx', '...!!'],
    [{ failureNumberOfRetries: 1, failureNotificationKeepSendTime: '170s' }, 'xxxx-x', '!..!.!'],
  ])('with %j, %s alerts as %s', async (thresholds, failings, expected) => {
    expect(await alerted(thresholds, failings)).toBe(expected);
  });

  test('are repeated by each rule at its own pace', async () => {
    const [space, clock] = [new Workspace(), hastyClock()];
    const rule = (name, own) => ({ types: 'TASK_FAILED', tasks: script(`echo ${name} >> ${name}`), ...own });
    const notifications = {
      failureNumberOfRetries: 1,
      failureNotificationKeepSendTime: '110s',
      rules: [
        rule('usual', {}),
        rule('eager', { failureNotificationKeepSendTime: '1s' }),
        rule('calm', { failureNotificationKeepSendTime: '1h' }),
      ],
    };
    const task = { run: (run) => run.failed('read', { path: 'a' }, 'denied') };
    for (let minute = 0; minute < 4; minute++, clock.shiftMs += 60_000) {
      const { run, runner } = runnerOf(space, task, { notifications, clock });
      await run();
      await runner.stop();
    }
    const counts = ['usual', 'eager', 'calm'].map((name) => space.read(name).split('\n').length - 1);
    expect(counts).toEqual([2, 4, 1]);
  });

  test('alert even when the state cannot be written', async () => {
    const write = () => {
      throw Object.assign(new Error('full'), { code: 'ENOSPC' });
    };
    expect(await alerted({ failureNumberOfRetries: 1 }, 'x', { disk: { ...systemDisk, write } })).toBe('!');
  });

  test('to write, and of the whole task, have types of their own', async () => {
    const space = new Workspace();
    const rules = { types: ['FILE_WRITE_FAILURE', 'TASK_FAILED'], sendForEach: true, tasks: LOG };
    const task = { run: (run) => run.failed('write', { path: 'a' }, 'full') };
    await runnerOf(space, task, { notifications: { failureNumberOfRetries: 1, rules } }).run();
    expect(space.read('alerts')).toBe('FILE_WRITE_FAILURE 1 a\nTASK_FAILED 1 \n');
  });
});

describe('a script', () => {
  test('gets placeholders in its words, and a name only as data', async () => {
    const space = new Workspace();
    const command = `sh -c 'echo [FILE_NOTIFICATION_TYPE] [NOTIFICATION_TIME] > words; printf %s "$SKIDWAY_FILE" > name; cat > input'`;
    await runnerOf(space, completing(ODD_NAME), {
      notifications: { rules: { tasks: { type: 'script', command } } },
    }).run();
    const input = JSON.parse(space.read('input'));
    expect(input).toMatchObject({ type: 'FILE_COMPLETED', node: 'web-1', path: ODD_NAME });
    expect([space.read('words'), space.read('name'), space.exists('pwned')]).toEqual([
      `FILE_COMPLETED ${input.time}\n`,
      ODD_NAME,
      false,
    ]);
  });

  test('has no shell unless it names one', async () => {
    const space = new Workspace();
    const tasks = { type: 'script', command: `touch '$HOME.x' ">>" a\\;b` };
    await runnerOf(space, completing('a'), { notifications: { rules: { tasks } } }).run();
    expect(['$HOME.x', '>>', 'a;b'].filter((name) => !space.exists(name))).toEqual([]);
  });

  test.each([
    [{ type: 'script', command: 'sh -c "cat [FILE_PATH]"' }, 'SKIDWAY_FILE'],
    [{ type: 'script', command: 'echo "open' }, 'cannot be split'],
    [{ type: 'script', command: 'echo x >> file' }, "its >> would be plain text: write sh -c 'COMMAND'"],
    [{ type: 'script', command: `sh -c "echo 'x'"|wc` }, 'its | would'],
    [{ type: 'script', command: './one && ./two' }, 'its && would'],
    [{ type: 'script', command: './index.sh $SKIDWAY_FILE' }, 'its $ would'],
    [{ type: 'script', command: './index.sh "$SKIDWAY_FILE"' }, 'its $ would'],
    [{ type: 'mail', to: 'ops@example.com' }, 'smtp'],
    [{ type: 'mail', to: 'ops@example.com', account: 'post' }, 'there is no account "post"'],
  ])('%j is refused', async (tasks, message) => {
    const forwarder = { notifications: { rules: { types: 'ARCHIVE_FINISHED', tasks } } };
    await expect(parsed(new Workspace(), simpleConfig({ forwarder }))).rejects.toThrow(message);
  });
});

describe('a mail', () => {
  const tasks = {
    type: 'mail',
    to: 'a@example.com; b@example.com',
    subject: '[FILE_NOTIFICATION_TYPE] [FILE_PATH]',
  };
  const notifications = { rules: { tasks } };
  const login = {
    authOptional: false,
    allowInsecureAuth: true,
    onAuth: ({ username, password }, _, done) =>
      done(password === 'hunter2' ? null : new Error('no'), { user: username }),
  };

  test('reaches each recipient, and a name cannot add a header', async () => {
    const space = new Workspace();
    const { mails, account } = await startMailServer(space);
    await runnerOf(space, completing('a.log', ODD_NAME), {
      notifications,
      accounts: { post: account },
    }).run();
    const [head, body] = mails[0].raw.split(/\r\n\r\n(.*)/s);
    expect(mails[0].to).toEqual(['a@example.com', 'b@example.com']);
    expect(head).toMatch(/^Subject: .*COMPLETED/m);
    expect(head).not.toMatch(/^Bcc/m);
    expect(body).toContain('FILE_COMPLETED web-1 a.log');
  });

  test.each([
    [undefined, []],
    ['none', ['ops']],
  ])('with tls: %s and a server that has none, logs in as %j', async (tls, users) => {
    const space = new Workspace();
    const { mails, account } = await startMailServer(space, login);
    const accounts = { post: { ...account, tls, username: 'ops', password: 'hunter2' } };
    const { run, unsent } = runnerOf(space, completing('a'), { notifications, accounts });
    await run();
    expect(mails.map(({ user }) => user)).toEqual(users);
    expect(unsent().join()).not.toContain('hunter2');
  });

  test('is not sent to a server whose certificate is unknown', async () => {
    const space = new Workspace();
    const { mails, account } = await startMailServer(space, { disabledCommands: [], logger: false });
    const { run, unsent } = runnerOf(space, completing('a'), { notifications, accounts: { post: account } });
    await run();
    expect([mails, unsent()]).toEqual([[], [expect.stringContaining('certificate')]]);
  });

  test('check --connect tries the account, and exits with 1 if it cannot', async () => {
    const space = new Workspace();
    const { account } = await startMailServer(space, login);
    const as = (password) => ({ ...account, tls: 'none', username: 'ops', password });
    space.configure({ accounts: { good: as('hunter2'), bad: as('hunter3') } });
    const { code, stdout } = await skidway(space, ['check', '--connect']);
    expect(stdout).toMatch(/^account good\n {2}Connected.*\naccount bad\n {2}Cannot connect: Invalid login/);
    expect(code).toBe(1);
  });
});

describe('a REST call', () => {
  async function called(task, status = 200) {
    const space = new Workspace();
    let call;
    const server = createServer((request, response) => {
      void text(request).then((body) => {
        call = { method: request.method, url: request.url, headers: request.headers, body };
        response.writeHead(status, { location: '/elsewhere' }).end();
      });
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    space.cleanUps.push(() => server.close());
    const url = `http://127.0.0.1:${server.address().port}/hook?token=hunter2&is=[FILE_NOTIFICATION_TYPE]`;
    const { run, unsent } = runnerOf(space, completing(ODD_NAME), {
      notifications: { rules: { tasks: { type: 'rest', url, ...task } } },
    });
    await run();
    return { ...call, unsent: unsent() };
  }
  const params = { data: '{"a":"b"}', file: '[FILE_PATH]' };
  const sent = { data: '{"a":"b"}', file: ODD_NAME };

  test('posts its params as a form', async () => {
    const { method, url, body, headers } = await called({ params, headers: { 'X-Key': 'k' } });
    expect([method, url, headers['x-key']]).toEqual(['POST', '/hook?token=hunter2&is=FILE_COMPLETED', 'k']);
    expect(Object.fromEntries(new URLSearchParams(body))).toEqual(sent);
  });

  test('puts them in the query of a GET', async () => {
    const { url } = await called({ params, method: 'get' });
    expect(Object.fromEntries(new URL(url, 'http://x').searchParams)).toEqual({
      token: 'hunter2',
      is: 'FILE_COMPLETED',
      ...sent,
    });
  });

  test('with none posts JSON', async () => {
    expect(JSON.parse((await called({})).body)).toMatchObject({
      name: 'web',
      notifications: [{ path: ODD_NAME }],
    });
  });

  test.each([302, 500])('reports %i without its secret', async (status) => {
    const { unsent } = await called({}, status);
    expect(unsent).toEqual([
      expect.stringMatching(new RegExp(String.raw`http://127.0.0.1:\d+ answered ${status}$`)),
    ]);
  });
});

describe('a forwarder', () => {
  const notifying = (types, appender) =>
    simpleConfig({
      appender,
      forwarder: { notifications: { rules: { types, sendForEach: true, tasks: LOG } } },
    });

  test('tells of each finished archive before --once ends', async () => {
    const space = new Workspace();
    space.configure(notifying('archive finished', rolling('100B', '.gz')));
    space.write('logs/app.log', lines('a', 1, 30));
    await skidway(space, ['run', '--once']);
    const archives = space.names().filter((name) => name.endsWith('.gz'));
    expect(archives.length).toBeGreaterThan(1);
    expect(space.read('alerts')).toBe(
      archives.map((name) => `ARCHIVE_FINISHED 1 ${space.path(`out/${name}`)}\n`).join(''),
    );
  });

  test('tells once of an appender that keeps failing', async () => {
    const space = new Workspace();
    space.configure(notifying('APPENDER_FAILING', {}));
    space.write('out', 'not a folder');
    const service = await startService(space);
    await until(() => expect(space.read('alerts')).not.toBe(''));
    await service.kill();
    expect(space.read('alerts')).toBe('APPENDER_FAILING 1 \n');
  });
});

test('a continuous task that keeps beginning anew alerts once a minute', async () => {
  const [space, clock] = [new Workspace(), { ...hastyClock(), elapsed: () => elapsedMs }];
  let elapsedMs = 0;
  async function follow(run) {
    await run.failed('write', { path: 'a' }, 'full');
    throw new Error('full');
  }
  const rules = { types: ['FILE_WRITE_FAILURE', 'TASK_FAILED'], sendForEach: true, tasks: LOG };
  const { run } = runnerOf(
    space,
    { follow },
    { notifications: { failureNumberOfRetries: -1, rules }, clock },
  );
  for (; elapsedMs <= 65_000; elapsedMs += 5000) await run({ kind: 'follow' });
  expect(space.read('alerts').match(/\n/g)).toHaveLength(4);
});

test('a rule that hangs keeps nothing from the rules after it', async () => {
  const space = new Workspace();
  const rule = (tasks) => ({ sendForEach: true, sendAtEnd: false, tasks });
  const rules = [rule({ type: 'script', command: 'sleep 600', timeout: '10m' }), rule(LOG)];
  const task = { run: (run) => run.notify('FILE_COMPLETED', { path: 'a' }) };
  void runnerOf(space, task, { notifications: { rules } }).run();
  await until(() => expect(space.exists('alerts')).toBe(true));
});
