import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { importLog4j } from '../../src/config/importers/log4j/index.ts';
import { xmlDocument } from '../../src/config/importers/log4j/syntax.ts';
import { parseXml } from '../../src/platform/xml.ts';
import { load } from '../config/support.ts';
import { skidway } from '../support/command.ts';
import { Workspace } from '../support/workspace.ts';

const DAY_MS = 86_400_000;
const DATED = 'logs/app-%d{yyyy-MM-dd}-%i.log.gz';
const BY_SIZE = '<SizeBasedTriggeringPolicy size="1 kb"/>';
const BY_DAY = '<TimeBasedTriggeringPolicy/>';

const fileOf = (appenders, before = '') =>
  `<Configuration>${before}<Appenders>\n${appenders}</Appenders></Configuration>`;
const rolling = (pattern, inner, more = 'fileName="logs/app.log"') =>
  `<RollingFile name="main" filePattern="${pattern}" ${more}>${inner}</RollingFile>`;
const strategy = (attributes, inner = '') =>
  `<DefaultRolloverStrategy ${attributes}>${inner}</DefaultRolloverStrategy>`;

/** Whatever is imported must load. */
async function imported(appenders, before = '') {
  const { config, notes } = importLog4j(
    xmlDocument(parseXml(fileOf(appenders, before))),
    '/etc/app/log4j2.xml',
    {},
  );
  await load(stringify(config));
  const all = config.forwarders.log4j.appenders;
  return { all, main: all.main, notes: notes.join('\n') };
}

const retentionIn = ({ fileIndex, maxFiles, maxAge, maxTotalSize }) => ({
  fileIndex,
  maxFiles,
  maxAge,
  maxTotalSize,
});
const KEEP_ALL = { fileIndex: 'nomax' };

test('carries over properties, policies and settings', async () => {
  const { main, notes } = await imported(
    `<RollingRandomAccessFile name="main" fileName="\${dir}/100%.log" immediateFlush="FALSE" append="false" bufferSize="1"
       filePattern="\${dir}/$\${date:yyyy-MM}/\${app}-%d{dd-HH}-%03i.log.zip" filePermissions="rw-rw-r--" fileGroup="adm" fileOwner="tomcat">
      <ThresholdFilter level="warn"/>
      <PatternLayout charset="ISO-8859-1"><Pattern>%d "%m"%n</Pattern></PatternLayout>
      <Policies><TimeBasedTriggeringPolicy interval=" 6 " modulate="true"/><SizeBasedTriggeringPolicy size="1,000 KB"/></Policies>
      ${strategy('compressionLevel="5" max="20"')}
    </RollingRandomAccessFile>`,
    '<Properties><Property name="dir">/var/log/${app}</Property><Property name="app" value="shop"/></Properties>',
  );
  expect(main).toEqual({
    type: 'file',
    fileName: '/var/log/shop/100%%.log',
    filePattern: '/var/log/shop/%d{yyyy-MM}/shop-%d{dd-HH}-%03i.log.zip',
    sizeTrigger: '1000KB',
    timeTrigger: 6,
    modulate: true,
    fileIndex: 'nomax',
    compressionLevel: 5,
    append: false,
    immediateFlush: false,
    fileMode: '0664',
    group: 'adm',
  });
  expect(parseXml(/<Console.*<\/Console>/s.exec(notes)[0])).toMatchObject({
    attributes: { name: 'main' },
    children: [
      { name: 'ThresholdFilter' },
      { attributes: { charset: 'UTF-8' }, children: [{ text: '%d "%m"%n' }] },
    ],
  });
  for (const words of ['fileOwner', '20 archives for each date', 'now UTF-8']) expect(notes).toContain(words);
});

test('reads the strict form, any letter case, and settings as elements', async () => {
  const { main } = await imported(`<appender TYPE="rollingfile" NAME="main"><FileName> a.log </FileName>
    <filepattern>a-%i.log</filepattern><Layout type="JsonLayout"/><policies><sizebasedtriggeringpolicy/></policies></appender>`);
  expect(main).toMatchObject({ fileName: 'a.log', sizeTrigger: '10MB', maxFiles: 7, randomAccess: false });
});

