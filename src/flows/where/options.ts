import { createRequire } from 'node:module';
import type * as Cel from '@marcbachmann/cel-js';
import { userRegex } from '../../regex/user-regex.ts';
import { describeError } from '../../platform/errors.ts';
import { timeZoneNamed } from '../../platform/time-zone.ts';
import { readInstant } from '../../platform/instant.ts';
import { readDuration } from './duration.ts';
import { COMPARISONS, comparison } from './comparisons.ts';
import { ARITIES, call, constantText, MACROS, value, type Expression } from './expression.ts';

const NOT_CONDITIONS = [
  '+',
  '-',
  '*',
  '/',
  '%',
  '-_',
  'list',
  'size',
  'int',
  'double',
  'string',
  'timestamp',
  'duration',
];

/** Parses and checks a `where`. The CEL library is loaded only now, because most configurations have none. */
export function parseCondition(source: string): { source: string; expression: Expression } {
  const require = createRequire(import.meta.url);
  const cel = require('@marcbachmann/cel-js') as typeof Cel;
  let tree: Cel.ASTNode;
  try {
    tree = cel.parse(source).ast;
  } catch (error) {
    // oxlint-disable-next-line preserve-caught-error -- its message would repeat the expression over several lines
    throw new Error(
      `"${source}" is not a CEL expression (${describeError(error).split('\n')[0]}): ${adviceFor(source)}`,
    );
  }
  const expression = translate(tree, []);
  if (
    expression.kind === 'call'
      ? NOT_CONDITIONS.includes(expression.name)
      : expression.kind === 'value' && typeof expression.value !== 'boolean'
  ) {
    throw new Error(`"${source}" is a value, never true or false: write a comparison, such as status >= 500`);
  }
  return { source, expression };
}

function adviceFor(source: string): string {
  if (/\b(?:and|or|not)\b/i.test(source)) return 'write && for and, || for or, and ! for not';
  if (/[^=!<>]=[^=]/.test(source)) return 'compare with ==';
  if (source.includes('\\')) return String.raw`write a regex as a raw string, such as r"\d+"`;
  return 'write one such as level == "ERROR" && status >= 500';
}

function translate(node: Cel.ASTNode, variables: readonly string[]): Expression {
  const inner = (child: Cel.ASTNode): Expression => translate(child, variables);
  switch (node.op) {
    case 'value':
      return literal(node.args);
    case 'id':
      if (variables.includes(node.args)) return { kind: 'variable', name: node.args };
      return node.args === 'fields' ? { kind: 'fields' } : { kind: 'name', name: node.args };
    case '.':
    case '.?':
      return member(inner(node.args[0]), value(node.args[1]));
    case '[]':
    case '[?]':
      return member(inner(node.args[0]), inner(node.args[1]));
    case '!_':
    case '-_':
      return call(node.op, inner(node.args));
    case 'map':
      return call('map', ...node.args.flat().map(inner));
    case 'call':
      return checkedCall(node.args[0], node.args[1].map(inner));
    case 'rcall': {
      const [name, receiver, args] = node.args;
      const macro = MACROS.find((known) => known === name);
      if (macro === undefined) return checkedCall(name, [receiver, ...args].map(inner));
      const [variable, body] = args;
      if (variable?.op !== 'id' || body === undefined || args.length > 2)
        throw new Error(`write ${name} as list.${name}(x, ...)`);
      const scope = [...variables, variable.args];
      return {
        kind: 'macro',
        name: macro,
        variable: variable.args,
        args: [inner(receiver), translate(body, scope)],
      };
    }
    default:
      return operation(node.op, node.args.map(inner));
  }
}

function literal(constant: unknown): Expression {
  if (constant instanceof Uint8Array)
    throw new Error('records hold text, not bytes: remove the b before the quote');
  if (typeof constant === 'number') return { kind: 'value', value: constant, isDouble: true };
  const plain = (constant?.valueOf() ?? null) as string | number | bigint | boolean | null;
  if (typeof plain !== 'bigint') return value(plain);
  return Number.isSafeInteger(Number(plain)) ? value(Number(plain)) : call('int', value(String(plain)));
}

/** `a.b` becomes one dotted name, which finds a flat key as well as a nested one. */
function member(owner: Expression, key: Expression): Expression {
  const text = constantText(key);
  if (text !== undefined && owner.kind === 'fields') return { kind: 'name', name: text };
  if (text !== undefined && owner.kind === 'name') return { kind: 'name', name: `${owner.name}.${text}` };
  return call('[]', owner, key);
}

/** Text that is compared with the timestamp is a time. */
function operation(name: string, args: Expression[]): Expression {
  const timed =
    COMPARISONS.includes(name) && args.some((arg) => arg.kind === 'name' && arg.name === 'timestamp');
  const operands = args.map((arg) =>
    timed && constantText(arg) !== undefined ? checkedCall('timestamp', [arg]) : arg,
  );
  return COMPARISONS.includes(name) || name === 'in'
    ? comparison(name, operands[0]!, operands[1]!)
    : call(name, ...operands);
}

function checkedCall(name: string, args: Expression[]): Expression {
  const arity = new Map<string, number>(Object.entries(ARITIES)).get(name);
  if (arity === undefined) {
    throw new Error(
      `there is no function ${name}: use one of ${[...Object.keys(ARITIES), ...MACROS].join(', ')}`,
    );
  }
  if (args.length !== arity)
    throw new Error(`write it as ${arity === 1 ? `${name}(value)` : `value.${name}("text")`}`);
  const text = constantText(args.at(-1));
  if (name === 'matches') {
    if (text === undefined)
      throw new Error('the regex of matches must be written in quotes, not taken from a record');
    userRegex(text);
  } else if (
    name === 'timestamp' &&
    text !== undefined &&
    readInstant(text, timeZoneNamed('UTC')) === undefined
  ) {
    throw new Error(`"${text}" is not a time: write one such as "2025-01-31T12:00:00Z"`);
  } else if (name === 'duration' && text !== undefined && readDuration(text) === undefined) {
    throw new Error(`"${text}" is not a duration: write one such as "1h30m" or "250ms"`);
  }
  return call(name, ...args);
}
