// Compares copies with their sources, as far as they have been copied.
import { fstatSync } from 'node:fs';
import { holdingFile, isTaken } from '../../storage/disk.ts';
import { openCopy } from '../../repository/copies.ts';
import { type Generation, hasWholeCopy, isGone } from '../../repository/generation.ts';
import type { Checksum } from '../../tailing/files/transport.ts';
import { digestOf } from './digest.ts';
import type { ChecksumOptions } from './options.ts';
import { pause } from './throttle.ts';
import type { Visit } from './visit.ts';

const RETRY_MS = 100;
const MOST_LISTED = 100;
/** How much later after its time one run may begin than the next does. */
const JITTER_MS = 5000;

export interface Verdict {
  readonly generation: Generation;
  readonly kind: 'verified' | 'mismatch' | 'missing';
  readonly note?: string;
}

/** A copy whose source cannot be had is compared with the record: its length, and its first and last bytes. */
export async function compareCopies(visit: Visit, generations: readonly Generation[]): Promise<Verdict[]> {
  const { transport, node, signal, run, count } = visit.session;
  const copied = generations.filter((each) => hasWholeCopy(each) && (each.length > 0 || each.size === 0));
  const present = copied.filter((each) => !isGone(each));
  const requests = present.map(({ path, fingerprint }) => ({
    path,
    fingerprint,
    from: 0,
    to: fingerprint.offset,
  }));
  const verdicts: Verdict[] = [];
  const judge = async (generation: Generation, theirs?: Checksum): Promise<void> => {
    if (theirs?.outcome === 'unreadable') await visit.fail('read', generation.path, theirs.reason);
    else verdicts.push({ generation, ...(await compareCopy(visit, generation, theirs?.digest)) });
    count(generation.length);
  };
  run.expect(
    copied.length,
    copied.reduce((sum, { length }) => sum + length, 0),
  );
  const queue = present.values();
  if (requests.length > 0)
    for await (const theirs of transport.checksums(
      visit.folder,
      requests,
      algorithmOf(node.checksum),
      signal,
    ))
      await judge(queue.next().value!, theirs);
  for (const generation of copied.filter(isGone)) await judge(generation);
  return verdicts;
}

const algorithmOf = (options: ChecksumOptions | undefined): ChecksumOptions['algorithm'] =>
  options?.algorithm ?? 'SHA-1';

async function compareCopy(
  visit: Visit,
  generation: Generation,
  theirs: string | undefined,
): Promise<Omit<Verdict, 'generation'>> {
  const { repository, node, signal } = visit.session;
  const { disk, root } = repository;
  const { stored, length, size, fingerprint } = generation;
  const fd = await openCopy(disk, root, generation);
  if (fd === undefined) return { kind: isTaken(repository.pathOf(stored!)) ? 'mismatch' : 'missing' };
  return holdingFile(disk, fd, async () => {
    const actual = fstatSync(fd).size;
    // More than the record has, but no more than the source, is a transfer that was under way.
    if (actual < length || actual > Math.max(length, size))
      return { kind: 'mismatch', note: 'its length is wrong' };
    if (theirs === undefined) return { kind: 'verified', note: 'against the record, as its source has gone' };
    const ours = await digestOf(disk, fd, fingerprint.offset, algorithmOf(node.checksum), signal);
    return { kind: ours === theirs ? 'verified' : 'mismatch' };
  });
}

/** How long until a directory's checksums are due. That is a little early, so that a daily run meets a daily interval. */
export function checksumsDueInMs({ session: { node, context }, record }: Visit): number {
  if (!node.checksum?.enabled || record.checkedAt === undefined) return Infinity;
  const { interval } = node.checksum;
  const sinceMs = context.clock.now() - record.checkedAt;
  return sinceMs < 0 ? 0 : interval - Math.min(JITTER_MS, interval / 10) - sinceMs;
}

/**
 * The comparison that runs on its interval. It may run beside transfers, and repairs nothing. The next interval counts
 * from `begunAt`, but leaves at least half of itself free for transfers.
 */
export async function checkCopies(visit: Visit, begunAt: number): Promise<void> {
  const { repository, context, node, run, signal } = visit.session;
  const { retryAttempts, mailRecipients, algorithm, interval } = node.checksum!;
  const current = ({ generation }: Verdict): Generation[] =>
    [repository.inventory.generations.get(generation.id)].filter((each) => each !== undefined);
  const isWrong = ({ kind }: Verdict): boolean => kind !== 'verified';
  let wrong = (await compareCopies(visit, visit.generations())).filter(isWrong);
  for (let retry = 0; retry < retryAttempts && wrong.length > 0; retry++) {
    await pause(context.clock, RETRY_MS, signal);
    wrong = (await compareCopies(visit, wrong.flatMap(current))).filter(isWrong);
  }
  // One that was renamed or added to meanwhile has not been judged fairly, and waits for the next time.
  wrong = wrong.filter((verdict) => {
    const [[now], then] = [current(verdict), verdict.generation];
    return now?.stored === then.stored && (verdict.note === undefined || now?.length === then.length);
  });
  visit.note({ checkedAt: Math.max(begunAt, context.clock.now() - interval / 2) });
  await repository.publish();
  if (wrong.length === 0) return;

  const lines = wrong.map(({ generation: { stored, path }, kind }) => {
    run.did({ kind, path: stored! });
    const fault = kind === 'missing' ? 'is missing' : `differs from ${visit.describe(path)} (${algorithm})`;
    return `${repository.pathOf(stored!)} ${fault}.`;
  });
  const advice = `"skidway sync force ${context.name} --checksum-mismatch" fetches damaged copies again, and "--all" missing ones.`;
  const listed = [
    ...lines.slice(0, MOST_LISTED),
    ...(lines.length > MOST_LISTED ? [`And ${lines.length - MOST_LISTED} more.`] : []),
  ];
  context.report('checksum-mismatch', `${listed.slice(0, 3).join(' ')} ${advice}`, wrong.length);
  if (mailRecipients.length > 0)
    await context.mail(
      mailRecipients,
      `Skidway: checksum mismatch in ${context.name}, on ${node.name}`,
      `${listed.join('\n')}\n\n${advice}\n`,
    );
}
