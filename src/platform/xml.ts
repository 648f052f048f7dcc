import { SaxesParser } from 'saxes';
import { describeError } from './errors.ts';
import { readText, requireDecoded } from './read-text.ts';

export interface XmlElement {
  /** With its prefix, if it has one. */
  readonly name: string;
  readonly attributes: Readonly<Record<string, string>>;
  readonly children: readonly XmlElement[];
  /** Its own text, without that of its children. */
  readonly text: string;
  readonly line: number;
  /** A tag can run over several lines. */
  readonly attributeLines?: Readonly<Record<string, number>>;
}

/** Its message begins with the line. */
export class XmlError extends Error {
  override readonly name = 'XmlError';
  readonly line: number;

  constructor(line: number, reason: string) {
    super(`line ${line}: ${reason}`);
    this.line = line;
  }
}

const MAX_DEPTH = 100;

/**
 * The root element. Entity declarations are refused, since a few of them can expand to gigabytes. `take` is offered
 * each element as it ends, with its depth (the root's is 1), and one that it takes is left out of the tree.
 */
export function parseXml(
  written: string,
  take?: (element: XmlElement, depth: number) => boolean,
): XmlElement {
  // People leave blank lines above the declaration, which XML itself does not allow.
  const text = written.trimStart();
  const skippedLines = written.slice(0, written.length - text.length).split('\n').length - 1;
  const parser = new SaxesParser();
  const fail = (reason: string): never => {
    throw new XmlError(parser.line + skippedLines, reason);
  };
  const open = [{ name: '', attributes: {}, children: [] as XmlElement[], text: '', line: 0 }];
  let attributeLines: Record<string, number> = {};
  const addText = (more: string): void => void (open.at(-1)!.text += more);

  parser.on('error', ({ message }) =>
    fail(`the XML is not well-formed: ${message.replace(/^[\d:]+ |\.$/g, '')}`),
  );
  parser.on('doctype', (type) => type.includes('<!ENTITY') && fail('entity declarations are not allowed'));
  parser.on('opentagstart', ({ name, attributes }) => {
    // The parser has read one character past the name, which can be a line end.
    const line = parser.line - Number(parser.column === 0) + skippedLines;
    const element = {
      name,
      attributes: attributes as XmlElement['attributes'],
      children: [],
      text: '',
      line,
      attributeLines: (attributeLines = {}),
    };
    open.at(-1)!.children.push(element);
    if (open.push(element) > MAX_DEPTH) fail(`elements are nested more than ${MAX_DEPTH} deep`);
  });
  parser.on('attribute', ({ name }) => (attributeLines[name] = parser.line + skippedLines));
  parser.on('closetag', () => {
    const element = open.pop()!;
    if (take?.(element, open.length)) open.at(-1)!.children.pop();
  });
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.write(text).close();
  return open[0]!.children[0]!;
}

/** What the declaration at the start of a document says. One that could be read as ASCII is not UTF-16, whatever it says. */
export function declaredEncoding(start: string): string | undefined {
  return /^\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf-?16)([\w.-]+)/i.exec(start)?.[1];
}

/** A small XML file, in the encoding that its byte-order mark or its declaration gives. */
export const readXmlFile = (path: string): XmlElement => parseXmlFile(readText(path, declaredEncoding));

/** Refuses values in which `readText` had to replace bytes. */
export function parseXmlFile(content: string): XmlElement {
  return parseXml(content, ({ attributes, text, line }) => {
    try {
      for (const value of [...Object.values(attributes), text]) requireDecoded(value);
      return false;
    } catch (error) {
      throw new XmlError(line, describeError(error));
    }
  });
}
