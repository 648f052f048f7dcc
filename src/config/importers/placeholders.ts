// Imported text holds `${env:NAME:-default}` references. These give plain text to calculate with.
const REFERENCE = /\$\{env:([^{}:]+):-([^{}]*)\}/g;

/** The text as it reads in an empty environment. */
export const withFallbacks = (text: string): string => text.replaceAll(REFERENCE, '$2');

/** Text in which two references are alike only if they read the same variable with the same default. */
export const withPlaceholders = (text: string): string =>
  text.replaceAll(REFERENCE, (reference) => `ENV${Buffer.from(reference).toString('hex')}`);
