// Reads the offsets and zone abbreviations in written times.
import { offsetMsOf } from '../../platform/instant.ts';
import type { TimeZone } from '../../platform/time-zone.ts';

const HOUR_MS = 3_600_000;

/** Hours east of UTC, for abbreviations with one usual meaning. */
// prettier-ignore
const USUAL: Readonly<Record<string, number>> = {
  Z: 0, UT: 0, UTC: 0, GMT: 0, WET: 0, WEST: 1, CET: 1, CEST: 2, MET: 1, MEST: 2, MEZ: 1, MESZ: 2, EET: 2, EEST: 3,
  MSK: 3, TRT: 3, IDT: 3, WAT: 1, CAT: 2, SAST: 2, EAT: 3, PKT: 5, NPT: 5.75, ICT: 7, WIB: 7, WITA: 8, WIT: 9,
  HKT: 8, SGT: 8, MYT: 8, PHT: 8, JST: 9, KST: 9, AWST: 8, ACST: 9.5, ACDT: 10.5, AEST: 10, AEDT: 11, NZST: 12, NZDT: 13,
  BRT: -3, ART: -3, NST: -3.5, NDT: -2.5, ADT: -3, EST: -5, EDT: -4, MST: -7, MDT: -6, PST: -8, PDT: -7,
  AKST: -9, AKDT: -8, HST: -10, HDT: -9,
};

/** Meanings that count only if the configured zone has that offset. */
// prettier-ignore
const BY_ZONE: Readonly<Record<string, readonly number[]>> = {
  CST: [-6, 8, -5], CDT: [-5, -4], IST: [5.5, 2, 1], BST: [1, 6], AST: [-4, 3], GST: [4, -2], SST: [-11, 8],
  AMT: [-4, 4], PST: [-8, 8], MST: [-7, 8], EST: [-5, 10],
};

/** Years in which to look at a zone, as some have changed their offsets or given up summer time. */
const YEARS = [2025, 2010];

/** Returns a function from an offset or an abbreviation to milliseconds east of UTC. */
export function offsetReader(zone: TimeZone): (text: string) => number | undefined {
  const seasons = YEARS.flatMap((year) =>
    [0, 6].map((month) => zone.offsetMsAt(Date.UTC(year, month)) / HOUR_MS),
  );
  const [standard, summer] = [Math.min(...seasons.slice(0, 2)), Math.max(...seasons.slice(0, 2))];
  return (text) => {
    if (text.charCodeAt(text.length - 1) <= 57) return offsetMsOf(text);
    const name = text.toUpperCase();
    // Havana's CST and Chicago's CDT are the same offset, so the season that the name gives is tried first.
    const offsets = [name.endsWith('DT') ? summer : standard, ...seasons];
    const hours = offsets.find((offset) => BY_ZONE[name]?.includes(offset)) ?? USUAL[name];
    return hours === undefined ? undefined : hours * HOUR_MS;
  };
}
