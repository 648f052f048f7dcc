// Makes calls to one agent, each on a line of its own, which is kept for the next.
import type { Socket } from 'node:net';
import { formatAddress } from '../address.ts';
import type { ReadOptions } from '../../../tailing/files/transport.ts';
import { Watchdog } from '../watchdog.ts';
import type { Peer, Proxies } from './dial.ts';
import { PacketReader } from './packet-reader.ts';
import { type Call, type CallName, type Packet, VERSION_PATH } from './protocol.ts';

/** An agent keeps an idle line for longer than this, and so do firewalls. */
const IDLE_MS = 60_000;

/** Signs of life prove no progress, so an answer may keep us waiting for only this many timeouts at a stretch. */
const PATIENCE = 30;

export interface CallOptions extends ReadOptions {
  /** How much longer than usual each item of the answer may take. */
  readonly graceMs?: number;
}

interface Line {
  readonly socket: Socket;
  reader?: PacketReader;
}

export class Connection {
  /** Received so far. */
  wireBytes = 0;
  readonly #peer: Peer;
  readonly #proxies: Proxies | undefined;
  readonly #idle = new Set<Line>();
  readonly #calls = new Set<AbortController>();

  constructor(peer: Peer, proxies?: Proxies) {
    this.#peer = peer;
    this.#proxies = proxies;
  }

  /** `decode` turns the packets into the answer. Whatever fails, the error names the agent. */
  async *call<T>(
    name: CallName,
    call: Call,
    { signal, reusesBytes = false, graceMs = 0 }: CallOptions,
    decode: (packets: AsyncIterable<Packet>) => AsyncIterator<T, void>,
  ): AsyncGenerator<T> {
    signal?.throwIfAborted();
    const stopper = new AbortController();
    const stop = (): void => stopper.abort();
    const giveUp = (error: Error): void => stopper.abort(error);
    const watchdog = new Watchdog(this.#peer.timeoutMs, giveUp);
    const progress = new Watchdog(PATIENCE * this.#peer.timeoutMs + graceMs, giveUp, 'it made no progress');
    let line: Line | undefined;
    stopper.signal.addEventListener('abort', () => line?.reader?.fail(stopper.signal.reason));
    signal?.addEventListener('abort', stop);
    this.#calls.add(stopper);
    try {
      let reader: PacketReader;
      let wasKept: boolean;
      // A line that was kept may have died since, and every call only reads.
      do {
        [line] = this.#idle;
        wasKept = line !== undefined && this.#idle.delete(line);
        line ??= await this.#dial(stopper.signal);
        line.reader = reader = new PacketReader(line.socket, watchdog, reusesBytes);
        stopper.signal.throwIfAborted();
        line.socket.ref().setTimeout(0).write(this.#request(name, call));
        await progress.during(reader.wait());
        stopper.signal.throwIfAborted();
      } while (wasKept && !reader.hasBegun);
      for (const items = decode(reader.packets()); ;) {
        const { done, value } = await progress.during(items.next());
        if (done) return;
        stopper.signal.throwIfAborted();
        yield value;
      }
    } catch (error) {
      signal?.throwIfAborted();
      throw this.#failure(stopper.signal.reason ?? error);
    } finally {
      signal?.removeEventListener('abort', stop);
      this.#calls.delete(stopper);
      watchdog.stop();
      progress.stop();
      if (line) this.#release(line);
    }
  }

  close(): void {
    for (const call of this.#calls) call.abort(new Error('the connection was closed'));
    for (const { socket } of this.#idle) socket.destroy();
    this.#idle.clear();
  }

  #failure(cause: unknown): Error {
    return new Error(`Agent ${this.#peer.url}`, { cause });
  }

  #request(name: CallName, call: Call): string {
    const body = JSON.stringify(call);
    return [
      `POST ${VERSION_PATH}${name} HTTP/1.1`,
      `host: ${formatAddress(this.#peer.address)}`,
      `authorization: ${this.#peer.authorization}`,
      'content-type: application/json',
      `content-length: ${Buffer.byteLength(body)}`,
      '',
      body,
    ].join('\r\n');
  }

  /** It has time limits of its own, one for each proxy that is tried. */
  async #dial(signal: AbortSignal): Promise<Line> {
    let line: Line | undefined = undefined;
    const tunnel = await this.#proxies?.tunnelTo(this.#peer.address, signal);
    const socket = await this.#peer.connect(signal, tunnel, (bytes) => {
      this.wireBytes += bytes.length;
      line?.reader?.take(bytes);
    });
    const lose = (error: Error): void => {
      this.#idle.delete(line!);
      line!.reader?.fail(error);
      socket.destroy();
    };
    const cut = (): void => lose(new Error('the connection was cut'));
    socket.on('error', lose).on('end', cut).on('close', cut).on('timeout', cut);
    line = { socket };
    return line;
  }

  #release(line: Line): void {
    const isFit = line.reader?.isOver;
    line.reader = undefined;
    if (!isFit) return void line.socket.destroy();
    line.socket.unref().setTimeout(IDLE_MS).resume();
    this.#idle.add(line);
  }
}
