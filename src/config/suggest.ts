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
  return choices.length > 1 ? `${choices.slice(0, -1).join(', ')} or ${choices.at(-1)}` : choices.join('');
}

/** What to write in place of `word`: the likeliest choice, or else all of them. */
export function suggestion(word: string, choices: readonly string[]): string {
  const best = nearest(word, choices);
  return best === undefined ? `use ${listChoices(choices)}` : `did you mean "${best}"?`;
}
