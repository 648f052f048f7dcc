// `${env:NAME}` and `${file:PATH}`. What they stand for may be secret, so no message shows it.
import { resolve } from 'node:path';
import { codeOf, describeError } from '../platform/errors.ts';
import { readText, requireDecoded } from '../platform/read-text.ts';
import { meantPath } from './paths.ts';

const REFERENCE = /\$(\$?)\{\s*(env|file)\s*:([^{}]*)\}/gi;

export interface Expansion {
  readonly written: string;
  readonly text: string;
  /** Each reference as it was written, with its value. */
  readonly values: ReadonlyMap<string, string>;
}

function fromEnvironment(argument: string): string {
  const [head = '', fallback] = argument.split(/:-(.*)/s);
  const name = head.trim();
  const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
  if (fallback !== undefined) return value || fallback;
  if (value !== undefined) return value;
  throw new Error(`the environment variable ${name} is not set: set it, or write \${env:${name}:-DEFAULT}`);
}

function fromFile(path: string): string {
  try {
    return requireDecoded(readText(path)).replace(/\r?\n$/, '');
  } catch (error) {
    // oxlint-disable-next-line preserve-caught-error -- the cause is already in the message
    throw new Error(
      `cannot read ${path}: ${codeOf(error) === 'ENOENT' ? 'no such file' : describeError(error)}`,
    );
  }
}

/** Replaces each reference once: a value is never searched for more. `$${` stands for a literal `${`. */
export function expand(written: string, baseDir: string): Expansion {
  const values = new Map<string, string>();
  const text = written.replaceAll(REFERENCE, (reference, escape: string, kind: string, argument: string) => {
    if (escape) return reference.slice(1);
    const isFile = kind.toLowerCase() === 'file';
    const value = isFile ? fromFile(resolve(baseDir, meantPath(argument))) : fromEnvironment(argument);
    values.set(reference, value);
    return value;
  });
  return { written, text, values };
}

/** The references in a value, as they are written. */
export function referencesIn(written: string): string[] {
  return [...written.matchAll(REFERENCE)].flatMap(([reference, escape]) => (escape ? [] : reference));
}

/** What only looks like a reference, such as the shell's `$HOME` and `${HOME}`, or Log4j's `${sys:dir}`. */
export function foreignReferenceIn(written: string): string | undefined {
  return /\$\{[^{}]*\}?|(?<=^|\/)\$[A-Z_][A-Z\d_]*/.exec(written.replaceAll(REFERENCE, ''))?.[0];
}

/** A message about an expanded value. It could quote any part of that value, so only its verdict is kept. */
export function messageAbout(expansion: Expansion, message: string): string {
  const [before, after] = message.split(`"${expansion.text}"`);
  const subject = `the value of "${expansion.written}"`;
  if (after === undefined) return `${subject} is not valid here`;
  return `${before}${subject}${after.split(':')[0]}`;
}

/** Puts references back wherever a message about another option quotes their values. */
export function withoutValues(message: string, expansions: Iterable<Expansion>): string {
  const references = new Map<string, string>();
  for (const { values } of expansions) {
    for (const [reference, value] of values)
      if (value && message.includes(value)) references.set(value, reference);
  }
  if (references.size === 0) return message;
  const longestFirst = [...references.keys()].sort((a, b) => b.length - a.length);
  const patterns = longestFirst.map((value) => {
    const literal = value.replaceAll(/[\\^$.*+?()[\]{}|]/g, String.raw`\$&`);
    // A value such as "1" or "on" is also part of ordinary words.
    return value.length < 4 ? String.raw`\b${literal}\b` : literal;
  });
  return message.replaceAll(new RegExp(patterns.join('|'), 'g'), (value) => references.get(value)!);
}

/** Text that `expand` turns back into `text`. */
export function escapeReferences(text: string): string {
  return text.replaceAll(/\$\{\s*(?:env|file)\s*:[^{}]*\}/gi, '$$$&');
}
