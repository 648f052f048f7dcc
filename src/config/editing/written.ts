// A configuration as it is written: references stay references, and nothing has a default yet.
import { type Document, parseDocument, visit } from 'yaml';
import { isMap } from '../../platform/problems.ts';

export type Path = readonly (string | number)[];
export type Written = Record<string, unknown>;

export function documentOf(text: string): Document.Parsed {
  const document = parseDocument(text, { merge: true, stringKeys: true, uniqueKeys: false });
  visit(document, {
    Scalar(_, scalar) {
      // As a number, 0640 would lose a digit.
      if (typeof scalar.value === 'number' && String(scalar.value) !== scalar.source)
        scalar.value = scalar.source;
    },
  });
  return document;
}

/** Aliases become copies, so that changing one place changes no other. */
export function writtenIn(document: Document): Written {
  return JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: 1000 }) ?? {})) as Written;
}

export function partOf(value: unknown, key: string | number): unknown {
  return (isMap(value) || Array.isArray(value)) && Object.hasOwn(value, key)
    ? Reflect.get(value, key)
    : undefined;
}

export function valueAt(data: unknown, path: Path): unknown {
  return path.reduce(partOf, data);
}

/** Every single value in `data`, at any depth. */
export function* leavesOf(data: unknown, path: Path = []): Generator<[Path, unknown], void, void> {
  if (Array.isArray(data))
    for (const [index, item] of data.entries()) yield* leavesOf(item, [...path, index]);
  else if (isMap(data)) for (const [key, item] of Object.entries(data)) yield* leavesOf(item, [...path, key]);
  else yield [path, data];
}
