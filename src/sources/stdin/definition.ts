import type { SourceDefinition } from '../../pipeline/source.ts';
import { UsageError } from '../../platform/errors.ts';
import { StdinSource } from './index.ts';

export const stdinSource: SourceDefinition = {
  target: 'stdin',
  create: (context) => new StdinSource(context),
  check: ({ explain }) => explain('It reads standard input.'),
  sample(_, { name }) {
    throw new UsageError(`The source ${name} reads standard input. Give it sample lines with --input -.`);
  },
};
