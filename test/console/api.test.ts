import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { basename } from 'node:path';
import { Agent, fetch } from 'undici';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { reload, skidway, startService } from '../support/command.ts';
import { requireProgram } from '../support/programs.ts';
import { lines, rolling, simpleConfig, until, Workspace } from '../support/workspace.ts';
import { clientOf, CONSOLE, send, startConsole, TOKEN, urlOf } from './support.ts';

const FILES = 'api/files/archive/main';

/** Gathers the events of a live tail. */
async function tail(space, url, query = '') {
  const ending = new AbortController();
  const response = await fetch(`${url}${FILES}/tail${query}`, {
    headers: { authorization: `Bearer ${TOKEN}` },
    signal: ending.signal,
  });
  let text = '';
  const ended = (async () => {
    for await (const part of response.body.pipeThrough(new TextDecoderStream())) text += part;
  })().catch(() => {});
  const events = () => [...text.matchAll(/^data: (.*)\n\n/gm)].map(([, json]) => JSON.parse(json));
  const close = () => ending.abort();
  space.cleanUps.push(close);
  return {
    status: response.status,
    events,
    ended,
    close,
    text: () =>
      events()
        .flatMap((each) => each.lines ?? [])
        .map((line) => `${line}\n`)
        .join(''),
  };
}

test('archives are listed and downloaded, and a tail follows their rolls', async () => {
  const space = new Workspace();
  space.write('logs/app.log', lines('a', 1, 5));
  const { url, get, run } = await startConsole(space, simpleConfig({ appender: rolling('2KB', '.gz') }));
  await until(() => expect(space.read('out/app.log')).toBe(lines('a', 1, 5)));
  const following = await tail(space, url, '?lines=2');
  await until(() => expect(following.text()).toBe(lines('a', 4, 5)));
  for (let at = 6; at < 600; at += 100) {
    space.append('logs/app.log', lines('a', at, at + 99));
    await until(() => expect(following.text()).toBe(lines('a', 4, at + 99)));
  }

  const { files } = await until(async () => {
    const { json } = await get(FILES);
    expect(json.files.map(({ state }) => state)).toEqual(['writing', 'archived', 'archived', 'archived']);
    return json;
  });
  expect(files.map(({ path }) => basename(path))).toEqual([
    'app.log',
    'app-3.log.gz',
    'app-2.log.gz',
    'app-1.log.gz',
  ]);
  for (const { key, path, bytes, textBytes } of files) {
    const download = await get(`${FILES}/download?key=${key}`);
    expect(download.bytes).toEqual(readFileSync(path));
    expect(download.headers['content-disposition']).toBe(`attachment; filename*=UTF-8''${basename(path)}`);
    expect([bytes, textBytes]).toEqual([
      download.bytes.length,
      Buffer.byteLength(space.read(`out/${basename(path)}`)),
    ]);
  }
  expect((await get(`${FILES}?offset=3&limit=2`)).json).toMatchObject({ count: 4, files: [files[3]] });
  expect((await get(`${FILES}/download?key=../../skidway.yaml`)).status).toBe(404);
  expect((await get('api/files/archive/other')).json.error).toContain('archive/main');

  await reload(run);
  await following.ended;
  expect(await run.kill()).toBe(0);
});

test('a link put in the place of a forwarded file gives nothing away', async () => {
  const space = new Workspace();
  space.write('logs/app.log', 'one\n');
  space.write('private.txt', 'private\n');
  const { get } = await startConsole(space, simpleConfig({ appender: rolling('2KB') }));
  await until(() => expect(space.read('out/app.log')).toBe('one\n'));
  const [{ key }] = (await get(FILES)).json.files;
  space.remove('out/app.log');
  for (const name of ['app.log', 'app-1.log']) space.link('private.txt', `out/${name}`);
  expect((await get(`${FILES}/download?key=${key}`)).text).not.toContain('private');
  expect((await get(FILES)).json.files).toEqual([]);
});

