import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { defineFileAppender } from '../../src/appenders/file/index.ts';
import { fileAppenderOptions } from '../../src/appenders/file/options.ts';
import { systemDisk } from '../../src/storage/disk.ts';
import { stillClock } from '../support/clocks.ts';
import { until, Workspace } from '../support/workspace.ts';

const cases = readFileSync(new URL('../conformance/rollover.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

async function replay(space, { config, timeZone, existing, steps }, { randomAccess, archivesEachRoll }) {
  const clock = stillClock(steps[0].at);
  for (const [name, text] of Object.entries<string>(existing)) {
    space.write(`out/${name}`, name.endsWith('.gz') ? gzipSync(text) : text);
    space.setTime(`out/${name}`, steps[0].at);
  }
  const { max, ...written } = config;
  const given = Object.entries({ type: 'file', ...written, maxFiles: max, randomAccess }).filter(
    ([, value]) => value !== null,
  );
  const definition = defineFileAppender(fileAppenderOptions.parse(Object.fromEntries(given)), {
    baseDir: space.path('out'),
    timeZone,
    accounts: {},
  });
  let [rolled, archived] = [0, 0];
  const failures = [];
  const open = async () => {
    const appender = definition.create({
      name: 'log4j/case',
      stateDir: space.path('state'),
      baseDir: space.root,
      disk: systemDisk,
      clock,
      timeZone,
      occasion: 'start',
      overdue: new AbortController().signal,
      report(name) {
        rolled += Number(name === 'rolled');
        archived += Number(name === 'archived');
      },
      reportHealth: (_, error) => error && failures.push(error),
      fail: (error) => failures.push(error),
      rebuild: async () => undefined,
      checkpointSources: async () => {},
      committed: () => {},
      isKnown: () => true,
      identityOf: () => undefined,
      recognise: async () => [],
    });
    await appender.open();
    return appender;
  };
  const close = async (appender) => {
    await appender.close('stop');
    await appender.abandon();
  };

  let appender = await open();
  for (const [index, { at, write }] of steps.entries()) {
    clock.timeMs = at;
    if (write === undefined) {
      await close(appender);
      appender = await open();
      continue;
    }
    const bytes = Buffer.from(`${write}\n`);
    const provenance = { source: 'case', partition: 'case', from: index, to: index + 1, arrivalMs: at };
    await appender.append({ provenance, rendered: { bytes, ends: Uint32Array.of(bytes.length) } });
    if (!archivesEachRoll) continue;
    clock.runDue();
    await until(() => expect(archived).toBe(rolled));
  }
  await close(appender);
  expect(failures).toEqual([]);
}

const entryName = (space, name) => {
  const zip = readFileSync(space.path(`out/${name}`));
  return zip.toString('utf8', 30, 30 + zip.readUInt16LE(26));
};

test('there are 83 cases', () => expect(cases).toHaveLength(83));

describe('rolls as Log4j does', () => {
  test.for(cases)('$name', async (each) => {
    const space = new Workspace();
    await replay(space, each, { randomAccess: true, archivesEachRoll: true });
    expect(space.files()).toEqual(each.expected);
    for (const [name, entry] of Object.entries(each.zipEntries ?? {}))
      expect(entryName(space, name)).toBe(entry);
  });
});

describe('rolls the same with O_APPEND, and when all rolls are archived in one plan', () => {
  test.for(cases)('$name', async (each) => {
    const space = new Workspace();
    await replay(space, each, { randomAccess: false, archivesEachRoll: false });
    expect(space.files()).toEqual(each.expected);
  });
});
