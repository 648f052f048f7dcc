import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { regexesOf } from '../../src/archives/search/query.ts';
import { Search } from '../../src/archives/search/search.ts';
import { hitsIn, searchScopeOf } from '../../src/service/search.ts';
import { launch, skidway, startService } from '../support/command.ts';
import { parsed, runOnce } from '../support/engine.ts';
import { startObjectStore } from '../support/object-store.ts';
import { seeded } from '../support/random.ts';
import { lines, rolling, simpleConfig, until, Workspace } from '../support/workspace.ts';

const WORDS = [
  'error',
  'Straße',
  'ΟΔΟΣ',
  'οδος',
  'Kelvin',
  'café',
  'a.b',
  '',
  ' ',
  '\t',
  '日本語のログ',
  'id=4f9c2a7e',
  'timeout after 25ms',
];

function corpus(random, count) {
  const word = () => (random.chance(0.002) ? random.pick(WORDS) : random.below(50).toString(36).repeat(4));
  return Array.from(
    { length: count },
    (_, n) => `${n.toString(36)} ${Array.from({ length: random.below(60) }, word).join(' ')}`,
  );
}

test.for(['.gz', '.zst', '.zip', ''])(
  'a search of %s archives finds what a plain scan does, whatever the index',
  async (suffix) => {
    const [space, random] = [new Workspace(), seeded(suffix.length)];
    const [theirs, ours] = [corpus(random, 15_000), corpus(random, 45_000)];
    const all = [...(suffix === '.gz' ? theirs : []), ...ours];
    if (suffix === '.gz') space.write('out/app-1.log.gz', gzipSync(theirs.join('\n')));
    space.write('logs/app.log', `${ours.join('\n')}\n`);
    const written = simpleConfig({ appender: rolling('2.5MB', suffix) });
    await runOnce(space, written);
    await using scope = await searchScopeOf(await parsed(space, written), [], []);

    for (let round = 0; round < 16; round++) {
      const isRegex = random.chance(0.3);
      const line = random.pick(all);
      const literals = [random.pick(WORDS), line.slice(0, 3 + random.below(12)), 'STRASSE', 'οδοσ', 'kelvin'];
      const patterns = [
        random.pick(
          isRegex ? ['after \\d+ms', '^1\\w\\w (caf|err)', 'Σ$', '[^ ]{9}\\s*$', 'ße(?!\\s)'] : literals,
        ),
      ];
      if (random.chance(0.2)) patterns.push('error');
      const query = {
        patterns,
        isRegex,
        ignoresCase: random.chance(0.4),
        isWord: random.chance(0.2),
        isInverted: random.chance(0.1),
      };
      const [isReverse, context] = [random.chance(0.3), random.pick([0, 0, 2])];
      const regexes = regexesOf(query);
      const matches = all.flatMap((text, n) =>
        regexes.some((regex) => regex.test(text)) === query.isInverted ? [] : n,
      );
      const mostMatches = context > 0 ? 300 : Infinity;
      const hits = (
        await Array.fromAsync(
          new Search(scope.outputs, { query, isReverse, before: context, after: context, mostMatches }),
        )
      ).flatMap(hitsIn);
      const expected = (isReverse ? matches.toReversed() : matches).slice(0, mostMatches).map((n) => all[n]);
      const found = hits.filter(({ isContext }) => !isContext).map(({ text }) => text);
      expect(
        found.join('\n') === expected.join('\n'),
        JSON.stringify([query, isReverse, found.length, expected.length]),
      ).toBe(true);
      expect(new Set(hits.map(({ archive, offset }) => archive + offset)).size).toBe(hits.length);

      const indexes = 'out/.app.log.skidway/index';
      for (const name of space.exists(indexes) ? readdirSync(space.path(indexes)) : []) {
        const bytes = readFileSync(space.path(`${indexes}/${name}`));
        if (random.chance(0.2)) space.write(`${indexes}/${name}`, bytes.fill(0, random.below(bytes.length)));
      }
    }
  },
);

const TRACE = '2026-03-02 08:00:00 ERROR boom\njava.io.IOException: disk\n\tat a.B\n';
const LOG = `2026-03-02 07:00:00 INFO one\n${TRACE}2026-03-02 09:00:00 INFO two\n2026-03-02 10:00:00 INFO three\n`;

