import { expect, test } from 'vitest';
import { runOnce } from '../support/engine.ts';
import { setUp } from './support.ts';

const LOG = { level: 'WARN', user: 'ann', pin: '4711', db_password: 'say "hunter2"', message: 'hello' };
const RESERVED = { __time__: '1', __source__: '', __topic__: '' };

async function through(steps) {
  const { space, sls, configWith } = await setUp({ shards: 1 });
  sls.put([LOG, LOG], { time: 1 });
  const config = configWith({ appender: { flow: 'edit' }, flows: { edit: steps } });
  const json = { type: 'file', fileName: 'out/json.log', flow: 'edit', layout: { format: 'json' } };
  config.forwarders.archive.appenders.json = json;
  await runOnce(space, config);
  const [line, record] = ['out/app.log', 'out/json.log'].map((name) => space.read(name).split('\n')[1]);
  return { line, record };
}

test.for([
  { steps: [{ remove: 'pin' }], changes: { pin: undefined } },
  { steps: [{ set: { pin: 'none', env: 'prod' } }], changes: { pin: 'none', env: 'prod' } },
  { steps: [{ rename: { user: 'name' } }], changes: { user: undefined, name: 'ann' } },
  { steps: [{ mask: { kinds: 'secret' } }], changes: { db_password: '***' } },
  { steps: [{ mask: { matches: '^ann$' } }], changes: { user: '***' } },
  { steps: [{ remove: 'pin' }, { mask: { matches: 'hello' } }], changes: { pin: undefined, message: '***' } },
  { steps: [{ mask: { matches: 'hello' } }, { remove: 'pin' }], changes: { pin: undefined, message: '***' } },
])('$steps shows in the message as it does in the fields', async ({ steps, changes }) => {
  const { line, record } = await through(steps);
  const { level, ...fields } = { ...LOG, ...RESERVED, ...changes };
  expect(JSON.parse(line)).toEqual({ level, ...fields });
  const { message, fields: written } = JSON.parse(record);
  expect([message, written]).toEqual([fields.message, fields]);
});

test('a later step does not bring back what a mask found only in the whole line', async () => {
  const { line } = await through([{ mask: { matches: '"pin":"\\d+"' } }, { remove: 'user' }]);
  expect(line).toContain('"level":"WARN",***,"db_password"');
});

test('removing the message removes the key of that name too', async () => {
  const { line, record } = await through([{ remove: 'message' }]);
  expect(line).toBe('');
  expect(record).not.toContain('hello');
});
