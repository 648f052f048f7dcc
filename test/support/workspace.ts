import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { gunzipSync, inflateRawSync, zstdDecompressSync } from 'node:zlib';
import { onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { isInOutputFolder } from '../../src/storage/output-folder.ts';

/** Numbered lines of uneven length, so that a line lost or repeated moves every later roll. */
export const lines = (tag, from, to = from) =>
  Array.from(
    { length: to - from + 1 },
    (_, at) => `${tag}-${from + at} ${'é.'.repeat((from + at) % 5)}\n`,
  ).join('');

export const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

const inNumberOrder = new Intl.Collator('en', { numeric: true }).compare;

/** A temporary folder that goes away with the test. Paths are relative to it. */
export class Workspace {
  root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'skidway-')));
  /** Run before the folder is deleted, last first. */
  cleanUps = [];

  constructor() {
    onTestFinished(async () => {
      for (const cleanUp of this.cleanUps.toReversed()) await cleanUp();
      this.remove('.');
    });
    fs.mkdirSync(this.path('logs'));
  }

  path = (name) => join(this.root, name);
  exists = (name) => fs.existsSync(this.path(name));
  remove = (name) => fs.rmSync(this.path(name), { recursive: true, force: true });
  rename = (from, to) => fs.renameSync(this.path(from), this.path(to));
  copy = (from, to) => fs.copyFileSync(this.path(from), this.path(to));
  truncate = (name, length = 0) => fs.truncateSync(this.path(name), length);
  link = (target, name) => fs.symlinkSync(this.path(target), this.path(name));
  age = (name, ms) => this.setTime(name, Date.now() - ms);
  setTime = (name, timeMs) => fs.utimesSync(this.path(name), timeMs / 1000, timeMs / 1000);
  gzip = (name) => execFileSync('gzip', [this.path(name)]);
  configure = (config) => this.write('skidway.yaml', stringify(config));

  write(name, content, flag = 'w') {
    fs.mkdirSync(dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content, { flag });
  }

  append(name, content) {
    this.write(name, content, 'a');
  }

  /** A descriptor, as a program that writes a log would hold. */
  open(name, flags = 'a') {
    const fd = fs.openSync(this.path(name), flags);
    let isOpen = true;
    const close = () => isOpen && ((isOpen = false), fs.closeSync(fd));
    this.cleanUps.push(close);
    return { write: (text, position?) => fs.writeSync(fd, text, position), close };
  }

  /** A file's text, decompressed. Empty if there is no such file. */
  read(name, encoding: BufferEncoding = 'utf8') {
    if (!this.exists(name)) return '';
    const bytes = fs.readFileSync(this.path(name));
    if (name.endsWith('.zip'))
      return inflateRawSync(bytes.subarray(30 + bytes.readUInt16LE(26))).toString(encoding);
    if (name.endsWith('.zst')) return zstdDecompressSync(bytes).toString(encoding);
    return (name.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString(encoding);
  }

  /** The files under a folder, in number order, leaving out the hidden folders of outputs. */
  names(folder = 'out') {
    if (!this.exists(folder)) return [];
    const entries = fs.readdirSync(this.path(folder), { recursive: true, withFileTypes: true });
    const files = entries.filter((entry) => !entry.isDirectory());
    return files
      .map((entry) => relative(this.path(folder), join(entry.parentPath, entry.name)))
      .filter((name) => !isInOutputFolder(`/${name}`))
      .sort(inNumberOrder);
  }

  files(folder = 'out') {
    return Object.fromEntries(this.names(folder).map((name) => [name, this.read(join(folder, name))]));
  }

  /** The archives of `out/app.log` in number order, and then that file. */
  output() {
    const archives = this.names().filter((name) => name.startsWith('app-'));
    return [...archives, 'app.log'].map((name) => this.read(`out/${name}`)).join('');
  }
}

/** One file source, `logs/*.log`, into one file appender, `out/app.log`. */
export function simpleConfig({ source = {}, appender = {}, forwarder = {}, ...root } = {}) {
  return {
    sources: { app: { type: 'file', paths: ['logs/*.log'], ...source } },
    forwarders: {
      archive: {
        sources: ['app'],
        appenders: { main: { type: 'file', fileName: 'out/app.log', ...appender } },
        ...forwarder,
      },
    },
    ...root,
  };
}

export const rolling = (sizeTrigger, suffix = '') => ({
  filePattern: `out/app-%i.log${suffix}`,
  sizeTrigger,
  fileIndex: 'nomax',
});
