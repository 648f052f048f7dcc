// The index knows a block by the hashes of its runs of five characters, with letter case folded away.

/** For a block of a megabyte, this many bits are 0.95% of its text. */
export const GRAM_BITS = 79_200;
const GRAM_LENGTH = 5;
const HASH_BITS = 18;

/** Six bits for each ASCII character. Digits and letters have one each, and the rest share what is left. */
const SYMBOLS = Uint8Array.from({ length: 128 }, (_, code) => {
  const digit = Number.parseInt(String.fromCharCode(code), 36);
  return Number.isNaN(digit) ? 36 + (code % 28) : digit;
});

const symbolOf = (code: number): number => (code < 128 ? SYMBOLS[code]! : code & 63);
const rolled = (window: number, symbol: number): number => ((window << 6) | symbol) & 0x3fff_ffff;
const hashOf = (window: number): number => Math.imul(window, 0x9e37_79b1) >>> (32 - HASH_BITS);
const bitOf = (hash: number): number => Math.floor((hash * GRAM_BITS) / 2 ** HASH_BITS);

/** Characters that differ only in case fold alike, wherever they stand. */
const folded = (text: string): string => text.toLowerCase().toUpperCase();

const seen = new Uint8Array(2 ** HASH_BITS);

/** Calls `take` with the bit of each gram of a block, perhaps more than once. */
export function gramsOfBlock(text: Buffer, take: (bit: number) => void): void {
  seen.fill(0);
  for (let at = 0, window = 0; at < text.length;) {
    for (let byte; at < text.length && (byte = text[at]!) < 128; at++)
      seen[hashOf((window = rolled(window, SYMBOLS[byte]!)))] = 1;
    const start = at;
    while (at < text.length && text[at]! >= 128) at++;
    const run = folded(text.toString('utf8', start, at));
    for (let index = 0; index < run.length; index++)
      seen[hashOf((window = rolled(window, symbolOf(run.charCodeAt(index)))))] = 1;
  }
  for (let hash = 0; hash < seen.length; hash++) if (seen[hash] === 1) take(bitOf(hash));
}

/** The bits that are set for any block that holds this text. A short one has none. */
export function gramsOfText(text: string): number[] {
  const [run, bits] = [folded(text), new Set<number>()];
  for (let index = 0, window = 0; index < run.length; index++) {
    window = rolled(window, symbolOf(run.charCodeAt(index)));
    if (index >= GRAM_LENGTH - 1) bits.add(bitOf(hashOf(window)));
  }
  return [...bits];
}
