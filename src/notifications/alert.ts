// Sends one alert by one task. Names of files reach a script only as data: in its environment and on its input.
import { type Accounts, accountOf } from '../remote/accounts/accounts.ts';
import { readKeyFile } from '../remote/accounts/key-file.ts';
import { runProgram } from '../platform/program.ts';
import type { NotificationTask, NotificationType } from './options.ts';

export interface Notification {
  readonly type: NotificationType;
  /** In ISO 8601. */
  readonly time: string;
  readonly node?: string | undefined;
  readonly path?: string | undefined;
  readonly message?: string | undefined;
}

export interface Sender {
  /** The sync task or appender that alerts are about. */
  readonly name: string;
  readonly baseDir: string;
  readonly accounts: Accounts;
  readonly signal: AbortSignal;
}

/** One or more notifications. */
export type Alert = readonly Notification[];

type TaskOf<Type> = Extract<NotificationTask, { type: Type }>;

const MOST_MAILED = 1000;
const MOST_VARIABLE_CHARACTERS = 8000;

const typesOf = (alert: Alert): string => [...new Set(alert.map(({ type }) => type))].join(',');

/** In one pass, so that a value is never searched for placeholders. */
function filled(text: string, alert: Alert, encode = (value: string): string => value): string {
  const { time, path = '' } = alert.at(-1)!;
  const values = { NOTIFICATION_TIME: time, FILE_NOTIFICATION_TYPE: typesOf(alert), FILE_PATH: path };
  return text.replaceAll(
    /\[(NOTIFICATION_TIME|FILE_NOTIFICATION_TYPE|FILE_PATH)\]/g,
    (_, name: keyof typeof values) => encode(values[name].toWellFormed()),
  );
}

async function runScript(
  { command, timeout }: TaskOf<'script'>,
  alert: Alert,
  sender: Sender,
): Promise<void> {
  const { node = '', path = '', message = '' } = alert.at(-1)!;
  const { code, description } = await runProgram(
    command.map((word) => filled(word, alert)),
    {
      cwd: sender.baseDir,
      timeoutMs: timeout,
      signal: sender.signal,
      input: alert.map((notification) => `${JSON.stringify(notification)}\n`).join(''),
      env: {
        SKIDWAY_NAME: sender.name,
        SKIDWAY_TYPE: typesOf(alert),
        SKIDWAY_COUNT: String(alert.length),
        SKIDWAY_NODE: node,
        SKIDWAY_FILE: path,
        SKIDWAY_MESSAGE: message.replaceAll('\0', '').slice(0, MOST_VARIABLE_CHARACTERS),
      },
    },
  );
  if (code !== 0) throw new Error(description);
}

export async function mail(
  { account, to, subject, timeout }: Omit<TaskOf<'mail'>, 'type'>,
  text: string,
  { accounts, baseDir }: Sender,
): Promise<void> {
  const name = account ?? Object.keys(accounts).find((each) => accounts[each]!.type === 'smtp');
  if (name === undefined) throw new Error('There is no smtp account to send mail through');
  const { sendMail } = await import('./mail.ts');
  await sendMail(accountOf(accounts, name, 'smtp'), baseDir, { to, subject, text }, timeout);
}

function mailText(alert: Alert, name: string): string {
  const lines = alert
    .slice(0, MOST_MAILED)
    .map(({ time, type, node, path, message }) =>
      [time, type, node, path, message].filter(Boolean).join(' '),
    );
  const rest = alert.length > MOST_MAILED ? [`and ${alert.length - MOST_MAILED} more`] : [];
  return [`${name}:`, '', ...lines, ...rest, ''].join('\n');
}

async function callRest(task: TaskOf<'rest'>, alert: Alert, sender: Sender): Promise<void> {
  const { httpClient } = await import('../remote/http.ts');
  const url = new URL(filled(task.url, alert, encodeURIComponent));
  const params = new URLSearchParams(
    Object.entries(task.params).map(([key, value]): [string, string] => [key, filled(value, alert)]),
  );
  const hasBody = task.method !== 'GET' && task.method !== 'DELETE';
  const [type, body] =
    params.size > 0
      ? ['application/x-www-form-urlencoded', params.toString()]
      : ['application/json', JSON.stringify({ name: sender.name, notifications: alert })];
  if (!hasBody) url.search = [url.search, params.toString()].filter(Boolean).join('&');
  const headers = Object.entries(task.headers).map(([name, value]): [string, string] => [
    name.toLowerCase(),
    value,
  ]);
  const client = httpClient(readKeyFile(task.ca, sender.baseDir), { silenceMs: task.timeout });
  try {
    const response = await client.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: task.method,
      headers: { ...(hasBody && { 'content-type': type }), ...Object.fromEntries(headers) },
      body: hasBody ? body : undefined,
      signal: AbortSignal.any([sender.signal, AbortSignal.timeout(task.timeout)]),
    });
    await response.body.dump();
    // The path of a webhook is often its secret, so only the origin is shown.
    if (response.statusCode >= 300) throw new Error(`${url.origin} answered ${response.statusCode}`);
  } finally {
    await client.destroy();
  }
}

export function send(task: NotificationTask, alert: Alert, sender: Sender): Promise<void> {
  switch (task.type) {
    case 'script':
      return runScript(task, alert, sender);
    case 'mail':
      return mail({ ...task, subject: filled(task.subject, alert) }, mailText(alert, sender.name), sender);
    case 'rest':
      return callRest(task, alert, sender);
  }
}
