import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { headers } from '@nats-io/transport-node';
import { expect, test } from 'vitest';
import { pack, unpack } from '../../src/remote/jetstream/format.ts';
import { sampleSource } from '../../src/service/sample.ts';
import { recordsOfSection, storedSectionsIn } from '../../src/wire/sections.ts';
import { parsed, runOnce } from '../support/engine.ts';
import { startSls } from '../support/sls.ts';
import { lines, until } from '../support/workspace.ts';
import { setUp, sorted } from './support.ts';

const JSON_LINES = { appender: { layout: { format: 'json' } } };
const recordsIn = (space) =>
  space
    .read('out/app.log')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

test('carries every byte, in the order of each file, and each run carries on from the last', async (context) => {
  const { space, nats, publish, write } = await setUp(context);
  const tags = ['a', 'b', 'c', 'd', 'e'];
  for (const [from, to] of [
    [1, 30_000],
    [30_001, 30_010],
  ]) {
    for (const tag of tags) space.append(`logs/${tag}.log`, lines(tag, from, to));
    expect((await publish()).warnings()).toEqual([]);
    expect((await write()).warnings()).toEqual([]);
  }
  const output = space.read('out/app.log');
  for (const tag of tags)
    expect(output.match(new RegExp(`^${tag}-.*\n`, 'gm')).join('')).toBe(lines(tag, 1, 30_010));
  expect((await nats.state()).bytes).toBeLessThan(output.length / 2);
  const { config } = await nats.manager.streams.info('logs');
  expect(config).toMatchObject({ discard: 'new', max_age: 7 * 86_400e9, num_replicas: 1 });
});

test('keeps origin, time of arrival and joined lines', async (context) => {
  const { space, publish, write } = await setUp(context);
  space.write('logs/a.log', '1 first\n  more\n\n2 second\n');
  const before = Date.now();
  await publish({ source: { multiline: { start: '^\\d' } } });
  const after = Date.now();
  await write(JSON_LINES);
  const records = recordsIn(space);
  expect(records.map(({ message }) => message)).toEqual(['1 first\n  more\n', '2 second']);
  expect(records[0].origin).toEqual({
    source: 'app',
    host: hostname(),
    path: space.path('logs/a.log'),
    file: 'a.log',
  });
  for (const { timestamp } of records)
    expect(Date.parse(timestamp)).toSatisfy((ms) => ms >= before && ms <= after);
});

test("keeps what an edge's flow made, to the digit, and bytes that are not UTF-8", async (context) => {
  const { space, publish, write } = await setUp(context);
  const line =
    '{"timestamp":"2020-01-02T03:04:05.678Z","level":"WARN","message":"é\\nx","id":12345678901234567890,"o":{"a":[1]}}';
  space.write('logs/a.log', Buffer.from(`${line}\n{"level":"DEBUG"}\n`));
  space.append('logs/a.log', Buffer.from('raw \xff\xfe\n', 'latin1'));
  await publish({
    flow: 'api',
    flows: { api: [{ parse: { format: 'json' } }, { drop: { where: 'level == "DEBUG"' } }] },
  });
  await write({ appender: { layout: '%p|%X{id}|%X{o.a}|%m%n' } });
  expect(space.read('out/app.log', 'latin1')).toBe(
    'WARN|12345678901234567890|[1]|\xc3\xa9\nx\nINFO|||raw \xff\xfe\n',
  );
  await write({ name: 'dated', appender: { layout: '%d{UNIX_MILLIS}%n' } });
  expect(space.read('out/dated.log')).toMatch(/^1577934245678\n/);
});

test.for([
  [{}, '1 a\n2 noise\n3 x=1\n', ['1 a', '3 x\n']],
  [{ multiline: { start: '^\\d' } }, '1 a\n b\n2\n noise\n3 x=1\n', ['1 a\n b', '3 x\n']],
  [{ format: 'cri' }, '2021-03-04T05:06:07Z stderr F noise\n2021-03-04T05:06:07Z stderr F x=1\n', ['x\n']],
])('an edge that filters and masks %j sends only what is left', async ([source, text, messages], context) => {
  const { space, publish, write } = await setUp(context);
  space.write('logs/a.log', text);
  const tidy = [{ drop: { contains: 'noise' } }, { mask: { matches: '=1', with: '\n' } }];
  await publish({ source, flow: 'tidy', flows: { tidy } });
  await write(JSON_LINES);
  const fields = source.format ? { stream: 'stderr' } : {};
  expect(recordsIn(space)).toMatchObject(messages.map((message) => ({ message, fields })));
});

test("keeps a source's own times and fields", async (context) => {
  const { space, publish, write } = await setUp(context);
  space.write('logs/a.log', '2021-03-04T05:06:07.089Z stderr F hello\n');
  await publish({ source: { format: 'cri' } });
  await write(JSON_LINES);
  expect(recordsIn(space)).toMatchObject([
    { message: 'hello', timestamp: '2021-03-04T05:06:07.089Z', fields: { stream: 'stderr' } },
  ]);
});