test('the command prints and exits as grep does', async () => {
  const space = new Workspace();
  space.write('logs/app.log', LOG);
  space.configure(simpleConfig({ timeZone: 'UTC' }));
  await skidway(space, ['run', '--once']);
  const search = async (...args) => {
    const { code, stdout, stderr } = await skidway(space, ['search', ...args]);
    return `${code} ${stdout.replaceAll(/^2026\S+ \S+ /gm, '')}${stderr}`;
  };
  expect(await search('absent')).toBe('1 ');
  expect(await search('-e', 'ONE', '-e', 'three', '-i', '-B1', 'archive')).toBe(
    '0 INFO one\n--\nINFO two\nINFO three\n',
  );
  expect(await search('INFO', '--reverse', '-m2')).toBe('0 INFO three\nINFO two\n');
  expect(await search('-v', 'INFO', '--count')).toBe('0 3\n');
  expect(await search('-e', 'a.B', '-e', 'disk', '--records')).toBe(`0 ${TRACE.slice(20)}`);
  expect(await search('', '--since', '2026-03-02T08:00Z', '--until', '2026-03-02T09:00Z')).toBe(
    `0 ${TRACE.slice(20)}`,
  );
  expect(JSON.parse((await search('boom', '--json')).slice(2))).toMatchObject({
    archive: space.path('out/app.log'),
    offset: 29,
  });
  expect(await search('-E', '(')).toMatch(/^2 .*not a regex/);
  expect(await search('x', '--route', 'web')).toMatch(/^2 .*no route "web"/);
  space.append('out/app.log', `${'a'.repeat(60)}!\n`);
  expect(await search('-E', '^(a+)+$')).toMatch(/^2 The regex \^\(a\+\)\+\$ ran for over/);
});

test('-f finds each line once, while files are rolled and renumbered', async () => {
  const space = new Workspace();
  space.configure(simpleConfig({ appender: { ...rolling(3000, '.gz'), fileIndex: 'min' } }));
  await startService(space);
  const search = launch(space, ['search', '-f', 'n-']);
  for (let round = 0; round < 10; round++) {
    space.append('logs/app.log', lines('n', round * 300 + 1, round * 300 + 300));
    await until(() => expect(search.stdout).toContain(`n-${round * 300 + 1} `));
  }
  await until(() => expect(search.stdout).toBe(lines('n', 1, 3000)));
});

test('an idle service indexes, no more readably than the archive, and the index goes with it', async () => {
  const space = new Workspace();
  const index = 'out/.app.log.skidway/index/1.idx';
  space.configure(
    simpleConfig({ appender: { filePattern: 'out/app-%i.log', sizeTrigger: '2MB', maxFiles: 1 } }),
  );
  await startService(space);
  chmodSync(space.path('out/app.log'), 0o600);
  space.write('logs/app.log', lines('n', 1, 150_000));
  await until(() => expect(statSync(space.path(index)).mode & 0o777).toBe(0o600));
  expect(statSync(space.path(index)).size).toBeLessThan(0.011 * 2 * 1024 ** 2);
  space.append('logs/app.log', lines('n', 1, 150_000));
  await until(() => expect(space.exists(index)).toBe(false));
});

test('of an uploaded archive, only the blocks that may match are fetched', async () => {
  const space = new Workspace();
  const store = await startObjectStore(space, 's3');
  const upload = { account: 'far', to: 's3://lake/logs', keepLocal: '0s' };
  space.configure(
    simpleConfig({ accounts: { far: store.account }, appender: { ...rolling('8MB', '.gz'), upload } }),
  );
  space.write('logs/app.log', `${lines('n', 1, 200_000)}needle-4f9c2a7e\n${lines('n', 200_001, 600_000)}`);
  await skidway(space, ['run', '--once']);
  expect([...store.objects.keys()].filter((key) => key.endsWith('.idx'))).toHaveLength(1);
  expect(await skidway(space, ['search', 'needle-4f9c2a7e'])).toMatchObject({
    code: 0,
    stdout: 'needle-4f9c2a7e\n',
  });
  expect(store.bytesSent).toBeLessThan([...store.objects].find(([key]) => key.endsWith('.gz'))[1].length / 3);
});
