import { XMLParser, XMLValidator } from 'fast-xml-parser';
import type { Fields } from '../../platform/record.ts';
import type { StageContext } from '../stage.ts';
import { MAX_DEPTH } from '../writers.ts';
import { keyWriter, type Parser } from './parser.ts';

const TEXT = '#text';

/** The root element's attributes and children become keys, and its own text the message. */
export function xmlParser(context: StageContext): Parser {
  const write = keyWriter(context);
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: '',
    textNodeName: TEXT,
    removeNSPrefix: true,
    ignoreDeclaration: true,
    ignorePiTags: true,
    parseTagValue: false,
    htmlEntities: true,
    jPath: false,
    maxNestedTags: MAX_DEPTH / 2 - 1,
  });

  const rootOf = (text: string): Fields | string | undefined => {
    // Declared entities could expand without bound.
    if (text.includes('<!ENTITY') || XMLValidator.validate(text) !== true) return undefined;
    try {
      const [root, ...others] = Object.values(parser.parse(text) as Record<string, Fields | string>);
      return others.length > 0 || Array.isArray(root) ? undefined : root;
    } catch {
      return undefined;
    }
  };

  return (text, entry) => {
    const root = rootOf(text.trim());
    if (root === undefined) return false;
    const { [TEXT]: own, ...members } = typeof root === 'string' ? { [TEXT]: root } : root;
    if (own) write(entry, 'message', own);
    for (const [key, value] of Object.entries(members)) write(entry, key, value);
    return true;
  };
}
