import { type Accounts, accountProblem } from '../remote/accounts/accounts.ts';
import { isMap, type Problem } from '../platform/problems.ts';
import { markedOptions } from './marked-options.ts';
import { configSchema } from './schema.ts';
import type { Parts } from './sound-parts.ts';

/** There can be thousands of them, and only those that upload have an account. */
function withoutFiles(components: Record<string, { type?: string; upload?: unknown } | undefined>): object {
  return Object.fromEntries(
    Object.entries(components).filter(([, options]) => options?.type !== 'file' || options.upload),
  );
}

/** Each name of an account must be that of one of the right type, and what names none must have one to default to. */
export function* checkAccountNames(parts: Parts): Generator<Problem> {
  const users = {
    syncTasks: parts.syncTasks,
    sources: withoutFiles(parts.sources),
    forwarders: Object.fromEntries(
      Object.entries(parts.forwarders).map(([name, each]) => [
        name,
        each && { ...each, appenders: withoutFiles(each.appenders) },
      ]),
    ),
  };
  for (const { path, value, mark } of markedOptions('accountTypes', configSchema, users)) {
    const name = String(value);
    const hasOwnProblems = Object.hasOwn(parts.accounts, name) && !parts.accounts[name];
    const message = hasOwnProblems
      ? undefined
      : accountProblem(parts.accounts as Accounts, name, mark as string[]);
    if (message) yield { path, message };
  }
  for (const { path, value, mark } of markedOptions('needsAccountType', configSchema, users)) {
    const hasDefault = Object.values(parts.accounts).some((account) => !account || account.type === mark);
    if (!hasDefault && !(isMap(value) && value.account))
      yield { path, message: `this needs an account of the type ${String(mark)}: define one under accounts` };
  }
}
