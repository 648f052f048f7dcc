// `node bench/logstore/real-s3.js` tries S3 storage against a real server, Ceph's, and fails if anything is amiss.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { globSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent } from 'undici';
import { openObjectStorage } from '../../src/appenders/table/remote/object-storage.ts';
import { callObjects } from '../../src/remote/objects/request.ts';
import * as kit from '../kit.ts';
import { startCeph } from './ceph.js';

const SKIDWAY = join(import.meta.dirname, '../../dist/skidway.cjs');
const [RACES, RACERS] = [200, 6];
const [WRITERS, ROWS, KILLS] = [2, 60_000, 5];

const folder = mkdtempSync(join(tmpdir(), 'skidway-s3-'));
const cleanUps = [() => rm(folder, { recursive: true })];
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

/** An archive of over 8 MB goes up in parts. None is kept on disk, so reading them back reads the bucket. */
async function tryUploads(account, sizeTrigger) {
  const home = join(folder, `upload-${sizeTrigger}`);
  const path = `${home}.log`;
  const main = {
    type: 'file',
    fileName: 'out/app.log',
    filePattern: 'out/app-%i.log',
    sizeTrigger,
    upload: { account: 'ceph', to: `s3://lake/archives-${sizeTrigger}`, keepLocal: '0s' },
  };
  const config = {
    accounts: { ceph: account },
    sources: { app: { type: 'file', paths: [path] } },
    forwarders: { archive: { sources: ['app'], appenders: { main } } },
  };
  const command = (...flags) => kit.runCommand(home, config, ...flags);
  const nextLine = kit.logLines('text', 1);
  for (let kill = 0; kill < KILLS; kill++) {
    writeFileSync(path, Array.from({ length: 100_000 }, nextLine).join(''), { flag: 'a' });
    await kit.withService(command(), () => sleep(100 * kill));
  }
  await kit.timed(command('--once'));
  const skidway = (...words) =>
    execFileSync(process.execPath, [SKIDWAY, ...words, '-c', globSync(join(home, '*.{yaml,json}'))[0]], {
      maxBuffer: Infinity,
    });
  assert.deepEqual(globSync('out/app-*', { cwd: home }), []);
  assert.ok(skidway('tail', '--all').equals(readFileSync(path)));
  skidway('verify');
  console.log(
    `- Archives of ${sizeTrigger}, uploaded through ${KILLS} kills, read back as the log and verify.`,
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
  for (const sizeTrigger of ['1MB', '20MB']) await tryUploads(account, sizeTrigger);
} finally {
  for (const cleanUp of cleanUps.toReversed()) await cleanUp();
}
