import { Document, isScalar, isSeq, visit } from 'yaml';

/** As a block, where lists of plain values take one line; or, inside brackets, all on one line. */
export function rendered(value: unknown, inFlow: boolean): string {
  const document = new Document([value], { aliasDuplicateObjects: false });
  visit(document, {
    Collection(key, node) {
      node.flow = inFlow || (key !== null && isSeq(node) && node.items.every(isScalar));
    },
    Scalar(_, node) {
      if (typeof node.value === 'string' && node.value.includes('\n')) node.type = 'QUOTE_DOUBLE';
    },
  });
  const text = document
    .toString({ lineWidth: 0, singleQuote: undefined, doubleQuotedAsJSON: true })
    .trimEnd();
  const bare = inFlow ? text.slice(2, -2) : text.slice(2).replaceAll('\n  ', '\n');
  return bare.replaceAll(/^((?:[^"'\n]*: | *- )?)\[ (.*) \]$/gm, '$1[$2]');
}
