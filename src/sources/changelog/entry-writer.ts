import type { SaxesTagNS } from 'saxes';

const ESCAPES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  '\t': '&#9;',
  '\n': '&#10;',
  '\r': '&#13;',
};

const escape = (character: string): string => ESCAPES[character]!;

function attributeText(name: string, value: string): string {
  return ` ${name}="${value.replace(/[&<"\t\n\r]/g, escape)}"`;
}

/** Writes a feed's children again, each as a document of one line that means the same outside the feed. */
export class EntryWriter {
  /** The feed's namespaces, `xml:base` and `xml:lang`. */
  readonly #inherited: (readonly [name: string, text: string])[];
  #xml = '';

  constructor(feed: SaxesTagNS) {
    this.#inherited = Object.values(feed.attributes)
      .filter(({ name }) => /^xml(?:ns$|ns:|:)/.test(name))
      .map(({ name, value }) => [name, attributeText(name, value)]);
  }

  open(tag: SaxesTagNS): void {
    const { attributes } = tag;
    let text = `<${tag.name}`;
    if (this.#xml === '') for (const [name, each] of this.#inherited) if (!attributes[name]) text += each;
    for (const name in attributes) text += attributeText(name, attributes[name]!.value);
    this.#xml += text + (tag.isSelfClosing ? '/>' : '>');
  }

  text(text: string): void {
    this.#xml += text.replace(/[&<>\n\r]/g, escape);
  }

  instruction(target: string, body: string): void {
    this.#xml += `<?${target} ${body.replaceAll('\n', ' ')}?>`;
  }

  close(tag: SaxesTagNS): void {
    if (!tag.isSelfClosing) this.#xml += `</${tag.name}>`;
  }

  take(): string {
    const xml = this.#xml;
    this.#xml = '';
    return xml;
  }
}
