// Reads one page of an Atom feed.
import { SaxesParser, type SaxesTagNS } from 'saxes';
import { followed } from './addresses.ts';
import { EntryWriter } from './entry-writer.ts';

const ATOM = 'http://www.w3.org/2005/Atom';
const CHANGE_LOG = 'http://www.vizrt.com/types/relation/changelog';
const MAX_DEPTH = 200;
/** Every entry repeats the feed's namespaces, so a page can grow on its way out. */
const MAX_WRITTEN_LENGTH = 64 * 1024 ** 2;
const SKIMMED_LENGTH = 512;

type Fact = 'id' | 'title' | 'updated' | 'edited';

const FACT_NAMESPACES = new Map<string, string>([
  ['id', ATOM],
  ['title', ATOM],
  ['updated', ATOM],
  ['edited', 'http://www.w3.org/2007/app'],
]);

/** An entry or a tombstone. */
export interface Change {
  readonly xml: string;
  readonly id: string;
  readonly title: string;
  /** As the feed wrote it. */
  readonly time: string;
  readonly deleted: boolean;
}

export interface Page {
  /** Newest first. */
  readonly changes: Change[];
  /** The logs that its entries link to. */
  readonly logs: URL[];
  /** `rel="previous"`. */
  newer?: URL;
  /** `rel="next"`. */
  older?: URL;
  events?: URL;
}

/** It has some of its changes, if it has any. */
export interface SkimmedPage extends Pick<Page, 'changes' | 'older'> {
  whole(): Page;
}

class PageReader {
  readonly page: Page = { changes: [], logs: [] };
  readonly #url: URL;
  /** The `xml:base` of the feed, and of the entry. */
  readonly #bases: URL[] = [];
  #depth = 0;
  #writer!: EntryWriter;
  #writtenLength = 0;
  /** Those of the entry being read. */
  #facts: Partial<Record<Fact, string>> | undefined;
  #fact: Fact | undefined;

  constructor(url: URL) {
    this.#url = url;
  }

  open(tag: SaxesTagNS): void {
    const depth = ++this.#depth;
    if (depth > MAX_DEPTH) throw new Error(`it is nested more than ${MAX_DEPTH} levels deep`);
    if (depth === 1) {
      if (tag.local !== 'feed' || tag.uri !== ATOM) throw new Error(`it starts with <${tag.name}>`);
      this.#writer = new EntryWriter(tag);
    } else if (depth === 2 && (isAtom(tag, 'entry') || isTombstone(tag))) this.#facts = {};
    else if (depth === 3 && FACT_NAMESPACES.get(tag.local) === tag.uri) this.#fact = tag.local as Fact;
    if (depth <= 3) this.#bases[depth] = baseOf(tag, this.#bases[depth - 1] ?? this.#url);
    if (depth === (this.#facts ? 3 : 2) && isAtom(tag, 'link')) this.#link(tag);
    if (this.#facts) this.#writer.open(tag);
  }

  text(text: string): void {
    // Space between an entry's own children is only indentation.
    if (!this.#facts || (this.#depth === 2 && text.trim() === '')) return;
    if (this.#fact) this.#facts[this.#fact] = (this.#facts[this.#fact] ?? '') + text;
    this.#writer.text(text);
  }

  instruction(target: string, body: string): void {
    if (this.#facts) this.#writer.instruction(target, body);
  }

  close(tag: SaxesTagNS): void {
    const depth = this.#depth--;
    if (depth === 3) this.#fact = undefined;
    if (!this.#facts) return;
    this.#writer.close(tag);
    if (depth > 2) return;
    const { id, title = '', updated, edited } = this.#facts;
    const { ref, when } = tag.attributes;
    const xml = this.#writer.take();
    this.#facts = undefined;
    if ((this.#writtenLength += xml.length) > MAX_WRITTEN_LENGTH)
      throw new Error('its entries come to more than 64 MB');
    this.page.changes.push({
      xml,
      id: (ref?.value ?? id ?? '').trim(),
      title: title.trim(),
      // In these feeds `updated` is the time of publication, so it is the last resort.
      time: (when?.value ?? edited ?? updated ?? '').trim(),
      deleted: isTombstone(tag),
    });
  }

  #link({ attributes: { rel, href, type } }: SaxesTagNS): void {
    if (!href) return;
    const target = (): URL => followed(href.value, this.#bases[this.#depth]!, this.#url);
    if (rel?.value === CHANGE_LOG) {
      if (type?.value === 'text/event-stream') this.page.events = target();
      else if (this.#facts) this.page.logs.push(target());
    } else if (this.#facts) return;
    else if (rel?.value === 'previous' || rel?.value === 'prev') this.page.newer = target();
    else if (rel?.value === 'next') this.page.older = target();
  }
}

const isAtom = (tag: SaxesTagNS, name: string): boolean => tag.local === name && tag.uri === ATOM;

/** Any namespace will do: passing over a deletion would be the worse mistake. */
const isTombstone = (tag: SaxesTagNS): boolean => tag.local === 'deleted-entry';

function baseOf({ attributes }: SaxesTagNS, outer: URL): URL {
  const base = attributes['xml:base'];
  return (base && URL.parse(base.value, outer.href)) ?? outer;
}

function unreadable(text: string, cause: unknown): Error {
  return /^\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)/i.test(text)
    ? new Error('It answered with a web page, perhaps one to log in on, and not with an Atom feed')
    : new Error('Its answer is not an Atom feed that can be read', { cause });
}

/** Reads as far as `isEnough` asks, or to the end. Entities are never expanded: the parser knows only XML's own. */
export function parsePage(text: string, url: URL, isEnough?: (page: Page) => boolean): Page {
  const reader = new PageReader(url);
  const parser = new SaxesParser({ xmlns: true });
  parser.on('opentag', (tag) => reader.open(tag));
  parser.on('text', (each) => reader.text(each));
  parser.on('cdata', (each) => reader.text(each));
  parser.on('processinginstruction', ({ target, body }) => reader.instruction(target, body));
  parser.on('closetag', (tag) => reader.close(tag));
  const length = isEnough ? SKIMMED_LENGTH : text.length;
  try {
    for (let at = Math.max(text.search(/\S/), 0); at < text.length; at += length) {
      if (isEnough?.(reader.page)) return reader.page;
      parser.write(text.slice(at, at + length));
    }
    parser.close();
  } catch (cause) {
    throw unreadable(text, cause);
  }
  return reader.page;
}

/** For a page that is only passed on the way to older ones. Most of the work is put off until `whole` is called. */
export function skimPage(text: string, url: URL): SkimmedPage {
  const { changes, older } = parsePage(
    text,
    url,
    (page) => page.older !== undefined && page.changes.length > 0,
  );
  return { changes, older, whole: () => parsePage(text, url) };
}
