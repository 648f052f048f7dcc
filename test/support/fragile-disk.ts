// A disk that works on real files, can fail at any call, and remembers what a power failure could take away.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { systemDisk } from '../../src/storage/disk.ts';
import { isInOutputFolder } from '../../src/storage/output-folder.ts';

const failure = (code) => Object.assign(new Error(`${code}: injected`), { code });

function changed(content, change) {
  const length = change.bytes ? Math.max(content.length, change.at + change.bytes.length) : change.at;
  const result = Buffer.alloc(length);
  content.copy(result);
  change.bytes?.copy(result, change.at);
  return result;
}

/**
 * Unsynced writes survive a power failure in any combination, whole, in part or as zeros. So do unsynced changes to
 * folders, except that a change to a name needs the earlier changes to that name, and its folder.
 */
export class Device {
  boots = 0;
  /** Whether a byte of output was ever taken back or written twice. */
  rewroteOutput = false;
  #space;
  #files = new Map();
  #names = [];

  constructor(space) {
    this.#space = space;
    fs.mkdirSync(space.path('inodes'));
  }

  /** `faultAt(count, call)` returns `crash`, `short`, an error code, or nothing. After a crash every call fails. */
  mount(faultAt: (count, call) => string | undefined = () => undefined) {
    const disk = {
      bootId: `boot ${this.boots}`,
      calls: 0,
      isDead: false,
      close: systemDisk.close,
      readInBackground: systemDisk.readInBackground,
    };
    const paths = new Map();
    const calls = this.#calls(paths);
    for (const [call, work] of Object.entries(calls)) {
      disk[call] = (...args) => {
        if (disk.isDead) throw failure('EIO');
        const fault = faultAt(++disk.calls, call);
        if (fault === undefined) return work(...args);
        disk.isDead = fault === 'crash';
        const half =
          call === 'write' ? work(args[0], args[1].subarray(0, Math.ceil(args[1].length / 2)), args[2]) : 0;
        if (fault === 'short') return call === 'write' ? half : work(...args);
        // The kernel forgets that the pages of a failed sync are dirty.
        if (call.startsWith('sync') && !disk.isDead)
          for (const change of this.#fileOf(args[0])?.unsynced ?? []) change.isLost = true;
        throw failure(disk.isDead ? 'EIO' : fault);
      };
    }
    disk.writeInBackground = async (fd, parts, at) => disk.write(fd, Buffer.concat(parts), at);
    const syncNow = disk.sync;
    disk.sync = async (fd) => {
      syncNow(fd);
      await new Promise(setImmediate);
    };
    return disk;
  }

  #fileOf(fd) {
    return this.#files.get(fs.fstatSync(fd).ino);
  }

  #calls(paths) {
    const named = (change, ...names) => this.#names.push({ ...change, names, isDurable: false });
    const alter = (fd, change) => {
      if (
        paths.get(fd).includes('/out/') &&
        !paths.get(fd).endsWith('-tmp') &&
        !isInOutputFolder(paths.get(fd)) &&
        change.at < fs.fstatSync(fd).size
      )
        this.rewroteOutput = true;
      this.#fileOf(fd).unsynced.push(change);
    };
    const sync = (fd) => {
      const file = this.#fileOf(fd);
      if (!file) return this.#syncFolder(paths.get(fd));
      for (const change of file.unsynced.splice(0)) {
        file.durable = changed(
          file.durable,
          change.isLost && change.bytes ? { ...change, bytes: Buffer.alloc(change.bytes.length) } : change,
        );
      }
    };
    return {
      sync,
      syncNow: sync,
      read: systemDisk.read,
      open: (path, flags, mode) => {
        const isNew = !fs.existsSync(path);
        const fd = systemDisk.open(path, flags, mode);
        paths.set(fd, path);
        if (isNew) {
          // A second link keeps the inode, so that a power failure can bring a name back.
          const file = {
            keep: this.#space.path(`inodes/${this.#files.size}`),
            durable: Buffer.alloc(0),
            unsynced: [],
          };
          fs.linkSync(path, file.keep);
          this.#files.set(fs.fstatSync(fd).ino, file);
          named({ redo: () => fs.linkSync(file.keep, path) }, path);
        } else if (flags & fs.constants.O_TRUNC) {
          alter(fd, { at: 0 });
        }
        return fd;
      },
      write: (fd, bytes, at) => (
        alter(fd, { at, bytes: Buffer.from(bytes) }),
        systemDisk.write(fd, bytes, at)
      ),
      truncate: (fd, at) => (alter(fd, { at }), systemDisk.truncate(fd, at)),
      ...Object.fromEntries(
        ['rename', 'unlink', 'mkdir', 'rmdir'].map((call) => [
          call,
          (...args) => {
            systemDisk[call](...args);
            named(
              { redo: () => systemDisk[call](...args), call },
              ...args.filter((arg) => typeof arg === 'string'),
            );
          },
        ]),
      ),
    };
  }

  #syncFolder(folder) {
    const needed = new Set();
    for (const change of this.#names.toReversed()) {
      if (!change.names.some((name) => dirname(name) === folder || needed.has(name))) continue;
      change.isDurable = true;
      for (const name of change.names) needed.add(name);
    }
  }

  /** Rebuilds `out`, the upload folder `far` and the state folder from what survives. `odds` is the chance that an unsynced change does. */
  losePower(random, odds) {
    this.boots += 1;
    for (const file of this.#files.values()) this.#settle(file, random, odds);
    for (const folder of ['out', 'far', '.skidway']) this.#space.remove(folder);
    const lost = new Set();
    this.#names = this.#names.filter((change) => {
      const isPossible = change.names.every((name) => !lost.has(name) && fs.existsSync(dirname(name)));
      const isBlocked = change.call === 'rmdir' && isPossible && fs.readdirSync(change.names[0]).length > 0;
      change.isDurable = isPossible && !isBlocked && (change.isDurable || random.chance(odds));
      if (change.isDurable) change.redo();
      else for (const name of change.names) lost.add(name);
      return change.isDurable;
    });
  }

  #settle(file, random, odds) {
    for (const change of file.unsynced.splice(0)) {
      if (!random.chance(odds) || change.isLost) continue;
      const bytes = change.bytes && Buffer.from(change.bytes);
      if (bytes && random.chance(0.3)) bytes.fill(0, random.below(bytes.length));
      file.durable = changed(file.durable, {
        ...change,
        bytes: random.chance(0.2) ? bytes?.subarray(0, random.below(bytes.length)) : bytes,
      });
    }
    if (!fs.readFileSync(file.keep).equals(file.durable)) fs.writeFileSync(file.keep, file.durable);
  }
}

export const cutTails = (space) =>
  space.names(join('.skidway', 'appenders')).filter((name) => name.includes('/cut/'));
