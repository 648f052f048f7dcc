/** Compiles the precision of `%c{...}`: `2` keeps the last two parts, `-2` drops the first two, `1.` shortens each. */
export function abbreviator(precision: string): (name: string) => string {
  if (/^-?\d+$/.test(precision)) {
    const count = Number(precision);
    return (name) => {
      const parts = name.split('.');
      if (count < 0) return parts.length > -count ? parts.slice(-count).join('.') : name;
      return parts.slice(-Math.max(count, 1)).join('.');
    };
  }
  const whole = /^1\.([1-9]\d*)\*$/.exec(precision)?.[1];
  if (whole !== undefined) return shortener([{ length: 1, mark: '' }], Number(whole));
  const rules = precision
    .replace(/\.$/, '')
    .split('.')
    .map((rule) => {
      const [, length, mark = ''] = /^(\*|\d*)([^\w\s]?)$/.exec(rule) ?? [];
      if (length === undefined)
        throw new Error(`"${precision}" is not a precision: write one such as 1, -1, 1. or 1~.`);
      return { length: length === '*' ? Infinity : Number(length), mark };
    });
  return shortener(rules, 1);
}

/** The last rule repeats, and the last `whole` parts stay as they are. */
function shortener(
  rules: readonly { length: number; mark: string }[],
  whole: number,
): (name: string) => string {
  return (name) =>
    name
      .split('.')
      .map((part, index, parts) => {
        const { length, mark } = rules[Math.min(index, rules.length - 1)]!;
        return index >= parts.length - whole || part.length <= length ? part : part.slice(0, length) + mark;
      })
      .join('.');
}
