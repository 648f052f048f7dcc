import { hostname } from 'node:os';
import { createTransport, type Transporter } from 'nodemailer';
import type { AccountOf } from '../remote/accounts/accounts.ts';
import { readKeyFile } from '../remote/accounts/key-file.ts';

type SmtpAccount = AccountOf<'smtp'>;

export interface Mail {
  readonly to: readonly string[];
  readonly subject: string;
  readonly text: string;
}

const PORTS = { implicit: 465, submission: 587 };
const TEST_TIMEOUT_MS = 10_000;

function transportOf(account: SmtpAccount, baseDir: string, timeoutMs: number): Transporter {
  const { host, username, password, tls } = account;
  const port = account.port ?? (tls === 'implicit' ? PORTS.implicit : PORTS.submission);
  return createTransport({
    host,
    port,
    secure: tls === undefined ? port === PORTS.implicit : tls === 'implicit',
    requireTLS: tls === undefined ? password !== undefined : tls === 'starttls',
    ignoreTLS: tls === 'none',
    tls: { ca: readKeyFile(account.ca, baseDir) },
    auth: username === undefined ? undefined : { user: username, pass: password },
    connectionTimeout: timeoutMs,
    greetingTimeout: timeoutMs,
    socketTimeout: timeoutMs,
  });
}

export async function sendMail(
  account: SmtpAccount,
  baseDir: string,
  mail: Mail,
  timeoutMs: number,
): Promise<void> {
  const from = account.from ?? `skidway@${hostname()}`;
  const { rejected } = (await transportOf(account, baseDir, timeoutMs).sendMail({
    ...mail,
    from,
    to: [...mail.to],
  })) as { rejected: string[] };
  if (rejected.length > 0) throw new Error(`The mail server refused ${rejected.join(', ')}`);
}

export async function testSmtpAccount(account: SmtpAccount, baseDir: string): Promise<string> {
  await transportOf(account, baseDir, TEST_TIMEOUT_MS).verify();
  return `${account.host} is ready to take mail.`;
}
