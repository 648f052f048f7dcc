import { jsonOf } from '../../layout/flow-record.ts';
import { parseJson } from '../../platform/json-value.ts';
import type { FieldValue } from '../../platform/record.ts';
import { userRegex } from '../../regex/user-regex.ts';
import { email, ipv4, ipv6 } from '../masks/addresses.ts';
import { card } from '../masks/cards.ts';
import type { Masker } from '../masks/masker.ts';
import { secret, SECRET_NAME } from '../masks/secrets.ts';
import type { OptionsOf } from '../options.ts';
import type { Stage } from '../stage.ts';

const MASKERS = { email, card, ipv4, ipv6, secret };

export function maskStage({ kinds, matches, with: cover }: OptionsOf<'mask'>): Stage {
  // Secrets go first, while a password in a URL does not yet look like part of an e-mail address.
  const ordered = kinds.toSorted((a, b) => Number(b === 'secret') - Number(a === 'secret'));
  const [builtIn, own] = [ordered.map((kind) => MASKERS[kind]), matches.map(regexMasker)];
  const isSecret = (name: string): boolean => kinds.includes('secret') && SECRET_NAME.test(name);

  const maskBy = (maskers: readonly Masker[], text: string): string => {
    for (const { mask } of maskers) text = mask(text, cover);
    return text;
  };
  /** A mask that is unsure where to stop may take a quote with it. JSON is then masked value by value instead. */
  const maskText = (text: string): string => {
    const masked = maskBy(builtIn, text);
    const isBroken = masked !== text && /^\s*[{[]\s*["{[\d]/.test(text) && parseJson(masked) === undefined;
    const json = isBroken ? parseJson(text) : undefined;
    return maskBy(own, json === undefined ? masked : jsonOf(maskValue(json, maskText)));
  };
  const maskValue = (value: FieldValue, maskName = (name: string): string => name): FieldValue => {
    if (value === null || typeof value === 'boolean') return value;
    if (Array.isArray(value)) {
      return value.map((item, at) => {
        const name = value[at - 1];
        const isNamed =
          typeof name === 'string' && (name.startsWith('-') || value.length === 2) && isSecret(name);
        return isNamed ? cover : maskValue(item, maskName);
      });
    }
    if (typeof value === 'object') {
      // `{"name": "password", "value": "X"}`, as in lists of headers and of environment variables.
      const label = value['name'] ?? value['key'];
      const members = Object.entries(value).map(([name, inner]) => {
        const isHidden = isSecret(name === 'value' && typeof label === 'string' ? label : name);
        return [maskName(name), isHidden ? cover : maskValue(inner, maskName)] as const;
      });
      return Object.fromEntries(members);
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
      for (const name in fields) fields[name] = isSecret(name) ? cover : maskValue(fields[name] ?? null);
      return true;
    },
    reads: [],
    guarded: matches.length > 0,
  };
}

function regexMasker(pattern: string): Masker {
  const regex = userRegex(pattern, 'g');
  return { mask: (text, cover) => text.replace(regex, (found) => found && cover) };
}

/** For a slot that mostly has the value it had in the record before. */
function repeating(mask: (text: string) => string): (text: string) => string {
  let last = { text: '', masked: '' };
  return (text) => (text === last.text ? last : (last = { text, masked: mask(text) })).masked;
}
