// What the options of the change log source and of agents share.
import type * as z from 'zod';
import { parsedBy } from '../platform/options.ts';
import { parseDuration } from '../platform/units.ts';

/** A duration in milliseconds, where a bare number counts the unit that the Change Log Daemon gives it. */
export function durationIn(
  unit: 'ms' | 's' | 'm',
  zero: 'allowed' | 'refused' = 'refused',
): z.ZodType<number, string | number> {
  return parsedBy((text) => {
    const ms = parseDuration(/^\s*[\d.]+\s*$/.test(text) ? text + unit : text);
    if (ms === 0 && zero === 'refused') throw new Error('must be more than 0');
    return ms;
  });
}
