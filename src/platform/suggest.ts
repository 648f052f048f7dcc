import leven from 'leven';

const MAX_CHOICES_SHOWN = 24;

const plain = (word: string): string => word.toLowerCase().replaceAll(/[\s_-]/g, '');

/** The choice that `word` most likely misspells. */
export function nearest(word: string, choices: readonly string[]): string | undefined {
  const typed = plain(word);
  // Two letters that changed places count as two edits.
  let maxDistance = typed.length < 4 ? 1 : Math.max(2, Math.floor(typed.length / 4));
  let best: string | undefined;
  for (const choice of choices) {
    const distance = leven(typed, plain(choice), { maxDistance: maxDistance + 1 });
    if (distance <= maxDistance) [best, maxDistance] = [choice, distance - 1];
  }
  if (best !== undefined || typed.length < 4) return best;
  const longer = choices.filter((choice) => plain(choice).includes(typed));
  return longer.length === 1 ? longer[0] : undefined;
}

export function listChoices(choices: readonly string[]): string {
  if (choices.length > MAX_CHOICES_SHOWN)
    return `${choices.slice(0, MAX_CHOICES_SHOWN).join(', ')} and others`;
  return new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(choices);
}

/** What to write in place of `word`: the likeliest choice, or else all of them. */
export function suggestion(word: string, choices: readonly string[]): string {
  const best = nearest(word, choices);
  return best === undefined ? `use ${listChoices(choices)}` : `did you mean "${best}"?`;
}

/** `kind` is what the configuration has under the key `KINDs`. */
export function unknownName(kind: string, name: string, known: object): string {
  const names = Object.keys(known);
  return `there is no ${kind} "${name}": ${names.length > 0 ? suggestion(name, names) : `define it under ${kind}s`}`;
}
