import { newRecord, readerOf, textOf, type FlowRecord, type Names } from '../../layout/flow-record.ts';
import { userRegex } from '../../regex/user-regex.ts';
import type { FieldValue } from '../../platform/record.ts';
import type { TimeZone } from '../../platform/time-zone.ts';
import { readInstant } from '../../platform/instant.ts';
import { namesIn, partsOf, type Expression, type Macro } from './expression.ts';
import { FUNCTIONS, type Value } from './functions.ts';

type Evaluator = (record: FlowRecord) => Value;

interface Scope {
  readonly zone: TimeZone;
  /** The item that each enclosing macro is looking at. */
  readonly variables: ReadonlyMap<string, { value: Value }>;
}

export interface Condition {
  readonly test: (record: FlowRecord) => boolean;
  readonly reads: Names;
  readonly guarded: boolean;
}

export function compileCondition(expression: Expression, zone: TimeZone): Condition {
  const evaluate = compile(expression, { zone, variables: new Map() });
  const parts = partsOf(expression);
  return {
    test: (record) => isTrue(evaluate(record)),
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
      return expression.name === 'timestamp' ? (record) => record.timestamp : readerOf(expression.name);
    case 'fields':
      return (record) => record.fields;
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

const NOTHING = newRecord('', 0, '', { source: '', host: '', path: '', file: '' });

function compileCall(name: string, args: readonly Expression[], scope: Scope): Evaluator {
  const all = args.map((arg) => compile(arg, scope));
  const [first = missing, second = missing, third = missing] = all;
  switch (name) {
    case '&&':
      return (record) => isTrue(first(record)) && isTrue(second(record));
    case '||':
      return (record) => isTrue(first(record)) || isTrue(second(record));
    case '!_':
      return (record) => !isTrue(first(record));
    case '?:':
      return (record) => (isTrue(first(record)) ? second(record) : third(record));
    case 'list':
      return (record) => all.map((item) => item(record) ?? null);
    case 'map':
      return (record) => {
        const items = all.map((item) => item(record) ?? null);
        return Object.fromEntries(
          items.flatMap((key, at) => (at % 2 === 0 ? [[textOf(key), items[at + 1] ?? null]] : [])),
        );
      };
    case 'timestamp':
      return (record) => readInstant(first(record), scope.zone);
    case 'matches': {
      const regex = userRegex(textOf(second(NOTHING)));
      return (record) => {
        const value = first(record);
        return value !== undefined && regex.test(textOf(value));
      };
    }
    default: {
      const operate = FUNCTIONS[name]!;
      return (record) => operate(first(record), second(record));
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
  return (record) => {
    const collection = owner(record);
    if (typeof collection !== 'object' || collection === null) return undefined;
    return MACRO_RESULTS[name](Array.isArray(collection) ? collection : Object.keys(collection), (item) => {
      current.value = item;
      return body(record);
    });
  };
}
