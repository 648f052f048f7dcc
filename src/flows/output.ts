import { ByteSink } from '../framing/kernel/byte-sink.ts';
import type { Rendered } from '../pipeline/rendering.ts';
import type { Oddity } from '../framing/messages.ts';
import { writeKeepingBytes } from '../framing/raw-bytes.ts';

/** Large enough to spread the cost of a write, and small enough to be gone before the next garbage collection. */
const PIECE_LENGTH = 16 * 1024;

/** Encodes printed records. Those from ASCII messages are joined and encoded a piece at a time. */
export class Section {
  readonly sink: ByteSink;
  /** For the records in the piece, these assume that it is ASCII. */
  readonly ends: number[] = [];
  readonly timestamps: number[] = [];
  #piece = '';
  #encoded = 0;

  constructor(buffer: Buffer) {
    this.sink = new ByteSink(buffer);
  }

  add(text: string, oddity: Oddity | undefined): void {
    if (oddity === undefined) {
      this.#piece += text;
      this.ends.push(this.sink.length + this.#piece.length);
      if (this.#piece.length >= PIECE_LENGTH) this.flush();
      return;
    }
    this.flush();
    if (oddity === 'raw') writeKeepingBytes(text, this.sink);
    else this.sink.write(text);
    this.#encoded = this.ends.push(this.sink.length);
  }

  flush(): void {
    const { sink, ends } = this;
    const start = sink.length;
    if (this.#piece !== '' && sink.write(this.#piece) !== this.#piece.length) {
      // A step or the layout added text that is not ASCII, so each record must be measured.
      sink.length = start;
      for (let index = this.#encoded, from = 0; index < ends.length; index++) {
        const to = ends[index]! - start;
        sink.write(this.#piece.slice(from, to));
        ends[index] = sink.length;
        from = to;
      }
    }
    this.#piece = '';
    this.#encoded = ends.length;
  }
}

/** A record after its flow and layout. */
export interface Printed {
  readonly text: string;
  readonly timestamp: number;
  readonly route: readonly string[] | undefined;
}

/** Gathers the printed records of one batch, route by route. */
export class Output {
  readonly #main: Section;
  readonly #routes: Map<string, { route: readonly string[]; section: Section }> | undefined;
  readonly #timed: boolean;

  constructor(scratch: Buffer, routed: boolean, timed: boolean) {
    this.#main = new Section(scratch);
    this.#routes = routed ? new Map() : undefined;
    this.#timed = timed;
  }

  add({ text, timestamp, route }: Printed, oddity: Oddity | undefined): void {
    const section = route === undefined ? this.#main : this.#sectionFor(route);
    section.add(text, oddity);
    if (this.#timed) section.timestamps.push(timestamp);
  }

  finish(): Rendered {
    const main = this.#main;
    main.flush();
    const runs = Array.from(this.#routes?.values() ?? [], ({ route, section }) => {
      if (section !== main) {
        section.flush();
        for (const end of section.ends) main.ends.push(main.sink.length + end);
        for (const timestamp of section.timestamps) main.timestamps.push(timestamp);
        main.sink.append(section.sink.bytes());
      }
      return { route, count: section.ends.length };
    });
    return {
      bytes: main.sink.bytes(),
      ends: new Uint32Array(main.ends),
      ...(this.#routes && { runs }),
      ...(this.#timed && { timestamps: new Float64Array(main.timestamps) }),
    };
  }

  /** The first route is written in place, and the others are appended to it at the end. */
  #sectionFor(route: readonly string[]): Section {
    const key = route.length === 1 ? route[0]! : JSON.stringify(route);
    let found = this.#routes?.get(key);
    if (found === undefined) {
      found = { route, section: this.#routes?.size === 0 ? this.#main : new Section(NO_ROOM) };
      this.#routes?.set(key, found);
    }
    return found.section;
  }
}

const NO_ROOM = Buffer.alloc(0);
