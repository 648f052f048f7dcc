// CEL's operators and functions, bent to suit logs: text that spells a number is one, and nothing is ever an error.
import { textOf } from '../../layout/flow-record.ts';
import { rankOfLevel } from '../../platform/levels.ts';
import type { Fields, FieldValue } from '../../platform/record.ts';
import { readDuration } from './duration.ts';

/** `undefined` is a missing field, or the result of an operation that made no sense. */
export type Value = FieldValue | undefined;

const NUMBER = /^\s*[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?\s*$/i;
const LARGE_INTEGER = /^-?\d{16,100}$/;

function numberOf(value: Value): number | bigint | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  if (typeof value !== 'string' || !NUMBER.test(value)) return undefined;
  return value.length > 15 && LARGE_INTEGER.test(value) ? BigInt(value) : Number(value);
}

function isCollection(value: Value): value is FieldValue[] | Fields {
  return typeof value === 'object' && value !== null;
}

function equal(left: Value, right: Value): boolean {
  if (left === undefined || right === undefined) return false;
  if (left === right) return true;
  if (isCollection(left) && isCollection(right)) {
    const keys = Object.keys(left);
    const alike = Array.isArray(left) === Array.isArray(right) && keys.length === Object.keys(right).length;
    return alike && keys.every((key) => equal(itemOf(left, key), itemOf(right, key)));
  }
  if (typeof left === typeof right) return false;
  if (typeof left === 'boolean' || typeof right === 'boolean')
    return textOf(left).toLowerCase() === textOf(right).toLowerCase();
  return order(left, right) === 0;
}

/** Negative, zero or positive; `NaN`, which fails every comparison, when the two have no order. */
function order(left: Value, right: Value): number {
  const [a, b] = [numberOf(left), numberOf(right)];
  if (a !== undefined && b !== undefined) return a < b ? -1 : a > b ? 1 : a >= b ? 0 : NaN;
  if (typeof left !== 'string' || typeof right !== 'string') return NaN;
  return left < right ? -1 : Number(left > right);
}

/** Like `order`, by severity. Two numbers compare as numbers, and a level that is not known only equals itself. */
function levelOrder(left: Value, right: Value): Value {
  if (left === undefined || right === undefined) return undefined;
  if (left === right) return 0;
  if (typeof left === 'number' || typeof right === 'number') {
    const byNumber = order(left, right);
    if (!Number.isNaN(byNumber)) return byNumber;
  }
  return (rankOfLevel(textOf(left)) ?? NaN) - (rankOfLevel(textOf(right)) ?? NaN);
}

function isWhole(value: Value): boolean {
  const number = numberOf(value);
  return typeof number === 'bigint' || Number.isInteger(number);
}

function itemOf(owner: Value, key: Value): Value {
  if (!isCollection(owner) || key === undefined) return undefined;
  const name = textOf(key);
  return Object.prototype.propertyIsEnumerable.call(owner, name) ? (owner as Fields)[name] : undefined;
}

function arithmetic(
  operate: (a: number, b: number) => number,
  exact?: (a: bigint, b: bigint) => bigint,
): (left: Value, right: Value) => Value {
  return (left, right) => {
    const [a, b] = [numberOf(left), numberOf(right)];
    if (a === undefined || b === undefined) return undefined;
    const result = operate(Number(a), Number(b));
    if (!Number.isFinite(result)) return undefined;
    const large = typeof a === 'bigint' || typeof b === 'bigint';
    return exact && large && isWhole(a) && isWhole(b) ? exact(BigInt(a), BigInt(b)) : result;
  };
}

const sum = arithmetic(
  (a, b) => a + b,
  (a, b) => a + b,
);

const quotient = arithmetic((a, b) => a / b);
const truncatedQuotient = arithmetic(
  (a, b) => Math.trunc(a / b),
  (a, b) => a / b,
);

function onText(operate: (text: string, other: string) => Value): (value: Value, other: Value) => Value {
  return (value, other) =>
    value === undefined || other === undefined ? false : operate(textOf(value), textOf(other));
}

function ofText(operate: (text: string) => Value): (value: Value) => Value {
  return (value) => (value === undefined ? undefined : operate(textOf(value)));
}

function integerOf(value: Value): Value {
  const number = numberOf(value);
  return typeof number === 'number' ? Math.trunc(number) : number;
}

export const FUNCTIONS: Readonly<Record<string, (first: Value, second: Value) => Value>> = {
  '==': equal,
  '!=': (left, right) => left !== undefined && right !== undefined && !equal(left, right),
  '<': (left, right) => order(left, right) < 0,
  '<=': (left, right) => order(left, right) <= 0,
  '>': (left, right) => order(left, right) > 0,
  '>=': (left, right) => order(left, right) >= 0,
  in: (item, owner) =>
    Array.isArray(owner) ? owner.some((other) => equal(item, other)) : itemOf(owner, item) !== undefined,
  '[]': itemOf,
  '+': (left, right) => {
    if (typeof left === 'string' && typeof right === 'string') return left + right;
    return Array.isArray(left) && Array.isArray(right) ? [...left, ...right] : sum(left, right);
  },
  '-': arithmetic(
    (a, b) => a - b,
    (a, b) => a - b,
  ),
  '*': arithmetic(
    (a, b) => a * b,
    (a, b) => a * b,
  ),
  '%': arithmetic(
    (a, b) => a % b,
    (a, b) => a % b,
  ),
  '/': quotient,
  wholeQuotient: (left, right) =>
    (isWhole(left) && isWhole(right) ? truncatedQuotient : quotient)(left, right),
  isWhole: (value) => (Array.isArray(value) ? value.every(isWhole) : isWhole(value)),
  levelOrder,
  '-_': (value) => FUNCTIONS['-']?.(0, value),
  has: (value) => value !== undefined,
  size: (value) =>
    typeof value === 'string'
      ? codePointsIn(value)
      : isCollection(value)
        ? Object.keys(value).length
        : undefined,
  int: integerOf,
  uint: integerOf,
  double: (value) => sum(Number(numberOf(value)), 0),
  string: ofText((text) => text),
  duration: ofText(readDuration),
  lowerAscii: ofText((text) => text.toLowerCase()),
  upperAscii: ofText((text) => text.toUpperCase()),
  trim: ofText((text) => text.trim()),
  contains: onText((text, part) => text.includes(part)),
  startsWith: onText((text, part) => text.startsWith(part)),
  endsWith: onText((text, part) => text.endsWith(part)),
  split: (value, separator) => (value === undefined ? undefined : textOf(value).split(textOf(separator))),
};

function codePointsIn(text: string): number {
  return text.replaceAll(/[\ud800-\udbff](?=[\udc00-\udfff])/g, '').length;
}
