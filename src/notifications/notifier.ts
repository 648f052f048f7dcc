import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import type { Accounts } from '../remote/accounts/accounts.ts';
import { Mutex, unlessAborted } from '../platform/async.ts';
import { Alarm, type Clock } from '../platform/clock.ts';
import { describeError } from '../platform/errors.ts';
import type { StatePlace } from '../storage/journal.ts';
import { type Alert, mail, type Notification, send, type Sender } from './alert.ts';
import type { NotificationOptions } from './options.ts';
import { Streaks } from './streaks.ts';

export interface NotifierContext extends StatePlace {
  readonly name: string;
  readonly clock: Clock;
  readonly baseDir: string;
}

type Notice = Omit<Notification, 'time'>;
type Rule = NotificationOptions['rules'][number] & { sendInBackground?: boolean; sendAtEnd?: boolean };

interface Outbox {
  readonly rule: Rule;
  readonly gathered: Notification[];
  /** A rule's alerts go out in order. */
  readonly turns: Mutex;
}

const GATHER_MS = 10_000;
const MOST_GATHERED = 10_000;
/** With this many notifications unsent, work waits even for rules that send in the background. */
const LONG_QUEUE = 10_000;
/** A forwarder never waits, so past this its notifications are dropped and counted. */
const FULL_QUEUE = 100_000;
const MAIL_TIMEOUT_MS = 30_000;

const titleOf = ({ type, name }: Rule['tasks'][number]): string =>
  `The ${type} alert${name ? ` "${name}"` : ''}`;

/** Turns the notifications of one sync task or appender into alerts. No call fails: a failure to send is reported. */
export class Notifier {
  readonly #context: NotifierContext;
  readonly #sender: Sender;
  readonly #outboxes: Outbox[];
  readonly #streaks: Streaks | undefined;
  readonly #alarm: Alarm;
  readonly #abort = new AbortController();
  #unsent = 0;

  constructor(options: NotificationOptions | undefined, accounts: Accounts, context: NotifierContext) {
    const { name, baseDir, clock, stateDir } = context;
    setMaxListeners(0, this.#abort.signal);
    this.#context = context;
    this.#sender = { name, baseDir, accounts, signal: this.#abort.signal };
    this.#outboxes = (options?.rules ?? []).map((rule) => ({ rule, gathered: [], turns: new Mutex() }));
    this.#streaks =
      options && new Streaks(options, { ...context, stateDir: join(stateDir, 'notifications') });
    this.#alarm = new Alarm(clock, () => {
      for (const outbox of this.#outboxes) if (!outbox.rule.sendAtEnd) void this.#empty(outbox);
    });
  }

  /** Resolves when work may go on. Every rule gets the notice at once, however slow another is. */
  notify(notice: Notice): Promise<void> {
    return this.#post(notice, this.#outboxes);
  }

  /** Whoever announces archives keeps what is unsent, and tries again. Undefined if no rule asks for them. */
  announcements():
    { gatherMs: number; deliver: (notices: readonly Omit<Notice, 'type'>[]) => Promise<void> } | undefined {
    const type = 'ARCHIVE_FINISHED';
    const rules = this.#outboxes
      .map(({ rule }) => rule)
      .filter(({ types }) => types.some((each) => each === type));
    if (rules.length === 0) return undefined;
    const deliver = async (notices: readonly Omit<Notice, 'type'>[]): Promise<void> => {
      const time = new Date(this.#context.clock.now()).toISOString();
      const all = notices.map((notice): Notification => ({ time, type, ...notice }));
      for (const { sendForEach, tasks } of rules) {
        for (const alert of sendForEach ? all.map((each) => [each]) : [all]) {
          for (const task of tasks)
            await send(task, alert, this.#sender).catch((cause: unknown) => {
              throw new Error(`${titleOf(task)} was not sent`, { cause });
            });
        }
      }
    };
    return { gatherMs: rules.every(({ sendForEach }) => sendForEach) ? 0 : GATHER_MS, deliver };
  }

  /** Notifies only once the subject has been failing for as long as the thresholds ask. */
  failed(subject: string, notice: Notice): Promise<void> {
    const alerts = this.#streaks?.fail(subject, this.#context.clock.now()) ?? [];
    const outboxes = this.#outboxes.filter((_, at) => alerts[at]);
    return this.#post(notice, outboxes);
  }

  recovered(subject: string): void {
    this.#streaks?.end(subject);
  }

  allRecoveredBut(isFailing: (subject: string) => boolean): void {
    this.#streaks?.endAllBut(isFailing);
  }

  /** Sends what was kept for the end. */
  async flush(): Promise<void> {
    this.#alarm.cancel();
    await Promise.all(this.#outboxes.map((outbox) => this.#empty(outbox)));
  }

  mail(to: readonly string[], subject: string, text: string): Promise<void> {
    return this.#attempt('A mail', () =>
      mail({ to: [...to], subject, timeout: MAIL_TIMEOUT_MS }, text, this.#sender),
    );
  }

  /** From now on, alerts are reported as unsent. */
  giveUp(): void {
    this.#abort.abort(new Error('the service stopped first'));
  }

  /** Resolves when every alert has been sent or given up. */
  async close(): Promise<void> {
    await this.flush();
    await Promise.all(this.#outboxes.map(({ turns }) => turns.run(() => Promise.resolve())));
    this.#streaks?.close();
  }

  async #post(notice: Notice, outboxes: readonly Outbox[]): Promise<void> {
    const sendings: Promise<void>[] = [];
    for (const outbox of outboxes) {
      const { types, sendForEach, sendAtEnd } = outbox.rule;
      if (!types.some((type) => type === notice.type)) continue;
      const count = outbox.gathered.push({
        time: new Date(this.#context.clock.now()).toISOString(),
        ...notice,
      });
      if ((sendForEach && !sendAtEnd) || count >= MOST_GATHERED) sendings.push(this.#empty(outbox));
      else if (!sendAtEnd) this.#alarm.ringWithin(GATHER_MS);
    }
    await Promise.all(sendings);
  }

  async #empty({ rule, gathered, turns }: Outbox): Promise<void> {
    const notifications = gathered.splice(0);
    const count = notifications.length;
    if (count === 0) return;
    if (this.#unsent >= FULL_QUEUE) {
      const message = `${FULL_QUEUE} notifications are waiting to be sent, so more are dropped.`;
      return this.#context.report('notification-failed', message, count);
    }
    this.#unsent += count;
    const alerts: Alert[] = rule.sendForEach ? notifications.map((each) => [each]) : [notifications];
    const sent = turns.run(async () => {
      for (const alert of alerts) {
        for (const task of rule.tasks)
          await this.#attempt(titleOf(task), () => send(task, alert, this.#sender));
      }
      this.#unsent -= count;
    });
    if (!rule.sendInBackground || this.#unsent >= LONG_QUEUE) await sent;
  }

  async #attempt(what: string, work: () => Promise<void>): Promise<void> {
    const { signal } = this.#abort;
    try {
      signal.throwIfAborted();
      await unlessAborted(signal, 'the service stopped first', work());
    } catch (error) {
      this.#context.report('notification-failed', `${what} was not sent: ${describeError(error)}`);
    }
  }
}