test('a tail skips a flood, says so, and goes on from its end; and only so many are open', async () => {
  const space = new Workspace();
  const { url } = await startConsole(space);
  const following = await tail(space, url);
  space.write('logs/app.log', 'first\n');
  await until(() => expect(following.text()).toBe('first\n'));
  space.append('logs/app.log', `${lines('a', 1, 200_000)}${'x'.repeat(300_000)}\nlast\n`);
  await until(() => expect(following.text()).toMatch(/\nx{4000}…\nlast\n$/));
  expect(following.events()).toContainEqual({ skipped: true });
  expect(following.text().length).toBeLessThan(500_000);

  const more = await Promise.all(Array.from({ length: 16 }, () => tail(space, url, '?lines=0')));
  expect(more.filter(({ status }) => status === 429)).toHaveLength(1);
  following.close();
  await until(async () => expect((await tail(space, url, '?lines=0')).status).toBe(200));
});

test('the forecast of rolls and retention is what then happens', async () => {
  const space = new Workspace();
  for (const index of [1, 2, 3, 4]) space.write(`out/app-${index}.log`, `old ${index}\n`);
  const { edit } = await startConsole(space, simpleConfig({ appender: rolling('1B') }));
  const changes = [
    {
      path: ['forwarders', 'archive', 'appenders', 'main'],
      value: {
        type: 'file',
        fileName: 'out/app.log',
        filePattern: 'out/app-%i.log',
        sizeTrigger: '1B',
        maxFiles: 3,
      },
    },
  ];
  const forecast = async (more = []) =>
    (await edit('api/draft/rolls', [...changes, ...more], { appender: 'archive/main' })).json;
  const { deletesNow, rolls } = await forecast();
  const names = (all) => all.map(({ path }) => basename(path));
  expect(names(deletesNow)).toEqual(['app-1.log']);
  expect(rolls.map(({ deletes }) => names(deletes))).toEqual([['app-2.log'], ['app-3.log'], ['app-4.log']]);

  const daily = {
    type: 'file',
    enabled: false,
    filePattern: 'out/%d{yyyy-MM-dd}{UTC}.log.gz',
    timeTrigger: 1,
  };
  for (const { path, by } of (await forecast([{ ...changes[0], value: daily }])).rolls)
    expect(basename(path)).toBe(`${new Date(Date.parse(by) - 1).toISOString().slice(0, 10)}.log.gz`);

  await edit('api/config', changes);
  await until(() => expect(space.exists('out/app-1.log')).toBe(false));
  space.write('logs/app.log', 'new\nnext\n');
  await until(() => expect(space.read(`out/${basename(rolls[0].path)}`)).toBe('new\n'));
  expect(Object.values(space.files())).not.toContain('old 2\n');
});

test('replies are as the OpenAPI description says', async () => {
  const space = new Workspace();
  space.write('logs/app.log', lines('a', 1, 50));
  space.write('repository/.keep', '');
  const syncTasks = {
    copy: {
      type: 'mirror',
      schedule: 'manual',
      repository: 'repository',
      nodes: { repositoryDirectory: 'here', directories: { syncDirectory: space.path('logs') } },
    },
  };
  const { get, post, edit } = await startConsole(
    space,
    simpleConfig({ appender: rolling('100B'), syncTasks }),
  );
  const { paths } = (await get('api/openapi.json')).json;
  const draft = (path) => edit(path, [], { appender: 'archive/main' });
  for (const [method, path, ask] of [
    ['post', 'api/tasks/{task}/run', () => post('api/tasks/copy/run')],
    ['post', 'api/tasks/{task}/verify', () => post('api/tasks/copy/verify')],
    ['post', 'api/tasks/{task}/force', () => post('api/tasks/copy/force', { force: 'all', dryRun: true })],
    ...[
      'api/status',
      'api/throughput',
      'api/pipeline',
      'api/config',
      'api/session',
      'api/failures',
      'healthz',
    ].map((each) => ['get', each, get]),
    ['get', 'api/schedule', () => get('api/schedule?text=0 2 * * *'.replaceAll(' ', '+'))],
    ['get', 'api/files/{forwarder}/{appender}', () => get(FILES)],
    ['post', 'api/draft/check', (each) => edit(each, [], { connect: true })],
    ['post', 'api/draft/preview', draft],
    ['post', 'api/draft/rolls', draft],
  ]) {
    const { status, json, text } = await ask(path);
    const { schema } = paths[`/${path}`][method].responses[200].content['application/json'];
    expect([status, z.fromJSONSchema(schema).safeParse(json).error], `${path}: ${text}`).toEqual([
      200,
      undefined,
    ]);
  }
  expect((await post('api/tasks/nope/run')).json.error).toContain('nope');
  expect((await post('api/tasks/copy/run', { dryrun: true })).json.error).toContain('dryrun');
});

