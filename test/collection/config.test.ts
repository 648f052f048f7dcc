import { expect, test } from 'vitest';
import { load, problemsIn } from '../config/support.ts';

const configOf = (...tasks) => `accounts:
  exist: { type: exist, url: "http://db:8080/exist", username: admin, password: "" }
  same: { type: webdav, url: "http://DB:8080/exist/webdav/db/apps/" }
  top: { type: webdav, url: "http://db:8080/exist/webdav/db/" }
  dav: { type: webdav, url: "http://files/dav" }
syncTasks:
${tasks.map((task, at) => `  t${at}: { type: collection, datadir: data, ${task} }\n`).join('')}`;

test.each([
  ['xmldb:exist:///db/apps/my%20site/data/', '/db/apps/my site/data'],
  ['XMLDB:exist://embedded-eXist-server/db/a', '/db/a'],
  [' db//100%20 ', '/db/100%20'],
  ['/db/system/config/db/apps/site', '/db/system/config/db/apps/site'],
])('reads the collection %s', async (written, collection) => {
  const { syncTasks } = await load(configOf(`account: exist, collection: "${written}"`));
  expect(syncTasks.t0).toMatchObject({ collection, removeNotInSource: true, clearCache: true });
});

test.each([
  ['account: exist, collection: /db', 'what others own'],
  ['account: exist, collection: "xmldb:exist:///db/apps/"', 'what others own'],
  ['account: exist, collection: /db//system', 'what others own'],
  ['account: exist, collection: /db/system/config', 'what others own'],
  ['account: top, collection: /apps', 'this is /db/apps, which holds what others own'],
  ['account: top, collection: /system/security/exist', "eXist's accounts"],
  ['account: dav, collection: /', 'what others own'],
  ['account: exist, collection: /db/apps/site/..', 'has . or ..'],
  ['account: exist, collection: "xmldb:exist:///db/apps/x/%2e%2e"', 'has . or ..'],
  ['account: exist, collection: /db/system/security/exist', "eXist's accounts"],
  ['account: exist, collection: /apps/site', 'below /db'],
  ['account: exist, collection: "xmldb:exist://db:8080/exist/xmlrpc/db/a"', "the server is the account's"],
  ['account: exist, collection: /db/a, schedule: continuous', 'only a mirror runs continuously'],
  ['account: exist, collection: /db/a, filesToExclude: "regex:("', 'not a valid pattern'],
  ['account: dav, collection: /a, owner: pub', 'WebDAV cannot set the owner'],
])('refuses %s', async (task, message) => {
  expect(await problemsIn(configOf(task))).toEqual([expect.stringContaining(message)]);
});

test('refuses collections that overlap on one server, whichever account leads there', async () => {
  const site = 'account: exist, collection: /db/apps/site';
  for (const other of [site, `${site}/data`, 'account: same, collection: /site/data'])
    expect(await problemsIn(configOf(other, site))).toEqual([
      expect.stringContaining('overlaps the collection of the task "t0"'),
    ]);
  const apart = [`${site}2`, `${site}, enabled: false`, 'account: dav, collection: /db/apps/site'];
  expect(Object.keys((await load(configOf(site, ...apart))).syncTasks)).toHaveLength(4);
});
