import { expect, test } from 'vitest';
import { parseXml, readXmlFile } from '../../src/platform/xml.ts';
import { Workspace } from '../support/workspace.ts';

test.each(['\n', '\r\n'])('elements know their lines, with %j between them', (end) => {
  const lines = [
    '',
    '<?xml version="1.0"?>',
    '<!-- <no/> -->',
    '<a>',
    '  <b',
    'x="1"/>',
    '  <c><d/></c>',
    '</a>',
  ];
  const root = parseXml(lines.join(end));
  const [b, c] = root.children;
  expect([root.line, b.line, c.line, c.children[0].line]).toEqual([4, 5, 7, 7]);
  expect(b.attributeLines).toEqual({ x: 6 });
});

test('references are decoded once, and CDATA not at all', () => {
  const root = parseXml('<a v="&quot;&#233;&#x1F600;&amp;lt;">1 &lt; 2<![CDATA[ &amp; ]]>007</a>');
  expect([root.attributes.v, root.text]).toEqual(['"é😀&lt;', '1 < 2 &amp; 007']);
});

test.each([
  ['\n<a>\n<b></a>', /^line 3: the XML is not well-formed/],
  ['', /^line 1: the XML is not well-formed/],
  ['<a/><b/>', /^line 1: the XML is not well-formed/],
  ['<!DOCTYPE a [\n<!ENTITY x "y">]><a>&x;</a>', /^line 2: entity declarations/],
])('%j is refused', (text, message) => {
  expect(() => parseXml(text)).toThrow(message);
});

test.each([
  ['a byte-order mark', Buffer.from('\ufeff<?xml version="1.0" encoding="UTF-16"?><a>é</a>', 'utf16le')],
  ['a declaration', Buffer.from('<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>', 'latin1')],
  ['nothing', Buffer.from('<a>é</a>')],
])('the encoding comes from %s', (_, bytes) => {
  const space = new Workspace();
  space.write('a.xml', bytes);
  expect(readXmlFile(space.path('a.xml')).text).toBe('é');
});

test.each(['<b name="café"/>', '<b>café</b>'])(
  'bytes of another encoding are refused in %s, but not in a comment',
  (element) => {
    const space = new Workspace();
    space.write('a.xml', Buffer.from(`<a><!-- café -->\n${element}</a>`, 'latin1'));
    expect(() => readXmlFile(space.path('a.xml'))).toThrow('line 2: this is not valid UTF-8');
  },
);
