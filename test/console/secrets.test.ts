import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { simpleConfig, until, Workspace } from '../support/workspace.ts';
import { clientOf, READ_ONLY_TOKEN, startConsole, TOKEN } from './support.ts';

const FILE = `console: { listen: 0, token: ${TOKEN}, readOnlyToken: "${READ_ONLY_TOKEN}" }
accounts:
  plain: &plain
    type: webdav
    url: http://127.0.0.1:9/dav
    username: me
    # password: SECRET-of-last-year
    # secretAccessKey: SECRET-of-a-bucket
    password: &shared SECRET-plain
  merged: { <<: *plain, username: you }
  aliased: { type: webdav, url: "http://127.0.0.1:9/", username: me, password: *shared }
  folded:
    type: webdav
    url: http://127.0.0.1:9/
    username: me
    password: >-
      SECRET-folded
  fromEnv: { type: webdav, url: "http://127.0.0.1:9/", username: me, password: "\${env:PASSWORD}" }
  fromFile: { type: webdav, url: "http://127.0.0.1:9/", username: me, password: "\${file:password.txt}" }
  defaulted: { type: webdav, url: "http://127.0.0.1:9/", username: me, password: "\${env:UNSET:-SECRET-default}" }
sources:
  app: { type: file, paths: ["\${env:LOGS}/*.log"] }
forwarders:
  archive:
    sources: [app]
    appenders:
      main: { type: file, fileName: out/app.log }
    notifications:
      rules:
        - types: APPENDER_FAILING
          tasks:
            - { type: rest, url: "http://127.0.0.1:9/?key=SECRET-first" }
            - { type: rest, url: "http://127.0.0.1:9/?key=SECRET-second", params: { api_key: SECRET-param, AWS_SECRET_ACCESS_KEY: SECRET-aws } }
`;
const MAIN = ['forwarders', 'archive', 'appenders', 'main'];
const ANY_SECRET = /SECRET-|token-0123/i;

async function start() {
  const space = new Workspace();
  space.write('password.txt', 'SECRET-in-a-file\n');
  space.write('logs/app.log', 'one\n');
  return {
    space,
    ...(await startConsole(space, FILE, [
      'env',
      'PASSWORD=SECRET-in-env',
      'OTHER=SECRET-unrelated',
      'LOGS=logs',
    ])),
  };
}

test('no secret is shown, and one that is not retyped stays, through renames and copies', async () => {
  const { space, get, edit } = await start();
  const shown = await get('api/config');
  const { accounts, forwarders, sources } = shown.json.data;
  expect(shown.text).not.toMatch(ANY_SECRET);
  expect([accounts.fromEnv.password, sources.app.paths]).toEqual(['${env:PASSWORD}', ['${env:LOGS}/*.log']]);

  const [, second] = forwarders.archive.notifications.rules[0].tasks;
  const saved = await edit('api/config', [
    { path: ['accounts', 'plain', 'username'], value: 'other' },
    { path: ['accounts', 'folded'], rename: 'renamed', value: { ...accounts.folded, username: 'new' } },
    { path: ['accounts', 'copy'], value: accounts.defaulted },
    { path: ['accounts', 'aliased', 'password'], value: 'SECRET-retyped' },
    { path: ['forwarders', 'archive', 'notifications', 'rules', 0, 'tasks'], value: [second] },
  ]);
  expect(saved.status, saved.text).toBe(200);
  expect(saved.text).not.toMatch(ANY_SECRET);
  expect(saved.json.diff).toMatch(/^\+ +aliased: .*\(secret \d+\)/m);
  const after = parse(space.read('skidway.yaml'), { merge: true });
  expect(after.accounts).toMatchObject({
    merged: { username: 'you', password: 'SECRET-plain' },
    renamed: { username: 'new', password: 'SECRET-folded' },
    copy: { password: '${env:UNSET:-SECRET-default}' },
    aliased: { password: 'SECRET-retyped' },
  });
  expect(after.forwarders.archive.notifications.rules[0].tasks).toEqual([
    {
      type: 'rest',
      url: 'http://127.0.0.1:9/?key=SECRET-second',
      params: { api_key: 'SECRET-param', AWS_SECRET_ACCESS_KEY: 'SECRET-aws' },
    },
  ]);
});

test('a draft cannot bring a secret into view', async () => {
  const { space, get, edit } = await start();
  const { accounts } = (await get('api/config')).json.data;
  const layout = (value) => ({ path: [...MAIN, 'layout'], value });
  const reading = (path) => [
    { path: ['sources', 'app', 'paths'], value: [path] },
    layout('%replace{%m}{-}{--}%n'),
  ];
  for (const [changes, answer] of [
    [[layout(accounts.plain.password)], 'can only keep a saved secret'],
    [[{ path: ['accounts', 'folded', 'type'], value: 'local' }], 'can only keep a saved secret'],
    [[layout('${ ENV : PASSWORD :-x}')], 'is a secret, and this option is not'],
    [[layout('${file:./password.txt}')], 'Save this first'],
    [[layout('${file:skidway.yaml}')], 'Save this first'],
    [[layout('%replace{${env:OTHER}}{-}{--}')], 'Save this first'],
    [[{ path: [...MAIN, 'sizeTrigger'], value: '${env:OTHER}' }], 'is not a size'],
    [reading('skidway.yaml'), 'holds secrets'],
    [reading('password.txt'), 'holds secrets'],
    [[layout('${env:LOGS} %m')], 'logs one'],
  ]) {
    const preview = await edit('api/draft/preview', changes, { appender: 'archive/main' });
    expect(preview.text).toContain(answer);
    expect(preview.text + (await edit('api/draft/diff', changes)).text).not.toMatch(ANY_SECRET);
  }
  expect(space.read('skidway.yaml')).toBe(FILE);
});

test('a file with a mistake is not shown, since its secrets cannot be told', async () => {
  const { space, url, get } = await start();
  space.write('skidway.yaml', FILE.replace('password: >-', 'pasword: >-'));
  await until(async () => expect((await get('api/config')).json.problems[0].message).toContain('password'));
  for (const shown of [await get('api/config'), await clientOf(url, READ_ONLY_TOKEN).get('api/config')]) {
    expect(shown.json.data).toBeNull();
    expect(shown.text).not.toMatch(ANY_SECRET);
  }
});

test('the read-only token reads nothing of a record that was set aside before its mask', async () => {
  const space = new Workspace();
  space.write(
    'step.mjs',
    'export default (record) => { throw new Error(`cannot take ${record.message}`); };',
  );
  space.write('logs/app.log', 'ann@example.com\n');
  const { url, get } = await startConsole(space, {
    ...simpleConfig({ appender: { flow: 'tidy' } }),
    flows: { tidy: [{ module: 'step.mjs' }, { mask: { kinds: ['email'] } }] },
  });
  await until(async () => expect((await get('api/failures')).text).toContain('cannot take ann@'));
  expect((await get('api/status')).text).not.toContain('ann@');
  for (const path of ['api/failures', 'api/status']) {
    const { status, text } = await clientOf(url, READ_ONLY_TOKEN).get(path);
    expect([status, text]).toEqual([200, expect.not.stringContaining('ann@')]);
  }
});
