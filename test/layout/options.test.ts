import { expect, test } from 'vitest';
import { layoutOption } from '../../src/layout/options.ts';
import { parsePattern } from '../../src/layout/pattern-parser.ts';
import { linesOf } from '../flows/support.ts';

test.for([
  ['%foo', '"%foo" at column 1 is not a converter: use one of %m'],
  ['x %Level', 'did you mean %level?'],
  ['50% of %m', 'write a percent sign as %%'],
  ['%class %m', '%class at column 1: only Log4j inside a Java program'],
  ['%m %d{HH:mm}{Berlin}', '%d at column 4: "Berlin" is not a time zone: write a name such as Europe/Berlin'],
  ['%d{yyyy-MM-ddTHH}', "put text in single quotes ('T')"],
  ['%d{iso-8601}', 'did you mean the named format ISO8601?'],
  ["%d{HH 'h}", 'never closes'],
  ['%X{a %m', 'the "{" at column 3 is never closed'],
  ['%replace{%m}{a}', 'write it as %replace{pattern}{regex}{replacement}'],
  ['%replace{%m}{(}{}', 'is not a regex (unterminated group)'],
  ['%replace{%m}{a}{$1}', 'the regex has no group $1'],
  ['%enc{%q}', '%enc at column 1: "%q" at column 1 is not a converter'],
  ['%enc{%m}{YAML}', 'use HTML, XML, JSON or CRLF'],
  ['%c{short}', 'is not a precision'],
  ['%999999999m', 'above the limit'],
  ['json', '{ format: json }'],
  [{ format: 'xml' }, '{ format: json }'],
] as const)('the layout %j is refused with advice', ([layout, advice]) => {
  expect(layoutOption.safeParse(layout).error?.issues.map(({ message }) => message)).toEqual([
    expect.stringContaining(advice),
  ]);
});

test('a file pattern keeps its backslashes and gives its padding', () => {
  expect(parsePattern(String.raw`a\n-%03i%%`, ['i'])).toMatchObject([
    { text: String.raw`a\n-` },
    { name: 'i', column: 5, padding: { minWidth: 3, zeros: true } },
    { text: '%' },
  ]);
});

test('%c{1.2*} keeps the last two parts whole', async () => {
  expect(await linesOf([{ set: { logger: 'org.apache.commons.test.Foo' } }], ['x'], '%c{1.2*}%n')).toEqual([
    'o.a.c.test.Foo',
  ]);
});

test('%X reads slots and the origin', async () => {
  const layout = '%X{message} %X{level} %X{logger} %X{thread} %X{timestamp} %X{origin.file} %X%n';
  expect(await linesOf([], ['x'], layout)).toEqual(['x INFO app main 2025-01-15T12:00:00.000Z app.log {}']);
});