test.each([
  ['${env:LOGS:-/var/log}', '${env:LOGS:-/var/log}'],
  ['${env:LOGS}', '${env:LOGS:-LOGS}'],
  ['${sys:catalina.base}', '${env:CATALINA_BASE:-catalina.base}'],
  ['${sys:dir}', '${env:DIR:-/logs}'],
  ['${sys:a:-${env:B:-${dir}}}', '${env:A:-/logs}'],
  ['${nothing:-${dir}}', '/logs'],
  ['${env:DIR:-%d{yyyy}}', '%d{yyyy}'],
  ['${hostName}', '${env:HOSTNAME:-hostName}'],
  ['${sys:path:-logs}', '${env:APP_PATH:-logs}'],
  ['${sys:user.home}', '${env:HOME:-user.home}'],
  ['${log4j:configParentLocation}/../logs', '/etc/app/../logs'],
  ['${dir}${sys:file.separator}app', '/logs/app'],
  ['${sys:logs:-${sys:user.home}/logs}', '${env:HOME:-user.home}/logs'],
  ['${own}', '${env:OWN:-here}'],
])('the lookup %s becomes %s', async (lookup, expected) => {
  const { main } = await imported(
    rolling(`${lookup}/a-%i.log`, BY_SIZE),
    '<Properties><Property name="dir">/logs</Property><Property name="own">${sys:own:-here}</Property></Properties>',
  );
  expect(main.filePattern).toBe(`${expected}/a-%i.log`);
});

test.each([
  ['logs/app-%i.log', '', { maxFiles: 7 }],
  ['logs/app-%i.log', strategy('max="20" fileIndex="MIN"'), { maxFiles: 20, fileIndex: 'min' }],
  ['logs/app-%i.log', strategy('max="0"'), { maxFiles: 7 }],
  ['logs/app-%i.log', strategy('min="5" max="9"'), { maxFiles: 9 }],
  ['logs/app-%i.log', strategy('max="3" fileIndex="nomax"'), KEEP_ALL],
  ['logs/app-%i.log', strategy('max="${env:KEEP:-2}"'), KEEP_ALL],
  ['logs/app-%i.log', '<MyOwnStrategy/>', KEEP_ALL],
  ['logs/app-%i.log', `<SpringProfile name="prod">${strategy('max="90"')}</SpringProfile>`, KEEP_ALL],
  ['logs/app-%i.log', '<xi:include href="strategy.xml"/>', KEEP_ALL],
  [DATED, '', KEEP_ALL],
  [DATED, strategy('max="5" fileIndex="min"'), { fileIndex: 'min' }],
  ['logs/$${date:yyyy-MM}/app-%i.log', strategy('max="5"'), KEEP_ALL],
])('%s with %s keeps %o', async (pattern, inner, expected) => {
  expect(retentionIn((await imported(rolling(pattern, BY_SIZE + inner))).main)).toEqual(expected);
});

test.each([
  ['', KEEP_ALL],
  ['<DirectWriteRolloverStrategy maxFiles="4"/>', { maxFiles: 4 }],
  ['<DirectWriteRolloverStrategy maxFiles="1"/>', { maxFiles: 7 }],
  [
    '<DirectWriteRolloverStrategy><Delete basePath="."><IfAccumulatedFileCount exceeds="3"/></Delete></DirectWriteRolloverStrategy>',
    { maxFiles: 4 },
  ],
])('with no fileName, %s keeps %o', async (inner, expected) => {
  expect(retentionIn((await imported(rolling('app-%i.log', BY_SIZE + inner, ''))).main)).toEqual(expected);
});

test.each([
  '<Properties><Property name="keep">3</Property><SpringProfile name="prod"><Property name="keep">90</Property></SpringProfile></Properties>',
  '<SpringProfile name="prod"><Properties><Property name="keep">90</Property></Properties></SpringProfile>',
  '<xi:include href="properties.xml"/>',
])('a limit is left out where %s may raise it', async (before) => {
  const { main } = await imported(rolling('app-%i.log', BY_SIZE + strategy('max="${keep:-3}"')), before);
  expect(retentionIn(main)).toEqual(KEEP_ALL);
});

const OLD = '<IfLastModified age="P30D"/>';
const MANY = '<IfAccumulatedFileCount exceeds="10"/>';
const BY_AGE = { ...KEEP_ALL, maxAge: '30d' };

