import { expect, test } from 'vitest';
import { matchesProfiles } from '../../src/config/importers/java/profiles.ts';
import { importFiles } from './support.ts';

const ROLLING = 'ch.qos.logback.core.rolling';
const settingsOf = (settings) =>
  Object.entries(settings)
    .map(([name, value]) => `<${name}>${value}</${name}>`)
    .join('');
const policy = (kind, settings, inner = '') =>
  `<rollingPolicy class="${ROLLING}.${kind}RollingPolicy">${settingsOf(settings)}${inner}</rollingPolicy>`;
const bySize = (size) =>
  `<triggeringPolicy class="${ROLLING}.SizeBasedTriggeringPolicy"><MaxFileSize>${size}</MaxFileSize></triggeringPolicy>`;
const appender = (inner, name = 'FILE', file = '<file>app.log</file>') =>
  `<appender name="${name}" class="${ROLLING}.RollingFileAppender">${file}${inner}</appender>`;
const daily = (settings) => policy('TimeBased', { fileNamePattern: 'app.%d.log', ...settings });
const fileOf = (...parts) => `<configuration>\n${parts.join('\n')}</configuration>`;
const imported = (...parts) => importFiles({ 'logback.xml': fileOf(...parts) });
const DAILY = { filePattern: 'app.%d.log', timeTrigger: 1 };
const KEEP_ALL = { fileIndex: 'nomax' };

test.each([
  [daily({}), { ...DAILY, ...KEEP_ALL }],
  [daily({ maxHistory: 30, totalSizeCap: '3gb' }), { ...DAILY, maxFiles: 30, maxTotalSize: '3GB' }],
  // Logback applies the cap only together with a history.
  [daily({ totalSizeCap: '3GB' }), { ...DAILY, ...KEEP_ALL }],
  [daily({ maxHistory: '${DAYS:-3}' }), { ...DAILY, ...KEEP_ALL }],
  [
    policy('SizeAndTimeBased', {
      fileNamePattern: 'app.%d{yyyy-MM-dd_HH, UTC}.%i.gz',
      maxFileSize: '100 MB',
      maxHistory: 12,
    }),
    {
      filePattern: 'app.%d{yyyy-MM-dd_HH}{UTC}.%i.gz',
      sizeTrigger: '100MB',
      timeTrigger: 1,
      maxAge: '13h',
      ...KEEP_ALL,
    },
  ],
  [
    policy(
      'TimeBased',
      { FileNamePattern: '%d{yyyy/MM, aux}/app.%d{yyyy-MM-dd}.%i.zip', MaxHistory: 7 },
      `<timeBasedFileNamingAndTriggeringPolicy class="${ROLLING}.SizeAndTimeBasedFNATP"><maxFileSize>2KB</maxFileSize></timeBasedFileNamingAndTriggeringPolicy>`,
    ),
    {
      filePattern: '%d{yyyy/MM}/app.%d{yyyy-MM-dd}.%i.zip',
      sizeTrigger: '2KB',
      timeTrigger: 1,
      maxAge: '8d',
      ...KEEP_ALL,
    },
  ],
  [daily({ maxHistory: 2 }) + bySize('1MB'), { ...DAILY, sizeTrigger: '1MB', maxAge: '3d', ...KEEP_ALL }],
  [
    policy('FixedWindow', { fileNamePattern: 'app.%i.log' }) + bySize('5MB'),
    { filePattern: 'app.%i.log', sizeTrigger: '5MB', fileIndex: 'min', maxFiles: 7 },
  ],
  [
    policy('FixedWindow', { fileNamePattern: 'app.%i.log', minIndex: 0, maxIndex: 3 }) + bySize('5MB'),
    { filePattern: 'app.%i.log', sizeTrigger: '5MB', fileIndex: 'min', maxFiles: 4 },
  ],
])('%s', async (inner, expected) => {
  expect((await imported(appender(inner))).first).toEqual({
    type: 'file',
    fileName: 'app.log',
    randomAccess: false,
    ...expected,
  });
});

test('with no file, the one being written counts beside the history', async () => {
  const { first } = await imported(appender(daily({ maxHistory: 5 }), 'FILE', ''));
  expect([first.fileName, first.maxFiles]).toEqual([undefined, 6]);
});

test.each([
  ['${dir}', '/logs'],
  ['${dir:-other}', '/logs'],
  ['${LOG_HOME:-logs}', '${env:LOG_HOME:-logs}'],
  ['${HOSTNAME}', '${env:HOSTNAME:-HOSTNAME}'],
  ['${user.home}${file.separator}logs', '${env:HOME:-user.home}/logs'],
  ['${CONTEXT_NAME}', 'shop'],
  ['${own}', '${env:OWN:-here}'],
  ['${fromFile}', '/srv'],
  ['${fromInclude}', '/included'],
])('the variable %s becomes %s', async (variable, expected) => {
  const { first } = await importFiles({
    'logback.xml': fileOf(
      '<contextName>shop</contextName><property name="dir" value="/logs"/><variable name="own" value="${own:-here}"/>',
      '<property resource="vars.properties"/><include resource="parts/more.xml"/>',
      appender(daily({}), 'FILE', `<file>${variable}/app.log</file>`),
    ),
    'vars.properties': 'fromFile = /srv',
    'parts/more.xml': '<included><property name="fromInclude" value="/included"/></included>',
  });
  expect(first.fileName).toBe(`${expected}/app.log`);
});

