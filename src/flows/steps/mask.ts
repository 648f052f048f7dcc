import { userRegex } from '../../regex/user-regex.ts';
import type { FieldValue } from '../../platform/record.ts';
import type { OptionsOf } from '../options.ts';
import { MASKERS, SECRET_NAME, type Masker } from '../sensitive.ts';
import type { Stage } from '../stage.ts';

export function maskStage({ kinds, matches, with: cover }: OptionsOf<'mask'>): Stage {
  // Secrets go first, while a password in a URL does not yet look like part of an e-mail address.
  const ordered = kinds.toSorted((a, b) => Number(b === 'secret') - Number(a === 'secret'));
  const maskers = [...ordered.map((kind) => MASKERS[kind]), ...matches.map(regexMasker)];
  const hidesSecrets = kinds.includes('secret');

  const maskText = (text: string): string => {
    for (const mask of maskers) text = mask(text, cover);
    return text;
  };
  const maskMember = (name: string, value: FieldValue): FieldValue =>
    hidesSecrets && SECRET_NAME.test(name) ? cover : maskValue(value);
  const maskValue = (value: FieldValue): FieldValue => {
    if (value === null || typeof value === 'boolean') return value;
    if (Array.isArray(value)) return value.map(maskValue);
    if (typeof value === 'object') {
      return Object.fromEntries(
        Object.entries(value).map(([name, inner]) => [name, maskMember(name, inner)]),
      );
    }
    const text = String(value);
    const masked = maskText(text);
    return masked === text ? value : masked;
  };
  const [maskLevel, maskLogger, maskThread] = [repeating(maskText), repeating(maskText), repeating(maskText)];

  return {
    apply(record) {
      record.message = maskText(record.message);
      record.level = maskLevel(record.level);
      record.logger = maskLogger(record.logger);
      record.thread = maskThread(record.thread);
      const { fields } = record;
      for (const name in fields) fields[name] = maskMember(name, fields[name] ?? null);
      return true;
    },
    reads: [],
    guarded: matches.length > 0,
  };
}

function regexMasker(pattern: string): Masker {
  const regex = userRegex(pattern, 'g');
  return (text, cover) => text.replace(regex, (found) => found && cover);
}

/** For a slot that mostly has the value it had in the record before. */
function repeating(mask: (text: string) => string): (text: string) => string {
  let last = { text: '', masked: '' };
  return (text) => (text === last.text ? last : (last = { text, masked: mask(text) })).masked;
}
