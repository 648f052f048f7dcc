import { expect, test } from 'vitest';
import { importFiles } from './support.ts';

const appender = (className, settings, name = 'R') =>
  [`=org.apache.log4j.${className}`, ...settings.map((setting) => `.${setting}`)]
    .map((line) => `log4j.appender.${name}${line}\n`)
    .join('');
const BY_SIZE = { filePattern: 'app.log.%i', fileIndex: 'min' };
const BY_DAY = { timeTrigger: 1, fileIndex: 'nomax' };

test.each([
  ['RollingFileAppender', [], { ...BY_SIZE, sizeTrigger: '10MB', maxFiles: 1 }],
  [
    'RollingFileAppender',
    ['maxFileSize = 100kb ', 'maxBackupIndex: 20', 'Append=false'],
    { ...BY_SIZE, sizeTrigger: '100KB', maxFiles: 20, append: false },
  ],
  ['RollingFileAppender', ['MaxBackupIndex=0'], { ...BY_SIZE, sizeTrigger: '10MB', maxFiles: 1 }],
  ['RollingFileAppender', ['MaxBackupIndex=${unknown}'], { ...BY_SIZE, sizeTrigger: '10MB' }],
  ['DailyRollingFileAppender', ['MaxBackupIndex=3'], { ...BY_DAY, filePattern: 'app.log.%d{yyyy-MM-dd}' }],
  [
    'DailyRollingFileAppender',
    ['DatePattern=.yyyy-MM-dd-HH'],
    { ...BY_DAY, filePattern: 'app.log.%d{yyyy-MM-dd-HH}' },
  ],
  [
    'DailyRollingFileAppender',
    ["DatePattern='_'yyyyMM'.log'"],
    { ...BY_DAY, filePattern: 'app.log_%d{yyyyMM}.log' },
  ],
  [
    'rolling.RollingFileAppender',
    [
      'rollingPolicy=org.apache.log4j.rolling.TimeBasedRollingPolicy',
      'rollingPolicy.FileNamePattern=app.%d.gz',
    ],
    { ...BY_DAY, filePattern: 'app.%d.gz' },
  ],
])('%s with %j', async (className, settings, expected) => {
  const { first } = await importFiles({
    'log4j.properties': appender(className, ['File=app.log', ...settings]),
  });
  expect(first).toEqual({ type: 'file', fileName: 'app.log', randomAccess: false, ...expected });
});

test('a folder that -D can override comes from the environment, and a limit from the file', async () => {
  const { appenders, notes } = await importFiles({
    'log4j.properties':
      'app.dir=.\napp.backups=20\n' +
      appender('RollingFileAppender', [
        'File=${app.dir}/a.log',
        'MaxBackupIndex=${app.backups}',
        'Threshold=WARN',
        'layout=org.apache.log4j.PatternLayout',
        'layout.ConversionPattern=%p %m%n',
      ]) +
      appender(
        'DailyRollingFileAppender',
        ['File=b.log', 'layout=org.apache.log4j.PatternLayout', 'Colour=red'],
        'D',
      ) +
      appender('net.SMTPAppender', ['SMTPPassword=hush'], 'mail'),
  });
  expect(appenders.R).toMatchObject({ fileName: '${env:APP_DIR:-.}/a.log', maxFiles: 20 });
  for (const phrase of [
    'log4j.appender.R = org.apache.log4j.ConsoleAppender',
    'log4j.appender.R.Threshold = WARN',
    'log4j.appender.R.layout.ConversionPattern = [to:R] %p %m%n',
    'log4j.appender.D.layout.ConversionPattern = [to:D] %m%n',
    'Colour of <appender> is not carried over',
    'mail (line 13) stays',
    'stack traces',
  ])
    expect(notes).toContain(phrase);
  expect(notes).not.toContain('hush');
});

test('reads log4j.xml', async () => {
  const { first, notes } = await importFiles({
    'log4j.xml': `<?xml version="1.0"?><!DOCTYPE log4j:configuration SYSTEM "log4j.dtd">
      <log4j:configuration xmlns:log4j="http://jakarta.apache.org/log4j/">
        <appender name="R" class="org.apache.log4j.RollingFileAppender">
          <param name="File" value="app.log"/><param name="MaxBackupIndex" value="4"/>
          <layout class="org.apache.log4j.PatternLayout"><param name="ConversionPattern" value="%m%n"/></layout>
        </appender></log4j:configuration>`,
  });
  expect(first).toMatchObject({ ...BY_SIZE, maxFiles: 4 });
  expect(notes).toContain('<param name="ConversionPattern" value="%m%n"/>');
});
