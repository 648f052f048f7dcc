import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { importDaemonProperties } from '../../src/config/importers/daemon-properties.ts';
import { checkConfig } from '../../src/service/check.ts';
import { sampleSource } from '../../src/service/sample.ts';
import { skidway, statusOf } from '../support/command.ts';
import { parsed, runOnce } from '../support/engine.ts';
import { Workspace } from '../support/workspace.ts';
import { CREDENTIALS } from './content-store.js';
import { numbers, setUp } from './support.ts';

test('check uses no network until it is asked to connect, and writes nothing', async () => {
  const { space, store, config } = await setUp();
  const check = async (source, connect) =>
    (await checkConfig(await parsed(space, config({ urls: store.url, ...source })), connect))[0];
  expect((await check({}, false)).explanation[0]).toBe(`It follows all change logs at ${store.url}.`);
  expect(store.requests).toEqual([]);
  expect((await check({ enableSSE: true }, true)).connection).toEqual({
    ok: true,
    message: 'It can read publication-news.',
  });
  expect((await check({ password: 'wrong' }, true)).connection.message).toContain(
    '401: check username and password',
  );
  expect((await check({ types: 'person' }, true)).connection.message).toContain('lists no change log');
  expect(space.names('.')).toEqual([]);
});

test('a sample starts at the oldest entry, or at a time, and writes nothing', async () => {
  const { space, news, config } = await setUp();
  news.fill(1, 45);
  const titles = async (request) =>
    (await sampleSource(await parsed(space, config()), 'cms', request)).flatMap(({ details }) =>
      details.map(({ fields }) => fields.title),
    );
  expect(await titles({ count: 12 })).toEqual(numbers(1, 12));
  expect(await titles({ count: 12, fromMs: Date.parse(news.changes[23].time) })).toEqual(numbers(23, 34));
  expect(await titles({ count: 12, fromMs: Date.UTC(2030, 0) })).toEqual([]);
  expect(space.names('.')).toEqual([]);
});

test('the status of a stopped service asks the server nothing', async () => {
  const { space, store, news, config } = await setUp();
  news.fill(1, 3);
  space.configure(config());
  await runOnce(space, config());
  store.requests.length = 0;
  expect((await statusOf(space)).appenders[0].lagBytes).toBe(0);
  expect(store.requests).toEqual([]);
});

test('an imported daemon runs its program for each entry', async () => {
  const { space, news } = await setUp();
  news.fill(1, 12);
  space.write('config/Daemon.properties', `url=${news.url}\nusername=daemon\npassword=hunter2\n`);
  space.write(
    'classes/com/escenic/daemon/Agent.properties',
    '$class=com.escenic.changelog.agent.ExecuteAgent\ncommand=sh -c "cat >> got"\n',
  );
  const { stdout, stderr } = await skidway(space, ['import', 'config/Daemon.properties']);
  expect(stdout + stderr).not.toContain('hunter2');
  const config = parse(stdout);
  expect(config.sources.changelog).toMatchObject({
    processAllRemainingPages: false,
    password: '${env:CHANGELOG_PASSWORD}',
  });
  Object.assign(config.sources.changelog, CREDENTIALS);
  await runOnce(space, config);
  expect(space.read('got').match(/(?<=<id>urn:content:)\d+/g)).toEqual(numbers(1, 12));
});

function imported(text, files = {}) {
  const space = new Workspace();
  for (const [name, content] of Object.entries({ 'Daemon.properties': text, ...files }))
    space.write(name, content);
  const { config, notes } = importDaemonProperties(space.path('Daemon.properties'));
  return {
    source: config.sources.changelog,
    agent: config.forwarders.daemon.appenders.agent,
    notes: notes.join('\n'),
  };
}

test('every property is imported, however the file is written', () => {
  const text = `\ufeff# The desk's daemon
    urls = http\\://cms/webservice/escenic/changelog,\\
           http://other/webservice/escenic/changelog/publication/7
    username:007
    password x
    name=Troms\\u00f8
    types=publication, Section
    agent=/desk/Indexer
    executors=1
    executors=4 
    agentExecutors=2
    temporaryErrorsFolder=later
    permanentErrorsFolder=never
    direction=next
    pollInterval=3
    delayBeforeProcessingPage=1
    bootstrapDelay=2
    temporaryErrorPollInterval=30
    maxTotalConnections=5
    connectionTimeout=1000
    responseTimeout=2000
    processAllRemainingPages=TRUE
    enableSSE=true
    SSEPollInterval=300
    SSEMaxReconnectInterval=
    refreshConfigurationInterval=15`;
  const { source, agent, notes } = imported(text.replaceAll('\n', '\r\n'), {
    'desk/Indexer.properties': '$class=org.example.Indexer\nsolrPassword=hunter2',
  });
  expect(source).toEqual({
    type: 'changelog',
    urls: [
      'http://cms/webservice/escenic/changelog',
      'http://other/webservice/escenic/changelog/publication/7',
    ],
    username: '007',
    password: '${env:CHANGELOG_PASSWORD}',
    name: 'Tromsø',
    types: ['publication', 'Section'],
    executors: 4,
    direction: 'next',
    pollInterval: 3,
    delayBeforeProcessingPage: 1,
    bootstrapDelay: 2,
    maxTotalConnections: 5,
    connectionTimeout: 1000,
    responseTimeout: 2000,
    processAllRemainingPages: true,
    enableSSE: true,
    SSEPollInterval: 300,
    refreshConfigurationInterval: 15,
  });
  expect(agent).toEqual({
    type: 'module',
    module: './agent.js',
    agentExecutors: 2,
    temporaryErrorsFolder: 'later',
    permanentErrorsFolder: 'never',
    temporaryErrorPollInterval: 30,
  });
  expect(notes).toMatch(/solrPassword[^]*Java class org.example.Indexer/);
  expect(notes).not.toContain('hunter2');
});

test('what is not imported is named', () => {
  const { source, agent, notes } = imported(
    'url=http://cms/changelog/publication/7\ntypes=person\npollIntervall=3',
  );
  expect(source).toEqual({
    type: 'changelog',
    urls: ['http://cms/changelog/publication/7'],
    processAllRemainingPages: false,
  });
  expect(agent).toMatchObject({
    temporaryErrorsFolder: '.temporary-errors',
    permanentErrorsFolder: '.permanent-errors',
  });
  for (const words of [
    'did you mean pollInterval?',
    'types is left out',
    'Agent.properties, was not found',
    'position',
  ])
    expect(notes).toContain(words);
});

test.for([
  [Buffer.from('url=http://cms/changelog\nname=Tromsø', 'latin1'), 'is not UTF-8'],
  ['$class=org.example.Indexer', 'names no change log'],
  ['url=http://cms/changelog\npollInterval=soon', 'pollInterval: "soon" is not a duration'],
  ['url=http://cms/changelog\nenableSSE=yes', 'enableSSE: write true or false'],
  ['url=http://user:hunter2@cms/changelog', 'urls: give the user and password in options of their own'],
])('importing the bad file %# is refused', ([text, message]) => {
  expect(() => imported(text)).toThrow(message);
});