test('a file that includes itself is refused', async () => {
  await expect(imported('<include file="logback.xml"/>', appender(daily({})))).rejects.toThrow(
    'more than 50 files',
  );
});

test('several appenders tag every line, those of a stack trace too', async () => {
  const encoder = (pattern) => `<encoder><pattern>${pattern}</pattern></encoder>`;
  const { notes } = await imported(
    '<property name="full" value="%m%n%ex{5}"/>',
    appender(daily({}) + encoder('%m%n')),
    appender(
      policy('TimeBased', { fileNamePattern: 'e.%d' }) + encoder('${full}') + '<filter class="a.Filter"/>',
      'ERR',
      '',
    ),
    '<appender name="MAIL" class="a.SMTPAppender"><password>hush</password></appender>',
  );
  for (const phrase of [
    "%replace(%m%n%ex){'(?md)^', '[to:FILE] '}%nopex",
    "%replace(${full}){'(?md)^', '[to:ERR] '}%nopex",
    '<filter class="a.Filter"/>',
    'MAIL (line 5) stays in Logback',
  ])
    expect(notes).toContain(phrase);
  expect(notes).not.toContain('hush');
});

const inProfile = (name, inner) => `<springProfile name="${name}">${inner}</springProfile>`;

test.each([
  [
    [
      inProfile('prod', appender(daily({ maxHistory: 90 }))),
      inProfile('!prod', appender(daily({ maxHistory: 1 }))),
    ],
  ],
  [
    [
      '<property name="days" value="1"/>',
      inProfile('prod', '<property name="days" value="90"/>'),
      appender(daily({ maxHistory: '${days}' })),
    ],
  ],
])('a limit that depends on the profile is carried over only with --profile', async (parts) => {
  const files = { 'logback-spring.xml': fileOf(...parts) };
  const unnamed = await importFiles(files);
  expect(unnamed.first).not.toHaveProperty('maxFiles');
  expect(unnamed.notes).toContain('--profile NAME');
  expect((await importFiles(files, { profiles: ['prod'] })).first.maxFiles).toBe(90);
  expect((await importFiles(files, { profiles: ['dev'] })).first.maxFiles).toBe(1);
});

test.each([
  ['prod', true],
  ['dev, prod', true],
  ['!prod', false],
  ['(dev | prod) & !us', true],
  ['prod & us', false],
])('the profile expression %s is %s for prod and eu', (expression, expected) => {
  expect(matchesProfiles(expression, ['prod', 'eu'])).toBe(expected);
});

const BASE = fileOf('<include resource="org/springframework/boot/logging/logback/base.xml"/>');

test("Spring's own appender comes with its implicit limit", async () => {
  expect((await importFiles({ 'logback-spring.xml': BASE })).first).toMatchObject({
    fileName: '${env:LOG_FILE:-/tmp/spring.log}',
    filePattern: '${env:LOG_FILE:-/tmp/spring.log}.%d{yyyy-MM-dd}.%i.gz',
    sizeTrigger: '10MB',
    maxAge: '8d',
  });
});

test('Spring settings come from the application files beside it', async () => {
  const files = {
    'logback-spring.xml': BASE,
    'application.yml':
      'spring.application.name: shop\nlogging:\n  file:\n    name: ${DIR:logs}/${spring.application.name}.log\n',
    'application-prod.properties': 'logging.logback.rollingpolicy.maxHistory=60\n',
  };
  expect((await importFiles(files, { profiles: ['prod'] })).first).toMatchObject({
    fileName: '${env:DIR:-logs}/shop.log',
    maxAge: '61d',
  });
  expect((await importFiles(files)).first).not.toHaveProperty('maxAge');
});

test('a springProperty is read from those files, or else from the environment', async () => {
  const xml = fileOf(
    '<springProperty name="app" source="spring.application.name" defaultValue="app"/>',
    appender(daily({}), 'FILE', '<file>${app}.log</file>'),
  );
  expect((await importFiles({ 'a.xml': xml })).first.fileName).toBe(
    '${env:SPRING_APPLICATION_NAME:-app}.log',
  );
  expect(
    (await importFiles({ 'a.xml': xml, 'application.properties': 'spring.application.name=shop' })).first
      .fileName,
  ).toBe('shop.log');
});
