// Reads logrotate's syntax into stanzas, each with the global directives that came before it.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { split } from 'shlex';
import { describeError } from '../../../platform/errors.ts';
import { readText, requireDecoded } from '../../../platform/read-text.ts';
import type { Note } from '../imported.ts';

const SCRIPTS = new Set(['prerotate', 'postrotate', 'firstaction', 'lastaction', 'preremove']);
/** The names that logrotate passes over in an included folder, such as packages' and editors' backups. */
const TABOO =
  /^\.|(?:,v|~|\.(?:bak|cfsaved|disabled|dpkg-\w+|new|old|orig|rhn-cfg-tmp-.*|rpm\w+|swp|ucf-\w+))$/;
const MOST_FILES = 1000;

export interface Directive {
  readonly name: string;
  readonly values: readonly string[];
}

export interface Stanza {
  readonly paths: readonly string[];
  /** In order, the global ones first. Where two disagree, the later one counts. */
  readonly directives: readonly Directive[];
  readonly file: string;
  readonly line: number;
}

class StanzaReader {
  readonly stanzas: Stanza[] = [];
  readonly #globals: Directive[] = [];
  readonly #note: Note;
  #files = 0;

  constructor(note: Note) {
    this.#note = note;
  }

  /** With `onlyGlobals`, it stops at the first include and keeps no stanza. */
  read(text: string, file: string, onlyGlobals = false): void {
    let paths: string[] = [];
    let open: (Stanza & { directives: Directive[] }) | undefined;
    let isInScript = false;
    const readLine = (content: string, line: number): void => {
      const [, word = '', rest = ''] = /^([a-z]+)(?:\s*=\s*|\s+|$|(?=\}))(.*)$/i.exec(content) ?? [];
      const name = word.toLowerCase();
      if (isInScript) isInScript = name !== 'endscript';
      else if (content === '' || content.startsWith('#')) return;
      else if (content.startsWith('}')) {
        if (!open) throw new Error('this } closes no stanza');
        if (!onlyGlobals) this.stanzas.push(open);
        open = undefined;
        readLine(content.slice(1).trim(), line);
      } else if (word === '' || (!open && rest.includes('{'))) {
        if (open) throw new Error(`"${content}" is not a directive. Is a } missing above it?`);
        // A brace is part of a path only in a `${...}` or `{{...}}` that some installer fills in.
        const brace = content.search(/(?<![${])\{(?=\s|$|#)/);
        paths.push(...split(requireDecoded(brace < 0 ? content : content.slice(0, brace))));
        if (brace < 0) return;
        if (paths.length === 0) throw new Error('this { has no log file before it');
        open = { paths, directives: [...this.#globals], file, line };
        paths = [];
        readLine(content.slice(brace + 1).trim(), line);
      } else {
        const [, written = '', closing] = /^(.*?)(?:\s*(\})|(?:^|\s)#.*)?$/.exec(rest)!;
        const values = split(requireDecoded(written));
        if (name === 'include') this.#include(resolve(dirname(file), values[0] ?? ''));
        else (open?.directives ?? this.#globals).push({ name, values });
        isInScript = SCRIPTS.has(name);
        if (closing) readLine(closing, line);
      }
    };
    for (const [at, line] of text.split(/\r\n?|\n/).entries()) {
      if (onlyGlobals && /^\s*include\s/.test(line)) return;
      try {
        readLine(line.trim(), at + 1);
      } catch (cause) {
        throw this.#files > MOST_FILES
          ? cause
          : new Error(`${basename(file)}, line ${at + 1}: ${describeError(cause)}`);
      }
    }
    if (isInScript) throw new Error(`a script in ${basename(file)} has no endscript`);
    if (open) throw new Error(`the stanza on line ${open.line} of ${basename(file)} has no closing }`);
    if (paths.length > 0) throw new Error(`${paths.at(-1)} in ${basename(file)} has no { after it`);
  }

  #include(path: string): void {
    if (!existsSync(path)) return this.#note(`${path} was not found, so what it defines is not imported.`);
    const names = statSync(path).isDirectory() ? readdirSync(path).filter((name) => !TABOO.test(name)) : [''];
    for (const file of names.sort().map((name) => join(path, name))) {
      if (++this.#files > MOST_FILES) throw new Error(`it includes more than ${MOST_FILES} files`);
      if (statSync(file).isFile()) this.read(readText(file), file);
    }
  }
}

/** A file in `logrotate.d` gets its defaults from the `logrotate.conf` beside that folder. */
export function readStanzas(text: string, file: string, note: Note): Stanza[] {
  const reader = new StanzaReader(note);
  const main = join(dirname(file), '../logrotate.conf');
  if (basename(dirname(file)) === 'logrotate.d' && existsSync(main)) {
    reader.read(readText(main), main, true);
    note(`The defaults are those of ${main}.`);
  }
  reader.read(text, file);
  return reader.stanzas;
}
