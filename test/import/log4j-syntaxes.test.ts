import { expect, test } from 'vitest';
import { importFiles } from './support.ts';

const PROPERTIES = `
status = warn
property.dir = logs
appender.roll.type = RollingFile
appender.roll.name = main
appender.roll.fileName = \${dir}\${sys:file.separator}app.log
appender.roll.filePattern = \${dir}/app-%d-%i.log.gz
appender.roll.filter.high.type = ThresholdFilter
appender.roll.filter.high.level = warn
appender.roll.layout.type = PatternLayout
appender.roll.layout.pattern = %p \\
    %m%n
appender.roll.policies.type = Policies
appender.roll.policies.size.type = SizeBasedTriggeringPolicy
appender.roll.policies.size.size = 5 MB
appender.roll.policies.start.type = OnStartupTriggeringPolicy
appender.roll.policies.cron.type = CronTriggeringPolicy
appender.roll.policies.cron.schedule = 0 30 2 * * ?
appender.roll.strategy.type = DefaultRolloverStrategy
appender.roll.strategy.action.type = Delete
appender.roll.strategy.action.basepath = \${dir}
appender.roll.strategy.action.condition.type = IfFileName
appender.roll.strategy.action.condition.glob = app-*
appender.roll.strategy.action.condition.nested.type = IfLastModified
appender.roll.strategy.action.condition.nested.age = 7D
appender.other.type = RollingFile
appender.other.name = other
appender.other.fileName = other.log
appender.other.filePattern = other-%i.log
`;
const YAML = `
Configuration:
  Properties:
    Property:
      - { name: dir, value: logs }
  Appenders:
    RollingFile:
      - name: main
        fileName: \${dir}\${sys:file.separator}app.log
        filePattern: "\${dir}/app-%d-%i.log.gz"
        ThresholdFilter: { level: warn }
        PatternLayout: { Pattern: "%p %m%n" }
        Policies:
          SizeBasedTriggeringPolicy: { size: 5 MB }
          OnStartupTriggeringPolicy:
          CronTriggeringPolicy: { schedule: "0 30 2 * * ?" }
        DefaultRolloverStrategy:
          Delete: { basePath: "\${dir}", IfFileName: { glob: "app-*" }, IfLastModified: { age: 7d } }
      - { name: other, fileName: other.log, filePattern: other-%i.log }
`;
const JSON_TEXT = `// Comments are allowed.
{ "configuration": {
\t"properties": { "property": { "name": "dir", "value": "logs" } },
\t"appenders": { "appender": [
\t\t{ "type": "RollingFile", "name": "main", /* the usual one */
\t\t  "fileName": "\${dir}/app.log", "filePattern": "\${dir}/app-%d-%i.log.gz",
\t\t  "ThresholdFilter": { "level": "warn" }, "PatternLayout": { "pattern": "%p %m%n" },
\t\t  "Policies": { "SizeBasedTriggeringPolicy": { "size": "5 MB" }, "OnStartupTriggeringPolicy": {},
\t\t    "CronTriggeringPolicy": { "schedule": "0 30 2 * * ?" } },
\t\t  "DefaultRolloverStrategy": { "Delete": { "basePath": "\${dir}", "maxDepth": 1, "IfLastModified": { "age": "P7D" } } } },
\t\t{ "type": "RollingFile", "name": "other", "fileName": "other.log", "filePattern": "other-%i.log" } ] } } }
`;

test.each([
  [
    'log4j2.properties',
    PROPERTIES,
    [
      'appender.roll.type = Console',
      'appender.roll.filter.high.level = warn',
      String.raw`replacement = [to:main]\u0020`,
    ],
  ],
  ['log4j2.properties.template', PROPERTIES, ['main (line 4)']],
  ['log4j2.yml', YAML, ['Console:', 'replacement: "[to:main] "', 'main (line 8)']],
  ['log4j2.json', JSON_TEXT, ['"Console": [', '"replacement": "[to:main] "', 'main (line 5)']],
])('%s gives the same appenders, and a replacement in its own syntax', async (name, text, phrases) => {
  for (const saved of [text, `\ufeff${text.replaceAll('\n', '\r\n')}`]) {
    const { appenders, notes } = await importFiles({ [name]: saved });
    expect(appenders.main).toEqual({
      type: 'file',
      fileName: 'logs/app.log',
      filePattern: 'logs/app-%d-%i.log.gz',
      sizeTrigger: '5MB',
      startupTrigger: '1B',
      cronTrigger: '0 30 2 * * ?',
      fileIndex: 'nomax',
      maxAge: '7d',
      randomAccess: false,
      flow: 'main',
    });
    expect(appenders.other.maxFiles).toBe(7);
    for (const phrase of phrases) expect(notes).toContain(phrase);
  }
});

test('--profile chooses among SpringProfile arbiters', async () => {
  const files = {
    'log4j2-spring.xml': `<Configuration><Appenders><SpringProfile name="prod &amp; !eu">
      <RollingFile name="a" fileName="a.log" filePattern="a-%i.log"/></SpringProfile></Appenders></Configuration>`,
  };
  expect((await importFiles(files, { profiles: ['prod'] })).first.fileName).toBe('a.log');
  await expect(importFiles(files)).rejects.toThrow('--profile NAME');
  await expect(importFiles(files, { profiles: ['prod', 'eu'] })).rejects.toThrow('no rolling appender');
});

test.each([
  ['log4j2.yaml', 'Configuration:\n  Appenders:\n    a: [\n', /line \d: this is not valid YAML/],
  ['log4j2.yaml', `Appenders: ${'['.repeat(300_000)}`, /larger than 256/],
  ['fluent-bit.conf', '[INPUT]\n  Name tail\n', /not a configuration of Log4j/],
])('%s is refused with the reason', async (name, text, reason) => {
  await expect(importFiles({ [name]: text })).rejects.toThrow(reason);
});
