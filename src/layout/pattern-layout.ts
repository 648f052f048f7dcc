import type { TimeZone } from '../platform/time-zone.ts';
import { CONVERTERS, literal, mapped, type PatternContext, type Printer } from './converters.ts';
import { parsePattern, type ConverterNode, type Padding } from './pattern-parser.ts';

const BY_NAME = new Map(CONVERTERS.flatMap((converter) => converter.names.map((name) => [name, converter])));

/**
 * Log4j's converters for what only a running Java program knows. Those that begin with one of our names must be
 * listed, or `%class` would print the logger and "lass".
 */
const JAVA_ONLY = (
  'C class F file l location L line M method T tid threadId tp threadPriority pid processId marker markerSimpleName ' +
  'N nano r relative sn sequenceNumber u uuid x NDC fqcn endOfBatch highlight style ' +
  'ex exception throwable rEx rException rThrowable xEx xException xThrowable cyan magenta'
).split(' ');

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', f: '\f', b: '\b' };

/** Compiles a Log4j pattern into its parts, with neighbouring text joined. */
export function patternParts(pattern: string, zone: TimeZone): Printer[] {
  const context: PatternContext = { zone, partsOf: (inner) => patternParts(inner, zone) };
  const parts: Printer[] = [];
  for (const node of parsePattern(pattern, [...BY_NAME.keys()], JAVA_ONLY)) {
    const part = node.kind === 'literal' ? literal(unescaped(node.text)) : converted(node, context);
    const previous = parts.at(-1)?.literal;
    if (previous === undefined || part.literal === undefined) parts.push(part);
    else parts[parts.length - 1] = literal(previous + part.literal);
  }
  return parts;
}

function unescaped(text: string): string {
  return text.replaceAll(/\\([nrtfb"'\\])/g, (_, letter: string) => ESCAPES[letter] ?? letter);
}

function converted({ name, options, padding, column }: ConverterNode, context: PatternContext): Printer {
  try {
    const converter = BY_NAME.get(name);
    if (converter === undefined) {
      throw new Error(
        'only Log4j inside a Java program can print this; remove it, or print a field with %X{name}',
      );
    }
    const mostOptions = converter.usage.split('{').length - 1;
    if (options.length < (converter.requiredOptions ?? 0) || options.length > mostOptions) {
      throw new Error(`write it as ${converter.usage}`);
    }
    const printer = converter.compile(options, context);
    return padding === undefined ? printer : mapped(printer, padder(padding));
  } catch (cause) {
    throw new Error(`%${name} at column ${column}`, { cause });
  }
}

function padder({ minWidth, maxWidth, alignLeft, zeros, keepStart }: Padding): (text: string) => string {
  const filler = zeros ? '0' : ' ';
  return (text) => {
    if (text.length > maxWidth)
      return keepStart ? text.slice(0, maxWidth) : text.slice(text.length - maxWidth);
    if (text.length >= minWidth) return text;
    return alignLeft ? text.padEnd(minWidth) : text.padStart(minWidth, filler);
  };
}
