// Seeded fuzzing of the parsers written here. Each input has a deadline, and the heap of every test has a cap.
import { describe, expect, test } from 'vitest';
import { parseParts } from '../src/appenders/file/names/file-pattern.ts';
import { importExistJobs } from '../src/config/importers/exist-jobs.ts';
import { importLog4j } from '../src/config/importers/log4j/index.ts';
import { xmlDocument } from '../src/config/importers/log4j/syntax.ts';
import { compileDateParser } from '../src/layout/dates/date-parser.ts';
import { TextEncoding } from '../src/framing/encoding.ts';
import { Framer } from '../src/framing/framer.ts';
import { compileDateFormat } from '../src/layout/date-format.ts';
import { newRecord } from '../src/layout/flow-record.ts';
import { compileLayout } from '../src/layout/layout.ts';
import { withDeadline } from '../src/platform/deadline.ts';
import { readInstant } from '../src/platform/instant.ts';
import { nextRunMs, parseTaskSchedule } from '../src/platform/schedule.ts';
import { timeZoneNamed } from '../src/platform/time-zone.ts';
import { parseDuration, parseSize } from '../src/platform/units.ts';
import { parseXml } from '../src/platform/xml.ts';
import { ARRIVAL, batchOf, compile, origin } from './flows/support.ts';
import { seeded } from './support/random.ts';

const CASES = 600;
const DEADLINE_MS = 10_000;
const ZONE = timeZoneNamed('Europe/Paris');
const TROUBLE = [
  ...Array.from('"\'\\%{}[]<>&=,:;.-+*?$#/ \t\r\0é😀'),
  '\ud800',
  '99999999999999999999',
  '-1',
  '__proto__',
  'constructor',
  '${',
  '1e999',
];

/** A sample with a few pieces cut, inserted or repeated many times. */
function* mutationsOf(sample) {
  const draw = seeded(7).below;
  for (let count = 0; count < CASES; count++) {
    let text = sample;
    for (let edits = 1 + draw(3); edits > 0; edits--) {
      const from = draw(text.length + 1);
      const piece = text.slice(from, from + 1 + draw(12));
      const replacements = [
        '',
        TROUBLE[draw(TROUBLE.length)],
        TROUBLE[draw(TROUBLE.length)] + piece,
        piece + piece,
      ];
      const replacement = draw(40) === 0 ? piece.repeat(2000) : replacements[draw(replacements.length)];
      text = text.slice(0, from) + replacement + text.slice(from + piece.length);
    }
    yield text;
  }
}

/** The inputs on which `parse` hung or slipped, as opposed to refusing them with an error of its own. */
function slipsOf(sample, parse) {
  parse(sample);
  return [...mutationsOf(sample)].flatMap((text) => {
    try {
      withDeadline(DEADLINE_MS, () => parse(text));
      return [];
    } catch (error) {
      return /^(?:Type|Range|Reference|Deadline)/.test(error.name)
        ? `${error} in ${JSON.stringify(text.slice(0, 300))}`
        : [];
    }
  });
}

