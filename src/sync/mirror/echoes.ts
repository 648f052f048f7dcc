// A gzipped or copied generation holds text that another holds too. Both are mirrored; as one log, they are forwarded once.
import { dirname } from 'node:path/posix';
import { GzipContent } from '../../tailing/content.ts';
import { compare, type Content, HEAD_BYTES, type Fingerprint } from '../../tailing/fingerprint.ts';
import { isRotationOf } from '../../tailing/rotation-names.ts';
import { openCopy, openText } from '../../repository/copies.ts';
import {
  familyOf,
  type Generation,
  isBehind,
  isGone,
  isHeld,
  isRotated,
  longestOf,
  textOf,
} from '../../repository/generation.ts';
import { isWithin } from '../../tailing/files/paths.ts';
import { isKin, withoutGz } from './families.ts';
import { SECOND_LOOK_MS, UNFINISHED_GZIP_MS } from './patience.ts';
import type { Hub, Session, Visit } from './visit.ts';

/** As much of a visit as needs no node. */
type Scene = Pick<Visit, 'patience' | 'generations' | 'describe'> & {
  readonly session: Hub & Pick<Session, 'signal'>;
};

const isLive = (each: Generation): boolean => !isGone(each) && !isRotated(each);

/** Two days of a quiet log can have the same bytes, so bytes alone do not make one file the echo of another. */
function couldEcho(file: Generation, { offset: length, heads }: Fingerprint, original: Generation): boolean {
  const theirs = textOf(original).offset;
  const isLong = Math.min(length, theirs) >= HEAD_BYTES;
  if (isLong && heads.at(-1) !== textOf(original).heads.at(-1)) return false;
  if (original.isCompressed)
    return !file.isCompressed && length === theirs && (isLong || withoutGz(original.path) === file.path);
  const isTimely = !original.isFinished || file.mtimeMs <= (original.strangersMs ?? -Infinity);
  if (isGone(original) && (isLong || (isTimely && isKin(file.path, original.name)))) return true;
  if (isLive(original)) return length <= theirs && isRotationOf(file.path, original.path);
  return !isGone(original) && withoutGz(file.path) === original.path;
}

/** An archive can turn up long after its log went, under a name that puts it in a family of its own. */
function couldArchive(path: string, name: string): boolean {
  return (!name.includes('/') || isWithin(dirname(name), path)) && isKin(path, name);
}

/** Decides, oldest first, what text these hold. They were whole before the listing that has just been acted on. */
export async function findEchoes(
  visit: Scene,
  undecided: readonly Generation[],
  unsettled: ReadonlySet<string>,
): Promise<void> {
  if (undecided.length === 0) return;
  const { repository, signal } = visit.session;
  const { inventory } = repository;
  const gone = visit.generations().filter((each) => isGone(each) && !(each.isFinished && each.isCompressed));
  for (const { id } of undecided.toSorted(
    (a, b) => Number(a.isCompressed ?? 0) - Number(b.isCompressed ?? 0) || a.order - b.order,
  )) {
    signal.throwIfAborted();
    const file = inventory.generations.get(id)!;
    const missing = gone.filter((each) => !each.isFinished || couldArchive(file.path, each.name));
    const others = [...inventory.family(familyOf(file)), ...missing].filter((each) => each.id !== id);
    const isAwaited = (each: Generation): boolean =>
      !each.isCompressed && (unsettled.has(each.id) || (isBehind(each) && !each.isStuck));
    if (isBehind(file) || others.some(isAwaited)) visit.patience.lookAgain(SECOND_LOOK_MS);
    else {
      const decision = await decide(visit, file, others);
      if (decision) repository.amend([file], () => decision);
    }
  }
}

async function decide(
  visit: Scene,
  file: Generation,
  others: readonly Generation[],
): Promise<Partial<Generation> | undefined> {
  const { repository, context } = visit.session;
  const text = file.isCompressed ? await measure(visit, file) : file.fingerprint;
  if (!text) return file.isStuck ? undefined : { isStuck: true };
  const known = { inflated: file.isCompressed ? text : undefined, isStuck: undefined };
  if (file.log !== undefined) return known;
  const logs = others.filter((each) => couldEcho(file, text, each)).flatMap(({ log }) => log ?? []);
  const candidates = [...new Set(logs)].map((log) => repository.inventory.holding(log));
  const lengthOf = (members: Generation[]): number => textOf(longestOf(members)!).offset;
  for (const members of candidates.sort((a, b) => lengthOf(b) - lengthOf(a))) {
    const longest = longestOf(members)!;
    const theirs = textOf(longest);
    if (theirs.offset === 0 || text.offset === 0 || (text.offset > theirs.offset && members.some(isLive)))
      continue;
    const [holder, fingerprint] = text.offset >= theirs.offset ? [file, theirs] : [longest, text];
    const content = await openText(context.disk, repository.root, holder);
    if (content && (await agrees(fingerprint, content))) {
      const { log, name, sinceMs } = longest;
      // A held log that has gone could not be put in order with the files that are there, as this one was.
      const isUnplaced = name === file.name && members.every((each) => isHeld(each) && isGone(each));
      if (isUnplaced) repository.amend(members, () => ({ order: file.order }));
      return { ...known, log, name, order: isUnplaced ? file.order : longest.order, sinceMs };
    }
  }
  return { ...known, log: file.id };
}

async function agrees(fingerprint: Fingerprint, content: Content & { close(): void }): Promise<boolean> {
  try {
    return (await compare(fingerprint, content)) === 'same';
  } finally {
    content.close();
  }
}

/** The fingerprint of a gzipped file's text; or undefined while it is unfinished, and may yet be finished. */
async function measure(visit: Scene, file: Generation): Promise<Fingerprint | undefined> {
  const { repository, context } = visit.session;
  // One listing can miss a file that is being renamed.
  const isOver = isGone(file)
    ? file.isFinished || visit.patience.hasLasted(`gone ${file.id}`, SECOND_LOOK_MS)
    : context.clock.now() - file.changedAt >= UNFINISHED_GZIP_MS;
  if (file.isStuck && !isOver) return undefined;
  const fd = await openCopy(context.disk, repository.root, file);
  if (fd === undefined) return undefined;
  // It reads only forwards, so it asks for the file once, and closes it.
  const content = new GzipContent(() => fd);
  const text = await content.measure().finally(() => content.close());
  if (!content.isBroken) return text;
  if (!isOver) return undefined;
  context.report(
    'source-truncated',
    `${visit.describe(file.path)} is a damaged gzip file. What can be read of it is forwarded.`,
  );
  return text;
}

/** A copy that grows may have been a slow one, or none at all, so it is judged again. Either way its start is sent. */
export function reopened(
  before: Generation | undefined,
  now: Generation,
  members: readonly Generation[],
): Generation {
  if (!before || now.isCompressed || now.log === undefined || now.log === now.id || now.size <= before.size)
    return now;
  const isOutdone = members.some(
    (each) => each.id !== now.id && textOf(each).offset >= before.fingerprint.offset,
  );
  return isOutdone ? { ...now, log: undefined, start: before.fingerprint.offset } : now;
}
