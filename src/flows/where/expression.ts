/** A parsed CEL expression, as plain data, so that only the main thread needs the parser. */
export type Expression =
  | { readonly kind: 'value'; readonly value: string | number | boolean | null; readonly isDouble?: true }
  /** A slot or field of the record, as `%X{name}` reads it. */
  | { readonly kind: 'name'; readonly name: string }
  | { readonly kind: 'fields' }
  | { readonly kind: 'variable'; readonly name: string }
  /** An operator, a function, or a method with its receiver as the first argument. */
  | { readonly kind: 'call'; readonly name: string; readonly args: readonly Expression[] }
  | {
      readonly kind: 'macro';
      readonly name: Macro;
      readonly variable: string;
      readonly args: readonly [Expression, Expression];
    };

export const MACROS = ['all', 'exists', 'exists_one', 'filter', 'map'] as const;
export type Macro = (typeof MACROS)[number];

/** How many arguments each function takes. */
export const ARITIES = {
  has: 1,
  size: 1,
  int: 1,
  uint: 1,
  double: 1,
  string: 1,
  timestamp: 1,
  duration: 1,
  lowerAscii: 1,
  upperAscii: 1,
  trim: 1,
  contains: 2,
  startsWith: 2,
  endsWith: 2,
  matches: 2,
  split: 2,
} as const;

export const value = (constant: string | number | boolean | null): Expression => ({
  kind: 'value',
  value: constant,
});
export const call = (name: string, ...args: Expression[]): Expression => ({ kind: 'call', name, args });
export const constantText = (part: Expression | undefined): string | undefined =>
  part?.kind === 'value' && typeof part.value === 'string' ? part.value : undefined;

/** The expression and everything inside it. */
export function partsOf(expression: Expression): Expression[] {
  return [expression, ...('args' in expression ? expression.args.flatMap(partsOf) : [])];
}

export function namesIn(expression: Expression): string[] {
  return partsOf(expression).flatMap((part) => (part.kind === 'name' ? [part.name] : []));
}
