import { newEntry, readerOf, textOf, type Entry, type Names } from '../../layout/entry.ts';
import { userRegex } from '../../layout/user-regex.ts';
import type { FieldValue } from '../../platform/record.ts';
import type { TimeZone } from '../../platform/time-zone.ts';
import { readInstant } from '../../platform/instant.ts';
import { namesIn, partsOf, type Expression, type Macro } from './expression.ts';
import { FUNCTIONS, type Value } from './functions.ts';

type Evaluator = (entry: Entry) => Value;

interface Scope {
  readonly zone: TimeZone;
  /** The item that each enclosing macro is looking at. */
  readonly variables: ReadonlyMap<string, { value: Value }>;
}

export interface Condition {
  readonly test: (entry: Entry) => boolean;
  readonly reads: Names;
  readonly guarded: boolean;
}

export function compileCondition(expression: Expression, zone: TimeZone): Condition {
  const evaluate = compile(expression, { zone, variables: new Map() });
  const parts = partsOf(expression);
  return {
    test: (entry) => isTrue(evaluate(entry)),
    reads: parts.some((part) => part.kind === 'fields') ? 'all' : namesIn(expression),
    // A macro can walk a record's list once for each of its items.
    guarded: parts.some((part) => part.kind === 'macro' || (part.kind === 'call' && part.name === 'matches')),
  };
}

/** Most parsers give only text, so `"true"` counts. */
function isTrue(value: Value): boolean {
  return value === true || value === 'true';
}

function compile(expression: Expression, scope: Scope): Evaluator {
  switch (expression.kind) {
    case 'value':
      return () => expression.value;
    case 'name':
      return expression.name === 'timestamp' ? (entry) => entry.timestamp : readerOf(expression.name);
    case 'fields':
      return (entry) => entry.fields;
    case 'variable': {
      const variable = scope.variables.get(expression.name);
      return () => variable?.value;
    }
    case 'macro':
      return compileMacro(expression, scope);
    case 'call': {
      const evaluate = compileCall(expression.name, expression.args, scope);
      if (!partsOf(expression).every(({ kind }) => kind === 'call' || kind === 'value')) return evaluate;
      const constant = evaluate(NOTHING);
      return () => constant;
    }
  }
}

const NOTHING = newEntry('', 0, '', { source: '', host: '', path: '', file: '' });

function compileCall(name: string, args: readonly Expression[], scope: Scope): Evaluator {
  const all = args.map((arg) => compile(arg, scope));
  const [first = missing, second = missing, third = missing] = all;
  switch (name) {
    case '&&':
      return (entry) => isTrue(first(entry)) && isTrue(second(entry));
    case '||':
      return (entry) => isTrue(first(entry)) || isTrue(second(entry));
    case '!_':
      return (entry) => !isTrue(first(entry));
    case '?:':
      return (entry) => (isTrue(first(entry)) ? second(entry) : third(entry));
    case 'list':
      return (entry) => all.map((item) => item(entry) ?? null);
    case 'map':
      return (entry) => {
        const items = all.map((item) => item(entry) ?? null);
        return Object.fromEntries(
          items.flatMap((key, at) => (at % 2 === 0 ? [[textOf(key), items[at + 1] ?? null]] : [])),
        );
      };
    case 'timestamp':
      return (entry) => readInstant(first(entry), scope.zone);
    case 'matches': {
      const regex = userRegex(textOf(second(NOTHING)));
      return (entry) => {
        const value = first(entry);
        return value !== undefined && regex.test(textOf(value));
      };
    }
    default: {
      const operate = FUNCTIONS[name]!;
      return (entry) => operate(first(entry), second(entry));
    }
  }
}

function missing(): Value {
  return undefined;
}

const MACRO_RESULTS: Record<Macro, (items: FieldValue[], body: (item: FieldValue) => Value) => Value> = {
  all: (items, body) => items.every((item) => isTrue(body(item))),
  exists: (items, body) => items.some((item) => isTrue(body(item))),
  exists_one: (items, body) => items.filter((item) => isTrue(body(item))).length === 1,
  filter: (items, body) => items.filter((item) => isTrue(body(item))),
  map: (items, body) => items.map((item) => body(item) ?? null),
};

function compileMacro(
  { name, variable, args }: Extract<Expression, { kind: 'macro' }>,
  scope: Scope,
): Evaluator {
  const current: { value: Value } = { value: undefined };
  const owner = compile(args[0], scope);
  const body = compile(args[1], { ...scope, variables: new Map(scope.variables).set(variable, current) });
  return (entry) => {
    const collection = owner(entry);
    if (typeof collection !== 'object' || collection === null) return undefined;
    return MACRO_RESULTS[name](Array.isArray(collection) ? collection : Object.keys(collection), (item) => {
      current.value = item;
      return body(entry);
    });
  };
}
