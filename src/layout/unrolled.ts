/**
 * Does what a loop over `parts` would, as a generated function of `(record, extra)`. Each part then has a call site of
 * its own, which lets V8 inline it. `termOf` gets the variable that holds a part: no user's text enters the source.
 */
export function unrolled<Part>(
  parts: readonly Part[],
  termOf: (variable: string, part: Part, index: number) => string,
  operator: '+' | '&&' | ',',
): unknown {
  const variables = parts.map((_, index) => `part${index}`);
  const terms = parts.map((part, index) => `(${termOf(`part${index}`, part, index)})`);
  const body = terms.join(operator) || (operator === '+' ? "''" : 'true');
  // oxlint-disable-next-line typescript/no-implied-eval
  const make = new Function(
    'parts',
    `const [${variables.join()}] = parts; return (record, extra) => (${body});`,
  );
  return (make as (all: readonly Part[]) => unknown)(parts);
}
