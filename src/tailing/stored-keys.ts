/** Keys that version 1 of the state spelled differently. */
const RENAMED_KEYS = Object.entries({ proof: 'fingerprint', isGzip: 'isCompressed' });

/** Gives a stored log or generation the keys that are used now. It changes the record in place. */
export function upgradeKeys<T extends object>(stored: T): T {
  const record = stored as Record<string, unknown>;
  for (const [old, key] of RENAMED_KEYS) {
    if (!(old in record)) continue;
    record[key] = record[old];
    delete record[old];
  }
  return stored;
}
