const XML = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&apos;' };
const CRLF = { '\r': '\\r', '\n': '\\n' };
const CONTROLS = Object.fromEntries(
  Array.from({ length: 0xa0 }, (_, code) => code)
    .filter((code) => code < 0x20 || code >= 0x7f)
    .map((code) => [String.fromCharCode(code), `\\u${code.toString(16).toUpperCase().padStart(4, '0')}`]),
);

const TABLES = new Map<string, Record<string, string>>([
  ['HTML', { ...XML, ...CRLF, '/': '&#x2F;' }],
  ['XML', XML],
  ['JSON', { ...CONTROLS, ...CRLF, '\t': '\\t', '\b': '\\b', '\f': '\\f', '"': '\\"', '\\': '\\\\' }],
  ['CRLF', CRLF],
]);

/** The escaping of `%enc{...}{format}`. */
export function escaper(format: string): (text: string) => string {
  const table = TABLES.get(format.trim().toUpperCase());
  if (table === undefined) throw new Error(`"${format}" is not a format: use HTML, XML, JSON or CRLF`);
  const escapes = Array.from({ length: 0xa0 }, (_, code) => table[String.fromCharCode(code)]);
  const special = new RegExp(`[${Object.keys(table).join('').replace('\\', '\\\\')}]`, 'g');
  return (text) => {
    let escaped = '';
    let from = 0;
    for (special.lastIndex = 0; special.test(text); from = special.lastIndex) {
      const at = special.lastIndex - 1;
      escaped += text.slice(from, at) + escapes[text.charCodeAt(at)];
    }
    return escaped + text.slice(from);
  };
}