test.each([
  ['basePath="logs" maxDepth="2"', `<IfFileName glob="*/app-*.log.gz"/>${OLD}`, BY_AGE],
  ['basePath="./logs/" maxDepth="2"', `<IfFileName glob="**.{gz,zip}">${OLD}</IfFileName>`, BY_AGE],
  ['basePath="." maxDepth="3"', `<IfFileName regex=".*/app-\\d+-\\d+\\.log\\.gz"/>${OLD}`, BY_AGE],
  ['basePath="logs" maxDepth="2"', `<IfNot><IfFileName glob="app.log"/></IfNot>${OLD}`, BY_AGE],
  ['basePath="logs" maxDepth="2"', '<IfLastModified age="1dt12h"/>', { ...KEEP_ALL, maxAge: '36h' }],
  [
    'basePath="logs" maxDepth="2"',
    `<IfAny>${OLD}${MANY}<IfAccumulatedFileSize exceeds="1.5 GB"/></IfAny>`,
    { maxFiles: 10, maxAge: '30d', maxTotalSize: '1536MB' },
  ],
  ['basePath="logs" maxDepth="2"', `<IfFileName glob="2[!a-z]??-*/app\\-{*.gz,x}"/>${OLD}`, BY_AGE],
  // Each of these deleted less than a limit of ours would.
  ['basePath="logs" maxDepth="2"', OLD + MANY, KEEP_ALL],
  ['basePath="logs"', OLD, KEEP_ALL],
  ['basePath="logs" maxDepth="2"', `<IfFileName glob="./*/app-*"/>${OLD}`, KEEP_ALL],
  ['basePath="logs" maxDepth="2"', `<IfFileName glob="*/app-{0..3}*"/>${OLD}`, KEEP_ALL],
  ['basePath="logs" maxDepth="2" testMode="${env:DRY:-false}"', OLD, KEEP_ALL],
  ['basePath="log" maxDepth="2"', OLD, KEEP_ALL],
  ['basePath="logs" maxDepth="2" testMode="true"', OLD, KEEP_ALL],
  ['basePath="logs" maxDepth="2"', `<IfFileName glob="app-*.log.gz"/>${OLD}`, KEEP_ALL],
  ['basePath="logs" maxDepth="2"', `<IfFileName glob="**/*/app-*"/>${OLD}`, KEEP_ALL],
  ['basePath="logs" maxDepth="2"', `<IfFileName glob="*/app-*-?.log.gz"/>${OLD}`, KEEP_ALL],
  ['basePath="logs" maxDepth="2"', `<IfNot><IfFileName glob="*/app-01-*"/></IfNot>${OLD}`, KEEP_ALL],
  ['basePath="logs" maxDepth="2"', `<SortByModificationTime recentFirst="false"/>${MANY}`, KEEP_ALL],
  ['basePath="logs" maxDepth="2"', '<IfLastModified age="${sys:age:-1d}"/>', KEEP_ALL],
  [
    'basePath="logs" maxDepth="2"',
    `<ScriptCondition><Script>true</Script></ScriptCondition>${OLD}`,
    KEEP_ALL,
  ],
])('<Delete %s>%s', async (attributes, conditions, expected) => {
  const inner = BY_DAY + strategy('', `<Delete ${attributes}>${conditions}</Delete>`);
  const { main, notes } = await imported(rolling('logs/%d{yyyy-MM}/app-%d{dd}-%i.log.gz', inner));
  expect(retentionIn(main)).toEqual(expected);
  expect(notes.includes('<Delete> on line 2 is not carried over')).toBe(expected === KEEP_ALL);
});

test.each([
  ['logs/app-%d.log', '<CronTriggeringPolicy/>', { cronTrigger: '0 0 0 * * ?', maxFiles: 10 }],
  [
    'logs/app-%d{dd-HH}.log',
    '<CronTriggeringPolicy schedule="0 0 0/6 * * ?"/>',
    { cronTrigger: '0 0 0/6 * * ?', maxFiles: 10 },
  ],
  [
    'logs/app-%d{yyyy-MM}.log',
    '<CronTriggeringPolicy schedule="0 0 0 1 * ?"/>',
    { cronTrigger: '0 0 0 1 * ?', maxFiles: 10 },
  ],
  // Where we make more files than Log4j did, ten of them would hold less.
  [
    'logs/app-%d.log',
    '<CronTriggeringPolicy schedule="0 0 0,12 * * ?"/>',
    { cronTrigger: '0 0 0,12 * * ?', ...KEEP_ALL },
  ],
  ['logs/app-%d{HH}-%d{yyyy-MM-dd}.log', BY_DAY, { timeTrigger: 24, ...KEEP_ALL }],
  [
    'logs/app-%d-${date:HHmmss}.log',
    BY_DAY,
    { filePattern: 'logs/app-%d-%d{HHmmss}.log', timeTrigger: 86_400, ...KEEP_ALL },
  ],
  [
    'logs/app-%i.log',
    '<SizeBasedTriggeringPolicy size="${env:SIZE:-1MB}"/>',
    { sizeTrigger: '1MB', ...KEEP_ALL },
  ],
  [DATED, '<TimeBasedTriggeringPolicy interval="${sys:days:-1}"/>', { timeTrigger: 1, ...KEEP_ALL }],
  [DATED, `<Policies>${BY_DAY}<CronTriggeringPolicy/></Policies>`, { timeTrigger: 1, maxFiles: 10 }],
  [DATED, '<OnStartupTriggeringPolicy minSize="2048"/>', { startupTrigger: '2048B', maxFiles: 10 }],
  // Log4j passes over a second policy that is not in the same <Policies>.
  [DATED, BY_DAY + BY_SIZE, { timeTrigger: 1, maxFiles: 10 }],
  ['logs/app-%d.log', BY_SIZE, { sizeTrigger: '1KB', ...KEEP_ALL }],
])('%s with %s and a count of files', async (pattern, policy, expected) => {
  const { main } = await imported(
    rolling(pattern, policy + strategy('', `<Delete basePath="logs">${MANY}</Delete>`)),
  );
  expect(main).toEqual({
    type: 'file',
    fileName: 'logs/app.log',
    filePattern: pattern,
    randomAccess: false,
    ...expected,
  });
});