test('metrics and health need no token on their own listener, which serves nothing else', async () => {
  const space = new Workspace();
  space.write('logs/app.log', lines('a', 1, 100));
  const config = simpleConfig({ appender: rolling('1KB'), metrics: { listen: '127.0.0.1:0' } });
  space.configure(config);
  const run = await startService(space);
  const url = (await urlOf(run, 'metrics-listening')).replace(/metrics$/, '');
  await until(async () => {
    const samples = (await send(`${url}metrics`)).text.split('\n');
    for (const sample of [
      '# TYPE skidway_records_total counter',
      'skidway_records_total{appender="archive/main"} 100',
      `skidway_written_bytes_total{appender="archive/main"} ${Buffer.byteLength(lines('a', 1, 100))}`,
      'skidway_lag_bytes{appender="archive/main"} 0',
      'skidway_rolls_total{appender="archive/main"} 1',
      'skidway_lost_bytes_total{source="app"} 0',
      'skidway_errors_total{kind="source",name="app"} 0',
    ])
      expect(samples).toContain(sample);
    expect(samples.filter((line) => line.startsWith('skidway_sync'))).toEqual([]);
  });
  expect(await send(`${url}healthz`)).toMatchObject({ status: 200, json: { status: 'ok' } });
  expect((await send(`${url}api/status`)).status).toBe(404);

  space.write('blocked', '');
  config.forwarders.archive.appenders.other = { type: 'file', fileName: 'blocked/%X{origin.file}' };
  space.configure(config);
  await reload(run);
  await until(async () =>
    expect(await send(`${url}healthz`)).toMatchObject({ status: 503, json: { status: 'failing' } }),
  );
  expect((await send(`${url}healthz?live`)).status).toBe(200);
  expect((await send(`${url}metrics`)).text).toContain(
    'skidway_healthy{kind="appender",name="archive/other"} 0',
  );
});

test('a reload adds, moves and removes the console, and a port that is taken refuses it', async (context) => {
  const space = new Workspace();
  const taken = createServer().listen(0, '127.0.0.1');
  await once(taken, 'listening');
  space.cleanUps.push(() => taken.close());
  const blocked = simpleConfig({ console: { ...CONSOLE, listen: taken.address().port } });
  space.configure(blocked);
  expect((await skidway(space, ['run', '--once'])).code).toBe(0);
  expect(await skidway(space, ['run'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Change console.listen'),
  });

  space.configure(simpleConfig());
  const run = await startService(space);
  const reloadWith = (config) => (space.configure(config), reload(run));
  await reloadWith(simpleConfig({ console: CONSOLE }));
  expect((await clientOf(await urlOf(run)).get('api/status')).status).toBe(200);

  expect((await reloadWith(blocked)).msg).toContain('another program has that port');
  await until(async () => expect((await clientOf(await urlOf(run)).get('api/status')).status).toBe(200));

  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem';
  execFileSync(requireProgram(context, 'openssl'), request.split(' '), { cwd: space.root, stdio: 'pipe' });
  await reloadWith(simpleConfig({ console: { ...CONSOLE, tls: { cert: 'cert.pem', key: 'key.pem' } } }));
  const url = await urlOf(run);
  const dispatcher = new Agent({ connect: { ca: space.read('cert.pem') }, pipelining: 0 });
  expect([url.slice(0, 6), (await fetch(`${url}healthz`, { dispatcher })).status]).toEqual(['https:', 200]);

  await reloadWith(simpleConfig());
  await expect(fetch(`${url}healthz`, { dispatcher })).rejects.toMatchObject({
    cause: { code: 'ECONNREFUSED' },
  });
});
