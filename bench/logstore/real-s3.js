// `node bench/logstore/real-s3.js` tries S3 storage against a real server, Ceph's, and fails if anything is amiss.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';
import { Agent } from 'undici';
import * as kit from '../kit.ts';
import { startCeph } from './ceph.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const BUNDLE = here('../../.cache/bench-real-s3');
const [RACES, RACERS] = [200, 6];
const [WRITERS, ROWS, KILLS] = [2, 60_000, 5];

const input = ['object-storage', 'object-service'].map((name) =>
  here(`../../src/appenders/table/remote/${name}.ts`),
);
await build({ input, platform: 'node', external: /^[^./]/, output: { dir: BUNDLE, cleanDir: true } });
const { openObjectStorage } = await import(`${BUNDLE}/object-storage.js`);
const { callObjects } = await import(`${BUNDLE}/object-service.js`);

const folder = mkdtempSync(join(tmpdir(), 'skidway-s3-'));
const cleanUps = [() => rmSync(folder, { recursive: true })];
const times = (count, work) => Promise.all(Array.from({ length: count }, (_, index) => work(index)));

async function makeBucket(account) {
  for (let tries = 1; ; tries++) {
    try {
      return await callObjects(new Agent(), account, { method: 'PUT', bucket: 'lake' }, Date.now());
    } catch (error) {
      if (tries === 120) throw error;
      await sleep(500);
    }
  }
}

async function tryFiles(storage) {
  for (const name of ['day=a%2Fb', 'a b+c&d<e', "é (1)*!'~=?#"]) {
    await storage.write(`${name}/${name}`, Buffer.from(name));
    assert.equal(String(await storage.read(`${name}/${name}`)), name);
    assert.deepEqual(await storage.list(name), [{ name, isFolder: false }]);
    await storage.delete(`${name}/${name}`);
    assert.equal(await storage.read(`${name}/${name}`), undefined);
  }
  for (let hundred = 0; hundred < 11; hundred++)
    await times(100, (index) => storage.write(`many/${hundred}-${index}`, Buffer.alloc(0)));
  assert.equal((await storage.list('many')).length, 1100);
  console.log('- Awkward names are written, read, listed and deleted, and a listing of two pages is whole.');
}

async function tryRaces(storage) {
  for (let race = 0; race < RACES; race++) {
    const won = await times(RACERS, (racer) => storage.create(`races/${race}`, Buffer.from(`${racer}`)));
    assert.deepEqual(
      won.flatMap((has, racer) => (has ? `${racer}` : [])),
      [String(await storage.read(`races/${race}`))],
    );
  }
  console.log(`- Each of ${RACES} files that ${RACERS} writers raced to create had one winner.`);
}

async function tryTable(account, storage) {
  const snapshots = async () =>
    (await storage.list('logs.db/app/snapshot')).filter(({ name }) => name.startsWith('snapshot-')).length;
  await times(WRITERS, async (writer) => {
    const path = join(folder, `${writer}.log`);
    const lake = {
      type: 'table',
      flow: 'json',
      account: 'ceph',
      warehouse: 's3://lake/w',
      database: 'logs',
      table: 'app',
      flushInterval: '50ms',
    };
    const config = {
      accounts: { ceph: account },
      sources: { app: { type: 'file', paths: [path] } },
      flows: { json: [{ parse: { format: 'json' } }] },
      forwarders: { sync: { sources: ['app'], appenders: { lake } } },
    };
    const command = (...flags) => kit.runCommand(join(folder, `writer-${writer}`), config, ...flags);
    const nextLine = kit.logLines('json', writer);
    for (let kill = 0; kill < KILLS; kill++) {
      await kit.withService(command(), async () => {
        for (let part = 0; part < 20; part++) {
          writeFileSync(path, Array.from({ length: ROWS / KILLS / 20 }, nextLine).join(''), { flag: 'a' });
          await sleep(100);
        }
      });
    }
    await kit.timed(command('--once'));
  });
  const count = await snapshots();
  const { totalRecordCount } = JSON.parse(await storage.read(`logs.db/app/snapshot/snapshot-${count}`));
  assert.equal(totalRecordCount, WRITERS * ROWS);
  console.log(
    `- ${WRITERS} writers, killed ${KILLS} times each, left ${totalRecordCount} rows, as sent, in ${count} snapshots of one table.`,
  );
}

try {
  const account = await startCeph(folder, cleanUps);
  await makeBucket(account);
  const storage = openObjectStorage(account, 's3://lake/w', { baseDir: folder, clock: Date });
  cleanUps.push(() => storage.close());
  await tryFiles(storage);
  await tryRaces(storage);
  await tryTable(account, storage);
} finally {
  for (const cleanUp of cleanUps.toReversed()) await cleanUp();
}
