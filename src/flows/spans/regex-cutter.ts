// The first thing that a regex tries is to start at the start, and let each repeat take all that it can. If that works
// out, it is the match. So a regex with no choices but its repeats can be walked in one pass, and only a line on which
// the walk fails needs the regex itself.
import type { AST } from '@eslint-community/regexpp';
import { isOneCharacter, syntaxOf } from '../../regex/syntax.ts';
import type { Cutter } from './cutter.ts';
import { words } from './kernel.ts';

const MOST_MOVES = 120;
const UNBOUNDED = 2 ** 31;
const LF = 10;

/** Takes between `min` and `max` bytes of those in `takes`. */
interface Move {
  readonly min: number;
  readonly max: number;
  readonly takes: Uint8Array;
  readonly isLazy?: boolean;
}

const AT_END: Move = { min: 0, max: 0, takes: new Uint8Array(256) };

/** Gives nothing for a regex that cannot be walked, or whose walk would always fail. */
export function regexCutter(regex: RegExp): Cutter | undefined {
  const moves: Move[] = [];
  const groups = new Map<string, [from: number, to: number]>();

  const addAll = ([only, other]: readonly AST.Alternative[]): boolean =>
    other === undefined && only!.elements.every(add);
  const add = (element: AST.Element): boolean => {
    const from = moves.length;
    if (element.raw === '^') return from === 0;
    if (element.type !== 'Group' && element.type !== 'CapturingGroup') {
      const move = element.raw === '$' ? AT_END : moveOf(element, regex);
      return move !== undefined && moves.push(move) <= MOST_MOVES;
    }
    if ((element.type === 'Group' && element.modifiers) || !addAll(element.alternatives)) return false;
    if (element.type === 'CapturingGroup' && element.name !== null)
      groups.set(element.name, [from, moves.length]);
    return true;
  };

  if (!addAll(syntaxOf(regex).alternatives) || !moves.every((move, at) => leavesRoom(move, moves[at + 1])))
    return undefined;
  const walk = moves.flatMap(({ min, max, takes }) => [words(min, max), takes]);
  return {
    isJson: false,
    keys: [...groups.keys()],
    programFor: (keys) =>
      Buffer.concat([words(moves.length), ...walk, ...keys.map((key) => words(...groups.get(key)!))]),
  };
}

function moveOf(element: AST.Element, { flags, dotAll }: RegExp): Move | undefined {
  const once = { element, min: 1, max: 1, greedy: true };
  const { element: character, min, max, greedy } = element.type === 'Quantifier' ? element : once;
  if (!isOneCharacter(character) || max === 0 || min >= UNBOUNDED) return undefined;
  const alone = new RegExp(character.raw, flags);
  const takesRest = character.raw === '.' && dotAll && greedy && min <= 1 && max === Infinity;
  const takes = Uint8Array.from({ length: 256 }, (_, byte) =>
    Number(byte < 0x80 ? byte !== LF && alone.test(String.fromCharCode(byte)) : takesRest),
  );
  return { min, max: Math.min(max, UNBOUNDED), takes, isLazy: !greedy && min < max };
}

/** Whether a move can stop at something that the next one takes. A lazy one is made to stop at the first such byte. */
function leavesRoom({ max, takes, isLazy }: Move, next: Move | undefined): boolean {
  if (next === undefined || next.min === 0) return !isLazy;
  if (isLazy) for (const [byte, isNext] of next.takes.entries()) if (isNext) takes[byte] = 0;
  return max < UNBOUNDED || next.takes.some((isNext, byte) => isNext && !takes[byte]);
}