describe('what people write is read or refused', () => {
  test.each([
    [
      'a layout',
      '%d{HH:mm:ss.SSS}{UTC} %-5p [%.10t] %c{1.} %X{a} %replace{%m}{a+}{b} %enc{%m}{JSON} %notEmpty{x%X{b}}%n',
      (text) => compileLayout(text, ZONE).print(newRecord('aa', ARRIVAL, 'main', origin)),
    ],
    ['a date format', "yyyy-MM-dd'T'HH:mm:ss.SSSXXX EEE MMM", (text) => compileDateFormat(text, ZONE)],
    [
      'a date pattern',
      "dd/MMM/yyyy:HH:mm:ss Z 'x'",
      (text) => compileDateParser(text, ZONE)('05/Mar/2024:08:08:09 +0100 x', ARRIVAL),
    ],
    ['a file pattern', 'out/%X{host}/app-%d{yyyy-MM-dd}{UTC}-%03i.log.gz', (text) => parseParts(text, ZONE)],
    [
      'a schedule',
      '0 0/15 2-4 ? JAN-MAR 6#3 2030',
      (text) => nextRunMs(parseTaskSchedule(text), ARRIVAL, 'UTC'),
    ],
    ['a size', '1.5 MB', parseSize],
    ['a duration', '1.5 h', parseDuration],
    ['a time zone', 'GMT+05:30', timeZoneNamed],
    [
      'a conf.xml',
      '<job class="org.fryske_akademy.exist.jobs.DataSyncTask" period="10" repeat="0"><parameter name="collection" value="/db/a/b"/><parameter name="datadir" value="/d"/></job>',
      (text) => importExistJobs(parseXml(text), '/conf.xml'),
    ],
    [
      'a log4j2.xml',
      '<Configuration><Properties><Property name="d">logs</Property></Properties><Appenders><RollingFile name="a" fileName="${d}/a.log" filePattern="${d}/a-%d{yyyy-MM-dd}-%i.gz"><PatternLayout pattern="%d %m%n"/><SizeBasedTriggeringPolicy size="10 MB"/><DefaultRolloverStrategy max="3"><Delete basePath="${d}"><IfLastModified age="P30D"/></Delete></DefaultRolloverStrategy></RollingFile></Appenders></Configuration>',
      (text) => importLog4j(xmlDocument(parseXml(text)), '/log4j2.xml', {}),
    ],
  ])('%s', (_, sample, parse) => {
    expect(slipsOf(sample, parse)).toEqual([]);
  });
});

describe('a damaged record is still one record', () => {
  test.each([
    [
      'json',
      '{"ts":"2025-01-15T12:00:00Z","level":"warn","message":"caf\\u00e9","n":[1,{"a":-1.5e3}],"ok":true}',
    ],
    ['logfmt', 'time=2025-01-15T12:00:00Z level=warn msg="a \\"b\\"" flag n=3'],
    [{ format: 'csv', columns: ['a', 'b', 'message'] }, '1,"two ""2""",three'],
    ['syslog', '<165>1 2025-01-15T12:00:00.003Z host app 12 ID47 [id@1 a="b\\]"] text'],
    ['syslog', '<34>Jan  5 01:02:03 host su[12]: text'],
    ['combined', '10.0.0.1 - ann [05/Mar/2024:08:08:09 +0100] "GET /a?b HTTP/1.1" 200 12 "-" "curl/8"'],
    ['xml', '<e level="warn"><a b="&amp;">1</a><![CDATA[x]]><!-- c -->text</e>'],
  ])('in %j', async (parse, sample) => {
    const renderer = await compile([{ parse }], { format: 'json' });
    const batch = batchOf([...mutationsOf(sample)]);
    const { bytes, setAside } = withDeadline(DEADLINE_MS, () =>
      renderer.render(batch, ARRIVAL, Buffer.alloc(0)),
    );
    const records = bytes.toString().split('\n').slice(0, -1);
    expect([records.map((record) => JSON.parse(record)).length, setAside]).toEqual([CASES, undefined]);
  });

  test.each([
    ['cri', '2025-01-15T12:00:00.123456789Z stdout F text'],
    ['docker', '{"log":"text\\n","stream":"stdout","time":"2025-01-15T12:00:00.1Z"}'],
  ] as const)('in a %s log', (format, sample) => {
    const framer = new Framer({ format, maxRecordSize: 1 << 20 });
    const framed = (text) => framer.frame(Buffer.from(`${text}\n`), new TextEncoding('utf-8'), 'everything');
    expect([...mutationsOf(sample)].filter((text) => framed(text).ends.length !== 1)).toEqual([]);
  });

  test('in its time', () => {
    expect(slipsOf('2025-01-15T12:00:00.123+01:00', (text) => readInstant(text, ZONE))).toEqual([]);
  });
});
