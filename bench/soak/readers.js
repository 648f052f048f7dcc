// The two witnesses of one route: `tail -F` on its file, and its archives.
import { spawn } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { Audit } from './lines.js';

/**
 * GNU tail follows a name. It never sees a file that came and went while it was busy, and it drops the rest of a file
 * if it gets to the news of one roll after the next. Neither says anything about the writer of the file, so the soak
 * lets tail catch up between rolls.
 */
export class Follower {
  audit = new Audit();
  #child;
  #bytes = 0;
  #remarks = '';

  constructor(path) {
    // With no file to begin with, tail would poll once a second instead of being notified.
    writeFileSync(path, '');
    this.#child = spawn('tail', ['-F', '-n', '+1', path], { env: { ...process.env, LC_ALL: 'C' } });
    this.#child.stderr.on('data', (text) => (this.#remarks += text));
    this.#child.stdout.setEncoding('utf8').on('data', (text) => {
      this.#bytes += Buffer.byteLength(text);
      this.audit.read(text);
    });
  }

  get truncations() {
    return this.#remarks.split('file truncated').length - 1;
  }

  /** With nothing left to print, a tail that sleeps has dealt with every notification. */
  isIdleAt(bytes) {
    return this.#bytes >= bytes && readFileSync(`/proc/${this.#child.pid}/stat`, 'latin1').includes(') S ');
  }

  stop() {
    this.#child.kill();
  }
}

export class FileReader {
  audit = new Audit();
  archives = 0;
  #stem;

  constructor(stem) {
    this.#stem = stem;
  }

  /** Throws if a final name holds anything but a whole archive. */
  readNewArchives() {
    for (let path; existsSync((path = `${this.#stem}-${this.archives + 1}.log.gz`)); this.archives++) {
      this.audit.read(gunzipSync(readFileSync(path)).toString());
      this.audit.endFile();
    }
  }

  readAll() {
    this.readNewArchives();
    if (existsSync(`${this.#stem}.log`)) this.audit.read(readFileSync(`${this.#stem}.log`, 'utf8'));
  }
}
