// What a start makes of the files that it finds.
import { isTaken } from '../../storage/disk.ts';
import { factsOf, groupOf, namesOnDisk } from './archives/listing.ts';
import type { Ledger, OutputFile } from './ledger.ts';
import type { Settings } from './settings.ts';
import { followLinks } from './writing/opener.ts';
import type { WritePlan } from './writing/write-plan.ts';

function isStillOurs({ naming }: Settings, { route, slot, path }: OutputFile): boolean {
  const activePath = naming.activePath(route);
  if (activePath === undefined) return naming.directName(path)?.route === route && isTaken(path);
  return slot !== route || (followLinks(activePath) === path && isTaken(path));
}

/** Plain files that were written straight to the pattern, by us or by others, and never compressed. */
function compressLeftovers(
  { naming, triggers }: Settings,
  ledger: Ledger,
  nowMs: number,
  plan: WritePlan,
): void {
  const ours = new Set([...ledger.files.values()].map((file) => file.path));
  const files = [...namesOnDisk(naming)].sort((a, b) => a.name.index - b.name.index);
  const highest = new Map(files.map((file) => [groupOf(file.name), file]));
  const leftovers = files.flatMap((file) => {
    const { path, name, isFile } = file;
    const facts = isFile && !ours.has(path) && !isTaken(naming.archivePath(name)) ? factsOf(path) : undefined;
    if (!facts) return [];
    const isCurrent = groupOf(name) === groupOf(naming.archive.nameAt(nowMs, name.route));
    const isOver = triggers.periods !== undefined && triggers.periods.from(facts.lastWriteMs).endMs <= nowMs;
    const willResume = isCurrent && !isOver && highest.get(groupOf(name)) === file;
    return willResume ? [] : { route: name.route, path, length: facts.size, lastWriteMs: facts.lastWriteMs };
  });
  for (const { route, ...opening } of leftovers.sort((a, b) => a.lastWriteMs - b.lastWriteMs))
    plan.adopt(route, opening);
}

/** A `fileName` that another program left is rolled too, as at the first start after a move from Log4j. */
function rollAtStartup({ naming, options }: Settings, ledger: Ledger, plan: WritePlan): void {
  if (options.startupTrigger === undefined) return;
  const routes = new Set(ledger.writing.keys());
  const found = naming.routeBy.length === 0 ? naming.activePath('') : undefined;
  if (found !== undefined && isTaken(found)) routes.add(plan.ensure('', undefined).route);
  for (const route of routes) plan.rollIfAtLeast(route, options.startupTrigger);
}

/** Each stage is carried out before the next is drafted, since that one looks at the disk. */
export function planStart(
  settings: Settings,
  ledger: Ledger,
  nowMs: number,
  isStartup: boolean,
): ((plan: WritePlan) => void)[] {
  const { naming, triggers, createsEagerly } = settings;
  const letGo = (plan: WritePlan): void => {
    for (const file of ledger.writing.values()) {
      const awaitsEmptying = ledger.emptied !== undefined && !ledger.emptied.has(file.slot);
      if (file.slot !== file.route) plan.retire(file);
      else if (awaitsEmptying || !isStillOurs(settings, file)) plan.drop(file);
    }
  };
  const takeUp = (plan: WritePlan): void => {
    if (createsEagerly) plan.ensure('', triggers.byRecord ? undefined : nowMs);
    if (!naming.active && naming.compression) compressLeftovers(settings, ledger, nowMs, plan);
  };
  return isStartup ? [letGo, (plan) => rollAtStartup(settings, ledger, plan), takeUp] : [letGo, takeUp];
}
