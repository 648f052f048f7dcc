import type { TimeZone } from '../platform/time-zone.ts';
import { joined, MESSAGE, type Printer } from './converters.ts';
import { jsonLayout } from './json-layout.ts';
import { patternParts } from './pattern-layout.ts';

export interface Layout extends Printer {
  /** Present if it is a pattern. */
  readonly parts?: readonly Printer[];
  /** What stands around the message, if it is printed once as it is and nothing else depends on it. */
  readonly affixes?: { readonly before: Printer; readonly after: Printer };
}

/** Throws for a pattern with a mistake, saying where it is. */
export function compileLayout(options: string | { readonly format: 'json' }, zone: TimeZone): Layout {
  if (typeof options !== 'string') return jsonLayout();
  const parts = patternParts(options, zone);
  const whole = { ...joined(parts), parts };
  const at = parts.indexOf(MESSAGE);
  const others = parts.toSpliced(at, 1);
  if (at < 0 || whole.guarded || others.some(({ reads }) => reads !== 'all' && reads.includes('message')))
    return whole;
  return { ...whole, affixes: { before: joined(parts.slice(0, at)), after: joined(parts.slice(at + 1)) } };
}
