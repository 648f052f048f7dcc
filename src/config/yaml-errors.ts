import type { ErrorCode, YAMLError } from 'yaml';

const HINTS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE:
    "a backslash is special between double quotes: put a regex or a Windows path in 'single quotes'",
  TAB_AS_INDENT: 'YAML is indented with spaces: replace the tab',
  MULTIPLE_DOCS: 'a second document starts here: remove the "---" and keep everything in one',
  NON_STRING_KEY: 'a key must be plain text: if this is a value, put it in quotes',
  RESOURCE_EXHAUSTION: 'this is nested too deeply',
  BLOCK_AS_IMPLICIT_KEY: 'line up the keys here, or quote the value if it holds ": "',
  MULTILINE_IMPLICIT_KEY: 'a key needs a colon and a space after it, as in "key: value"',
  TAG_RESOLVE_FAILED: 'a value that starts with "!" needs quotes',
};

/** Errors after which the rest of the document still means what its writer meant. */
const CONTAINED: ReadonlySet<ErrorCode> = new Set([
  'BAD_SCALAR_START',
  'BAD_DQ_ESCAPE',
  'TAG_RESOLVE_FAILED',
]);

export function isContained(error: YAMLError): boolean {
  return CONTAINED.has(error.code);
}

/** Values that people leave bare but that YAML reads as its own syntax. */
export function quotingHint(line: string): string | undefined {
  const bare = line.replaceAll(/"[^"]*"|'[^']*'/g, '""');
  if (/(?::\s+[[{]?|^\s*-\s+)%/.test(bare)) {
    return 'a pattern that starts with "%" needs quotes, as in layout: "%m%n"';
  }
  if (/(?:[:,-]\s+|\[\s*)\*(?![\w-]+\s*(?:[,\]}#]|$))/.test(bare)) {
    return 'a glob or cron line that starts with "*" needs quotes, as in "*.log"';
  }
  if (/(?<!\$)[[{].*\$\{/.test(bare)) return 'inside [ ] or { }, a ${...} needs quotes around it';
  if (/:\s+[[{].*%/.test(bare))
    return 'a pattern that starts with, or stands inside, [ ] or { } needs quotes';
  if (/:\s+[@`]/.test(bare)) return 'a value that starts with "@" or "`" needs quotes';
  return undefined;
}

export function explainYamlError(error: YAMLError, line: string): string {
  // After a colon the parser quotes the text, which may be a password.
  const message = error.message.charAt(0).toLowerCase() + error.message.slice(1, 200).split(': ')[0]!;
  if (line.startsWith('```'))
    return 'remove this line: ``` belongs to the page that the text was copied from';
  if (line.includes('\u00A0')) return 'this line holds a no-break space: type an ordinary one in its place';
  return quotingHint(line) ?? HINTS[error.code] ?? message;
}
