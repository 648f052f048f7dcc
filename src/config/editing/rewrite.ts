// Changes YAML text so that it holds new data. Only what differs is touched, so the rest keeps its comments and form.
import { isDeepStrictEqual } from 'node:util';
import { isMap, isScalar, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from 'yaml';
import { UsageError } from '../../platform/errors.ts';
import { isMap as isPlainMap } from '../../platform/problems.ts';
import { originsOf } from './origins.ts';
import { rendered } from './rendered.ts';
import { type Collection, type Entry, isFilled, Splicer } from './splicer.ts';
import { documentOf, type Written, writtenIn } from './written.ts';

/**
 * Items are moved in one pass and changed in the next. And changing an anchored value changes its aliases too, which the
 * next pass then writes out as they were.
 */
const MAX_PASSES = 12;

function change(splicer: Splicer, parent: Collection, entry: Entry, before: unknown, after: unknown): void {
  if (!isDeepStrictEqual(before, after) && !changeWithin(splicer, entry.value, before, after))
    splicer.replace(parent, entry, after);
}

/** Changes a collection's entries, if some of it can stay. */
function changeWithin(splicer: Splicer, node: ParsedNode | null, before: unknown, after: unknown): boolean {
  if (!isFilled(before) || !isFilled(after)) return false;
  if (isMap(node) && isPlainMap(before) && isPlainMap(after)) return changeMap(splicer, node, before, after);
  if (!isSeq(node) || !Array.isArray(before) || !Array.isArray(after)) return false;
  changeList(splicer, node, before, after);
  return true;
}

function changeMap(splicer: Splicer, node: YAMLMap.Parsed, before: Written, after: Written): boolean {
  const own = node.items.map(({ key }) =>
    isScalar(key) && key.source !== '<<' ? String(key.value) : undefined,
  );
  const [oldKeys, newKeys] = [Object.keys(before), Object.keys(after)];
  const renames = new Map<string, string>();
  for (const [at, key] of oldKeys.entries()) {
    const heir = newKeys[at];
    if (Object.hasOwn(after, key)) continue;
    // A key that a merge brings cannot be taken away.
    if (!own.includes(key)) return false;
    if (heir !== undefined && !Object.hasOwn(before, heir) && isFilled(before[key]) && isFilled(after[heir]))
      renames.set(key, heir);
  }
  const names = own.map((key) => (key === undefined ? undefined : (renames.get(key) ?? key)));
  const stays = names.map((name) => name === undefined || Object.hasOwn(after, name));
  const someStay = stays.includes(true);
  if (!someStay && node.flow) return false;

  const entries = splicer.entriesOf(node);
  for (const [at, entry] of entries.entries()) {
    const [key, name] = [own[at], names[at]];
    if (key === undefined || name === undefined || !stays[at]) continue;
    if (name !== key) splicer.rename(node.items[at]!.key, name);
    change(splicer, node, entry, before[key], after[name]);
  }
  const added = newKeys.filter(
    (key) =>
      !names.includes(key) && !(Object.hasOwn(before, key) && isDeepStrictEqual(before[key], after[key])),
  );
  const texts = added.map((key) =>
    node.flow
      ? `${rendered(key, true)}: ${rendered(after[key], true)}`
      : rendered({ [key]: after[key] }, false),
  );
  splicer.insert(node, entries, node.flow ? stays.lastIndexOf(true) + 1 : entries.length, texts);
  // Otherwise the old keys go in the next pass, when the new ones can hold the map's place.
  if (someStay) splicer.remove(node, entries, stays);
  return true;
}

function changeList(splicer: Splicer, node: YAMLSeq.Parsed, before: unknown[], after: unknown[]): void {
  const entries = splicer.entriesOf(node);
  const origins = originsOf(before, after);
  const kept = origins.filter((origin) => origin !== undefined);
  if (
    !isDeepStrictEqual(
      kept,
      kept.toSorted((a, b) => a - b),
    )
  ) {
    splicer.reorder(node, entries, kept);
    return;
  }
  let next = 0;
  for (const [at, origin] of origins.entries()) {
    const item = after[at];
    if (origin !== undefined) {
      change(splicer, node, entries[origin]!, before[origin], item);
      next = origin + 1;
    } else
      splicer.insert(node, entries, next, [
        node.flow ? rendered(item, true) : `- ${rendered(item, false).replaceAll('\n', '\n  ')}`,
      ]);
  }
  const staying = new Set(kept);
  splicer.remove(
    node,
    entries,
    entries.map((_, at) => staying.has(at)),
  );
}

function readable(text: string): { root: ParsedNode | null; data: Written } | undefined {
  const document = documentOf(text);
  try {
    return document.errors.length === 0 ? { root: document.contents, data: writtenIn(document) } : undefined;
  } catch {
    // An alias has lost its anchor.
    return undefined;
  }
}

/** The result is read back and compared, so it holds exactly `wanted`. Lines end in LF. */
export function rewrite(original: string, wanted: Written): string {
  let text = original;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const { root = null, data } = readable(text) ?? {};
    if (!data) break;
    if (isDeepStrictEqual(data, wanted)) return text;
    const splicer = new Splicer(text);
    if (!changeWithin(splicer, root, data, wanted)) splicer.replaceRoot(root, wanted);
    text = splicer.toString();
  }
  throw new UsageError(
    'This change cannot be made without disturbing other parts of the file, which may share an anchor with it. Make it in an editor.',
  );
}
