import { fstatSync, lstatSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { basename } from 'node:path';

const OWNER_WRITE = 0o200;
const FRESH_MS = 1000;

/** Processes come and go while they are looked at, and most are not ours to see. */
function ifVisible<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** Tells whether any process can be seen holding a file open for writing. Without `/proc`, none can. */
export class Writers {
  /** Every visible descriptor, by the name of its file. Names only narrow the search: containers see other paths. */
  #descriptors = new Map<string, string[]>();
  #listedAt = -Infinity;

  /** `changedAt` is when the file was last seen to change. A list from before then may lack its writer. */
  hasWriter(fd: number, elapsedMs: number, changedAt: number): boolean {
    const name = ifVisible(() => basename(readlinkSync(`/proc/self/fd/${fd}`)));
    if (name === undefined) return false;
    const { dev, ino } = fstatSync(fd, { bigint: true });
    const writes = (link: string): boolean | undefined =>
      ifVisible(() => {
        const target = statSync(link, { bigint: true });
        return target.ino === ino && target.dev === dev && (lstatSync(link).mode & OWNER_WRITE) !== 0;
      });
    // A writer found before is usually still there, which saves listing every process again.
    if (this.#descriptors.get(name)?.some(writes)) return true;
    if (elapsedMs - this.#listedAt < FRESH_MS && this.#listedAt >= changedAt) return false;
    this.#list();
    this.#listedAt = elapsedMs;
    return this.#descriptors.get(name)?.some(writes) ?? false;
  }

  #list(): void {
    this.#descriptors = new Map();
    for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
      for (const fd of ifVisible(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
        const link = `/proc/${pid}/fd/${fd}`;
        const target = ifVisible(() => readlinkSync(link));
        if (!target?.startsWith('/')) continue;
        const links = this.#descriptors.get(basename(target));
        if (links) links.push(link);
        else this.#descriptors.set(basename(target), [link]);
      }
    }
  }
}
