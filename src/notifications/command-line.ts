import { split } from 'shlex';
import * as z from 'zod';
import { describeError } from '../platform/errors.ts';

/** Matches either what only a shell acts on, as its group, or text that is quoted or escaped. */
const SHELL_SYNTAX = /([<>|&;`]+|\$[\w({]|"\$\{?\w+\}?")|\\.|'[^']*'|"(?:\\.|[^"\\])*"/gs;
/** Windows' shell takes all the words that follow as its command, with no quotes around them. */
const WINDOWS_SHELL = /^\s*(?:\S*[\\/])?cmd(?:\.exe)?\s/i;

/** A command can hold secrets, so no more of it than an operator is shown. */
function shellProblem(line: string): string | undefined {
  const syntax = [...line.matchAll(SHELL_SYNTAX)].find(([, found]) => found)?.[1];
  if (syntax === undefined || WINDOWS_SHELL.test(line)) return undefined;
  return `no shell runs this command, so its ${syntax.includes('$') ? '$' : syntax} would be plain text: write sh -c 'COMMAND' or, if text is meant, put that word in single quotes`;
}

/** A program and its arguments: a list, or one line that is split as a shell would split it, expanding nothing. */
export const commandLine = z
  .union([z.string(), z.array(z.string())])
  .transform((command, context): string[] => {
    try {
      const words = typeof command === 'string' ? split(command) : command;
      const problem = words[0] ? typeof command === 'string' && shellProblem(command) : 'name a program';
      if (problem) context.addIssue(problem);
      return words;
    } catch (error) {
      context.addIssue(`the command cannot be split into words: ${describeError(error)}`);
      return z.NEVER;
    }
  });
