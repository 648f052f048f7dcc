import { expect, test } from 'vitest';
import { skidway } from '../support/command.ts';
import { Workspace } from '../support/workspace.ts';
import { importFiles } from './support.ts';

const NUMBERED = { filePattern: 'archive/app/app.log.%i', fileIndex: 'min' };
const DAILY = { ...NUMBERED, cronTrigger: '0 0 * * *' };

test.each([
  [
    'daily;rotate 14;compress;delaycompress',
    { ...DAILY, filePattern: 'archive/app/app.log.%i.gz', maxFiles: 14 },
  ],
  ['', { ...NUMBERED, sizeTrigger: '1MB', maxFiles: 1 }],
  ['daily;size = 100M;rotate=5', { ...NUMBERED, sizeTrigger: '100MB', maxFiles: 5 }],
  ['size 100k;daily;rotate -1;maxage 30', { ...DAILY, maxAge: '30d' }],
  [
    'weekly 3;maxsize 1G;rotate 2 # two weeks',
    { ...NUMBERED, cronTrigger: '0 0 * * 3', sizeTrigger: '1GB', maxFiles: 2 },
  ],
  [
    'daily;dateext;rotate 7;olddir old',
    { filePattern: 'archive/app/old/app.log-%d{yyyyMMdd}', timeTrigger: 1, maxFiles: 7 },
  ],
  [
    'monthly;dateext;dateformat .%Y-%m-%d-%s;extension .log;rotate 7',
    { filePattern: 'archive/app/app.%d{yyyy-MM-dd}.log', cronTrigger: '0 0 1 * *', maxFiles: 7 },
  ],
  ['daily;rotate 1;compress;dateext;nocompress;nodateext', { ...DAILY, maxFiles: 1 }],
  [
    'daily;rotate 1;compress;compresscmd /usr/bin/zstd;compressoptions -9;create 640 www adm',
    {
      ...DAILY,
      filePattern: 'archive/app/app.log.%i.zst',
      maxFiles: 1,
      compressionLevel: 9,
      fileMode: '0640',
      group: 'adm',
    },
  ],
])('%s', async (directives, expected) => {
  const { first } = await importFiles({
    app: `/var/log/app.log {\n${directives.replaceAll(';', '\n')}\n}\n`,
  });
  expect(first).toEqual({ type: 'file', fileName: 'archive/app/app.log', ...expected });
});

test('reads globals, includes, quoted paths and scripts', async () => {
  const files = {
    'logrotate.conf': 'weekly\nrotate 4\ninclude logrotate.d\n/var/log/wtmp {\n}\n',
    'logrotate.d/web':
      '"/var/log/my web/*.log"\n/var/log/x.log\n{\n  postrotate\n    if x; then {\n rotate 1\n }\n fi\n  endscript\n  mail ops\n}\n',
    'logrotate.d/web.dpkg-old': '/var/log/old.log {\n}\n',
  };
  const { config, first, notes } = await importFiles(files);
  expect(config.sources).toEqual({
    web: { type: 'file', paths: ['/var/log/my web/*.log', '/var/log/x.log'] },
  });
  expect(first).toMatchObject({ cronTrigger: '0 0 * * 0', maxFiles: 4 });
  for (const phrase of ['postrotate is not carried over', 'mail is not carried over', 'not a text log'])
    expect(notes).toContain(phrase);
  expect((await importFiles({ 'logrotate.d/web': '', ...files })).first.maxFiles).toBe(4);
});

test.each([
  ['/a.log {\n daily\n', 'the stanza on line 1 of app has no closing }'],
  ['/a.log {\n postrotate\n}\n', 'has no endscript'],
  ['/a.log {\n daily\n/b.log {\n}\n', 'line 3: "/b.log {" is not a directive'],
  ['/a.log {\n rotate many\n}\n', 'needs a whole number'],
])('%j is refused', async (text, reason) => {
  await expect(importFiles({ app: text })).rejects.toThrow(reason);
});

test('the imported file runs, with each log in files of its own and the originals untouched', async () => {
  const space = new Workspace();
  space.write('web/access.log', 'hit\n');
  space.write('web/error.log', 'oops\n');
  space.write('stanza', `${space.path('web')}/*.log {\n  daily\n  rotate 3\n}\n`);
  space.write('skidway.yaml', (await skidway(space, ['import', 'stanza'])).stdout);
  expect((await skidway(space, ['run', '--once'])).code).toBe(0);
  expect(space.read('archive/web/access.log/current.log')).toBe('hit\n');
  expect(space.read('archive/web/error.log/current.log')).toBe('oops\n');
  expect(space.read('web/access.log')).toBe('hit\n');
});
