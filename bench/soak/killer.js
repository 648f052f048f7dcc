// Writes, rolls and compression are brief, so a kill at a blind moment would seldom meet one. Most are aimed.
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readdirSync, readSync, statSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

const START_MS = 10_000;
/** If what a kill is aimed at does not come in this time, the kill comes anyway. */
const PATIENCE_MS = 400;
const SPIN_MS = 4;
/** Past this many rolled files, the next start may live until they are archived. That bounds the disk. */
const MOST_WAITING = 4;

const sizeOf = (path) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

function endsMidLine(path) {
  const size = sizeOf(path);
  if (!size) return false;
  const [fd, last] = [openSync(path), Buffer.alloc(1)];
  readSync(fd, last, 0, 1, size - 1);
  closeSync(fd);
  return last[0] !== 10;
}

export class Killer {
  /** What the kills left behind. One kill can count under several. */
  landed = { write: 0, roll: 0, compression: 0 };
  #folder;
  #paths;
  #below;
  #watcher;

  constructor(folder, routes, below) {
    this.#folder = folder;
    this.#paths = routes.map((route) => join(folder, `${route}.log`));
    this.#below = below;
    this.#watcher = watch(folder, (_, name) => this.#watcher.emit(name.split('.skidway-')[1] ?? 'output'));
  }

  /** Kills a service that has just been started. */
  async kill({ child, exited }) {
    const aims = [
      () => sleep(this.#below(8)),
      () => sleep(this.#below(200)),
      () => this.#spinUntil((before, size) => size > before),
      () => this.#spinUntil((before, size) => size > before),
      () => this.#spinUntil((before, size) => size < before),
      () => this.#next('tmp').then(() => sleep(this.#below(30))),
    ];
    const chosen = aims[this.#below(aims.length)];
    const aim = this.#working('rolled').length > MOST_WAITING ? () => this.#archived() : chosen;
    const startedAt = Date.now();
    // The appender signs its lock just before it recovers.
    await Promise.race([this.#next('lock', START_MS).then(aim), exited]);
    child.kill('SIGKILL');
    await exited;

    const isFresh = (path) => (statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0) > startedAt;
    this.landed.write += Number(this.#paths.filter(isFresh).some(endsMidLine));
    this.landed.roll += Number(
      this.#working('rolled').some(isFresh) && this.#paths.some((path) => sizeOf(path) === 0),
    );
    this.landed.compression += Number(this.#working('tmp').some(isFresh));
  }

  close() {
    this.#watcher.close();
  }

  /** Waits for a change to a working file of this kind. */
  #next(kind, limitMs = PATIENCE_MS) {
    return once(this.#watcher, kind, { signal: AbortSignal.timeout(limitMs) }).catch(() => {});
  }

  #working(kind) {
    const names = readdirSync(this.#folder).filter((name) => name.endsWith(`.skidway-${kind}`));
    return names.map((name) => join(this.#folder, name));
  }

  async #archived() {
    const waiting = this.#working('rolled');
    const giveUpAt = performance.now() + START_MS;
    while (waiting.some(existsSync) && performance.now() < giveUpAt) await sleep(5);
  }

  /** A notification comes too late, but a file's size grows during a write and drops during a roll. */
  async #spinUntil(isMoment) {
    for (const giveUpAt = performance.now() + PATIENCE_MS; performance.now() < giveUpAt; await nextTurn()) {
      const sizes = this.#paths.map(sizeOf);
      for (const until = performance.now() + SPIN_MS; performance.now() < until;) {
        if (this.#paths.some((path, index) => isMoment(sizes[index], sizeOf(path)))) return;
      }
    }
  }
}