test('records that are JSON objects come out as they would without the stream', async (context) => {
  const { space, edge, write } = await setUp(context);
  const sls = await startSls(space);
  sls.put([
    { n: '1', level: 'WARN' },
    { n: '2', message: 'text' },
  ]);
  const layout = '%d{UNIX_MILLIS} %p %X{n} %m%n';
  const config = edge();
  config.accounts.cloud = sls.account;
  config.sources.app = { type: 'logstore', account: 'cloud', logstore: 'app' };
  config.forwarders.ship.appenders.direct = { type: 'file', fileName: 'direct.log', layout };
  await runOnce(space, config);
  await write({ appender: { layout } });
  expect(space.read('direct.log')).toMatch(/^\d+ WARN 1 {/);
  expect(space.read('out/app.log')).toBe(space.read('direct.log'));
});

test.for(['text', 'json'])('a batch in the form %s keeps the field that names its items', async (form) => {
  const origin = { source: 'pages', host: 'wiki', path: 'log', file: 'log' };
  const line = { timestamp: '2020-01-02T03:04:05.678Z', message: 'm', fields: { id: 1 }, origin };
  const bytes = Buffer.from(`${JSON.stringify(line)}\n`);
  const [packed] = storedSectionsIn(
    Buffer.concat(await pack({ origin, arrivalMs: 0, form, bytes, itemField: 'id' })),
  );
  expect(recordsOfSection(await unpack(packed)).itemField).toBe('id');
});

test('chunks a record, and a batch, that is larger than the payload limit', async (context) => {
  const { space, nats, publish, write } = await setUp(context, { settings: 'max_payload: 16KB' });
  const text = `before\n${randomBytes(500_000).toString('base64')}\n${lines('a', 1, 50_000)}`;
  space.write('logs/a.log', text);
  await publish();
  expect((await write()).warnings()).toEqual([]);
  expect(space.read('out/app.log') === text).toBe(true);
  expect((await nats.state()).messages).toBeGreaterThan(40);
});

test('puts many small files in few messages', async (context) => {
  const { space, nats, publish, write, written } = await setUp(context);
  for (let file = 0; file < 300; file++) space.write(`logs/${file}.log`, lines('a', file));
  await publish();
  await write();
  expect(written()).toEqual(sorted(lines('a', 0, 299)));
  expect((await nats.state()).messages).toBeLessThan(300);
});

test("reads somebody else's stream, one record a message", async (context) => {
  const { space, nats, write } = await setUp(context);
  await nats.manager.streams.add({ name: 'logs', subjects: ['orders.*', 'audit'] });
  for (const [subject, text] of [
    ['orders.eu', 'one\r\n'],
    ['audit', 'two\nlines'],
    ['orders.us', ''],
  ])
    await nats.publish(subject, text);
  await Promise.all(sorted(lines('n', 1, 2500)).map((line) => nats.publish('audit', line)));
  await write({ appender: { layout: '%X{subject} [%m]%n' } });
  const rest = sorted(lines('n', 1, 2500)).map((line) => `audit [${line}]\n`);
  expect(space.read('out/app.log')).toBe(
    `orders.eu [one]\naudit [two\nlines]\norders.us []\n${rest.join('')}`,
  );
});

test('passes over a damaged message, but waits at one of a later format', async (context) => {
  const { space, nats, publish, startWriter } = await setUp(context);
  const marked = (format) => {
    const values = headers();
    values.set('Skidway-Format', format);
    return { headers: values };
  };
  await publish({ partitions: 1 });
  await nats.publish('skidway.logs.0.other', 'garbage', marked('1'));
  await nats.publish('skidway.logs.0.other', 'plain');
  const writer = await startWriter();
  await until(() => expect(space.read('out/app.log')).toBe('plain\n'));
  expect(writer.messages('gap')).toEqual([
    expect.stringContaining('Message 1 of the stream logs cannot be read'),
  ]);
  await nats.publish('skidway.logs.0.other', 'future', marked('2'));
  await nats.publish('skidway.logs.0.other', 'behind it');
  await until(() => expect(writer.messages('failed').join()).toContain('Upgrade this one'));
  expect(space.read('out/app.log')).toBe('plain\n');
});

test('relays one stream into another', async (context) => {
  const { space, writer, publish, write, written } = await setUp(context);
  for (const tag of ['a', 'b', 'c', 'd']) space.write(`logs/${tag}.log`, lines(tag, 1, 100));
  await publish({ partitions: 1 });
  const relay = writer({ name: 'relay' });
  relay.forwarders.archive.appenders = { onward: { type: 'stream', account: 'bus', stream: 'central' } };
  await runOnce(space, relay);
  await runOnce(space, relay);
  await write({ stream: 'central', appender: { layout: '%X{origin.file} %m%n' } });
  const expected = ['a', 'b', 'c', 'd'].flatMap((tag) =>
    sorted(lines(tag, 1, 100)).map((line) => `${tag}.log ${line}`),
  );
  expect(written()).toEqual(expected);
});

test('samples from a time, and creates nothing', async (context) => {
  const { space, nats, writer, publish } = await setUp(context);
  space.write('logs/a.log', 'old 1\nold 2\n');
  await publish();
  const fromMs = Date.parse((await nats.state()).last_ts) + 1;
  space.append('logs/a.log', 'new 1\nnew 2\nnew 3\n');
  await publish();
  const config = await parsed(space, writer({ group: 'writers' }));
  const sample = async (request) =>
    (await sampleSource(config, 'inbox', request)).map(({ bytes }) => bytes).join('');
  expect(await sample({ count: 3 })).toBe('old 1\nold 2\nnew 1\n');
  expect(await sample({ count: 2, fromMs })).toBe('new 1\nnew 2\n');
  expect(await nats.manager.getAccountInfo()).toMatchObject({ streams: 1, consumers: 0 });
});
