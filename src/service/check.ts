import type { Config } from '../config/schema.ts';
import type { CheckReport, ComponentContext, Definition } from '../pipeline/component.ts';
import { describeError } from '../platform/errors.ts';
import { describeSchedule } from '../platform/schedule.ts';
import { testAccount } from './components.ts';
import { inspectTopology, lookingContext } from './inspect.ts';
import { planOf } from './plan.ts';

export interface Finding {
  readonly kind: 'account' | 'task' | 'source' | 'appender';
  readonly name: string;
  readonly description?: string | undefined;
  readonly explanation: string[];
  /** What is wrong now, but could come right while the service runs. */
  readonly warnings: string[];
  refusal?: string;
  /** Only when connections were asked for, and it has one. */
  connection?: { readonly ok: boolean; readonly message: string };
}

interface Checked<Context extends ComponentContext> {
  readonly name: string;
  readonly options: { readonly description?: string | undefined };
  readonly definition: Definition<Context>;
}

const CONNECT_TIMEOUT_MS = 30_000;

function connectionOf(attempt: Promise<string>): Promise<Finding['connection']> {
  const timeout = new Promise<never>((_, reject) => {
    setTimeout(reject, CONNECT_TIMEOUT_MS, new Error('It did not answer in 30 seconds')).unref();
  });
  return Promise.race([attempt, timeout]).then(
    (message) => ({ ok: true, message }),
    (error: unknown) => ({ ok: false, message: describeError(error) }),
  );
}

/**
 * Says what each component of a valid configuration will do, and what would stop it from starting. With `connect`,
 * it also tries every account, and whatever each component reaches over a network.
 */
export async function checkConfig(config: Config, connect = false): Promise<Finding[]> {
  const topology = await inspectTopology(config);
  const findings: Finding[] = [];
  const connections: Promise<unknown>[] = [];
  const begin = (
    kind: Finding['kind'],
    name: string,
    description: string | undefined,
    attempt: (() => Promise<string>) | undefined,
  ): Finding => {
    const finding: Finding = { kind, name, description, explanation: [], warnings: [] };
    findings.push(finding);
    if (connect && attempt)
      connections.push(
        connectionOf(Promise.resolve().then(attempt)).then((connection) => (finding.connection = connection)),
      );
    return finding;
  };
  const examine = async <Context extends ComponentContext>(
    kind: Finding['kind'],
    { name, options, definition }: Checked<Context>,
    context: Context,
    ...opening: string[]
  ): Promise<void> => {
    const finding = begin(kind, name, options.description, definition.connect?.bind(definition, context));
    const checkReport: CheckReport = {
      explain: (sentence) => finding.explanation.push(sentence),
      warn: (sentence) => finding.warnings.push(sentence),
    };
    opening.forEach(checkReport.explain);
    try {
      await definition.check(checkReport, context);
    } catch (error) {
      finding.refusal = describeError(error);
    }
  };

  for (const [name, account] of connect ? Object.entries(config.accounts) : [])
    begin('account', name, account.description, () => testAccount(account, config.baseDir));
  for (const task of topology.tasks.filter(({ options }) => options.enabled)) {
    const when = `It runs ${describeSchedule(task.options.schedule)}.`;
    await examine('task', task, lookingContext(config, task, topology), when);
  }
  for (const source of topology.sources)
    await examine('source', source, lookingContext(config, source, topology));
  const plans = await planOf(config, topology);
  for (const [index, appender] of topology.appenders.entries()) {
    const { options, forwarder } = appender;
    const through = options.flow === undefined ? 'all data' : `what the flow ${options.flow} passes`;
    const what = `It takes ${through} from ${forwarder.sources.join(', ')}, ${describeSchedule(forwarder.schedule)}.`;
    await examine('appender', appender, lookingContext(config, appender, topology), what);
    const [finding, plan] = [findings.at(-1)!, plans[index]!];
    finding.explanation.push(...plan.sentences);
    if (plan.refusal) finding.refusal ??= plan.refusal;
  }
  await Promise.all(connections);
  return findings;
}
