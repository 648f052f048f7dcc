import { createReadStream, existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { ComponentContext } from '../../pipeline/component.ts';
import type { Failure, LegacyConverter } from '../../pipeline/failures.ts';
import { parseJson } from '../../platform/json-value.ts';
import { digestOf, encodeFailure, type FailureFile, nameOf, readLines } from './files.ts';
import { FailureFolder } from './folder.ts';

const MAX_REASON_LENGTH = 4000;
const MAX_RECORDS_PER_FILE = 5000;
const MAX_FILE_LENGTH = 4 * 1024 * 1024;

/** Whether a file that has so many lines, of this length in all, is large enough. A file is always read whole. */
export function isFileFull(count: number, length: number): boolean {
  return count >= MAX_RECORDS_PER_FILE || length >= MAX_FILE_LENGTH;
}

/** A record's id begins with the key of its file. */
export const keyOfId = (id: string): string => id.slice(0, 24);

/**
 * Failed records of one kind, many to a file. They are staged before the position moves past them, and confirmed once
 * it has. If it never does, they are discarded and read again, so each is kept once.
 */
export class FailureCollection {
  readonly confirmed: FailureFolder;
  readonly staged: FailureFolder;
  readonly #context: ComponentContext;
  #stampMs = 0;

  constructor(path: string, context: ComponentContext) {
    this.confirmed = new FailureFolder(path, context.disk);
    this.staged = new FailureFolder(join(path, '.staged'), context.disk);
    this.#context = context;
  }

  scan(): void {
    this.confirmed.scan();
    this.staged.scan();
  }

  /** Any other members of a failure are saved with it. */
  async stage(key: string, failures: readonly Failure[]): Promise<FailureFile[]> {
    const files = await this.#write(this.staged, key, failures);
    await this.staged.sync();
    return files;
  }

  confirm(files: readonly FailureFile[]): void {
    for (const file of files) this.staged.moveTo(this.confirmed, file);
  }

  /** Takes records out. Lines that are not failures stay where they are. */
  async remove(ids: readonly string[]): Promise<void> {
    for (const [key, ofFile] of Map.groupBy(ids, keyOfId)) {
      const file = this.confirmed.get(key);
      if (!file) continue;
      const removed = new Set(ofFile);
      const kept = readLines(this.confirmed.pathOf(file)).filter(
        ({ failure }) => !removed.has(failure?.id ?? ''),
      );
      const name = file.name.replace(/\d+(?=\.jsonl$)/, String(kept.filter(({ failure }) => failure).length));
      if (kept.length === 0) this.confirmed.remove(file);
      else
        await this.confirmed.save(
          name,
          kept.map(({ text }) => text),
        );
    }
    await this.confirmed.sync();
  }

  /** The keys depend only on the old file, so a migration that is interrupted can begin again. */
  async migrate(path: string, convert: LegacyConverter, length = Infinity): Promise<void> {
    if (!existsSync(path)) return;
    const failures: Failure[] = [];
    let [groups, textLength, hasOtherLines] = [0, 0, false];
    const save = (): Promise<unknown> =>
      this.#write(this.confirmed, `${basename(path)} ${groups++}`, failures.splice(0));
    const lines = length === 0 ? [] : createInterface(createReadStream(path, { end: length - 1 }));
    for await (const text of lines) {
      const line = parseJson(text.trim(), Infinity) as Record<string, unknown> | null | undefined;
      if (typeof line?.['reason'] !== 'string' || !line['origin']) {
        hasOtherLines ||= text.trim() !== '';
        continue;
      }
      const record = convert(line);
      const failure = { time: line['time'], reason: line['reason'] };
      if (record) failures.push({ ...failure, record });
      if (!isFileFull(failures.length, (textLength += text.length))) continue;
      await save();
      textLength = 0;
    }
    await save();
    await this.confirmed.sync();
    if (hasOtherLines) this.#context.disk.rename(path, `${path}.old`);
    else this.#context.disk.unlink(path);
  }

  async #write(folder: FailureFolder, key: string, failures: readonly Failure[]): Promise<FailureFile[]> {
    const nowMs = Math.floor(this.#context.clock.now());
    const time = new Date(nowMs).toISOString();
    const files: FailureFile[] = [];
    for (let next = 0; next < failures.length;) {
      const [fileKey, label] = [digestOf(`${key} ${next}`), failures[next]!.record.origin.file];
      const lines: string[] = [];
      for (
        let length = 0;
        next < failures.length && !isFileFull(lines.length, length);
        length += lines.at(-1)!.length
      ) {
        const failure = failures[next++]!;
        const reason = failure.reason.slice(0, MAX_REASON_LENGTH);
        lines.push(encodeFailure({ time, ...failure, reason, id: `${fileKey}-${lines.length}` }));
      }
      this.#stampMs = Math.max(this.#stampMs + 1, nowMs);
      files.push(await folder.save(nameOf(this.#stampMs, label, fileKey, `${lines.length}.jsonl`), lines));
    }
    return files;
  }
}
