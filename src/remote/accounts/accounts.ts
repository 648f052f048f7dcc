import { UsageError } from '../../platform/errors.ts';
import { listChoices, unknownName } from '../../platform/suggest.ts';
import type { Account } from './options.ts';

export type Accounts = Readonly<Record<string, Account>>;
export type AccountType = Account['type'];
export type AccountOf<Type extends AccountType> = Extract<Account, { type: Type }>;

/** Why this name cannot stand for an account of one of these types, if it cannot. */
export function accountProblem(
  accounts: Accounts,
  name: string,
  types: readonly string[],
): string | undefined {
  if (!Object.hasOwn(accounts, name)) return unknownName('account', name, accounts);
  const { type } = accounts[name]!;
  if (types.includes(type)) return undefined;
  return `the account "${name}" has the type ${type}: name one of the type ${listChoices([...types])}`;
}

export function accountOf<Type extends AccountType>(
  accounts: Accounts,
  name: string,
  ...types: Type[]
): AccountOf<Type> {
  const problem = accountProblem(accounts, name, types);
  if (problem) throw new UsageError(problem);
  return accounts[name] as AccountOf<Type>;
}