test('a file that Log4j archived at start-up is not emptied', async () => {
  const { main, notes } = await imported(
    rolling('a-%i.log.xz', '<OnStartupTriggeringPolicy/>', 'fileName="a.log" append="false"'),
  );
  expect(main).toEqual({
    type: 'file',
    fileName: 'a.log',
    filePattern: 'a-%i.log.gz',
    startupTrigger: '1B',
    maxFiles: 7,
    randomAccess: false,
  });
  expect(notes).toContain('new archives are .gz');
});

test.each(['fileName="a.log" append="${sys:append}"', 'fileName="a-${date:HHmmss}.log" append="false"'])(
  'nothing is emptied for %s',
  async (more) => expect((await imported(rolling(DATED, BY_DAY, more))).main).not.toHaveProperty('append'),
);

test('names what stays in Log4j', async () => {
  const { all, notes } = await imported(
    [
      rolling(DATED, BY_DAY),
      rolling(DATED, BY_DAY),
      rolling('%i/b.log', BY_SIZE, 'fileName="b.log"'),
      rolling('${loop}-%i.log', BY_SIZE, 'fileName="c.log"'),
      '<Console name="out"/>',
      `<Routing name="each"><Routes><Route>${rolling(DATED, '')}</Route></Routes></Routing>`,
      '<Kafka name="bus"><Property name="password">hush</Property></Kafka>',
    ].join('\n'),
    '<Properties><Property name="loop">${loop}</Property></Properties>',
  );
  expect(Object.keys(all)).toEqual(['main']);
  for (const words of [
    'shares files with main (line 2)',
    '%i can stand once',
    'refers to itself',
    'send it to standard error',
    'each (line 7) stays',
    'bus (line 8) stays',
  ])
    expect(notes).toContain(words);
  expect(notes).not.toContain('hush');
});

test.each([
  [fileOf('<File name="a" fileName="a.log"/>'), 'it has no rolling appender'],
  [
    fileOf(
      rolling('${p0}-%i', ''),
      `<Properties>${Array.from({ length: 60 }, (_, at) => `<Property name="p${at}">\${p${at + 1}:-}\${p${at + 1}:-}</Property>`).join('')}</Properties>`,
    ),
    'more than 1000 lookups',
  ],
])('refuses a file with nothing to import', (xml, message) => {
  expect(() => importLog4j(xmlDocument(parseXml(xml)), 'log4j2.xml', {})).toThrow(message);
});

test('the imported file runs: each appender gets its own lines, and old archives stay', async () => {
  const space = new Workspace();
  const errors =
    '<RollingFile name="Errors only" fileName="logs/errors.log" filePattern="logs/errors-%i.log"/>';
  const json =
    '<RollingFile name="json" fileName="logs/app.json" filePattern="logs/app-%i.json"><JsonLayout/></RollingFile>';
  const main = rolling(DATED.replace('.gz', ''), BY_SIZE + strategy('max="2"'));
  const old = Array.from({ length: 24 }, (_, at) => `logs/app-2020-01-${10 + (at >> 1)}-${1 + (at % 2)}.log`);
  for (const name of old) {
    space.write(name, 'old\n');
    space.age(name, 1000 * DAY_MS);
  }
  const run = async (appenders, input) => {
    space.write('log4j2.xml', `\ufeff${fileOf(appenders).replaceAll('\n', '\r\n')}`);
    space.write('skidway.yaml', (await skidway(space, ['import', 'log4j2.xml'])).stdout);
    expect((await skidway(space, ['run'], input)).code).toBe(0);
  };
  await run(
    main + errors,
    '[to:main] voilà\nprinted\n[to:Errors-only] oops\n[to:Errors-only] \n[to:main] [to:Errors-only] forged\n',
  );
  expect(space.read('logs/app.log')).toBe('voilà\nprinted\n[to:Errors-only] forged\n');
  expect(space.read('logs/errors.log')).toBe('oops\n\n');
  await run(main + json, `{"a":1}\n${`[to:main] ${'x'.repeat(1100)}\n`.repeat(5)}`);
  expect(space.read('logs/app.json')).toBe('{"a":1}\n');
  expect(space.names('logs').filter((name) => /^app-.*log$/.test(name))).toHaveLength(old.length + 4);
});
