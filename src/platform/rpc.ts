// Calls from one thread to another. Arguments and results are plain data; shared buffers stay shared.
import type { MessagePort, Worker } from 'node:worker_threads';
import { describeError, Refusal, UsageError } from './errors.ts';

type Api<T> = { [Name in keyof T]: (...args: never[]) => unknown };

interface Request {
  readonly id: number;
  readonly method: string;
  readonly args: unknown[];
}

type Reply = { id: number; result: unknown } | { id: number; error: { name: string; message: string } };

export function serve<T extends Api<T>>(port: MessagePort, api: T): void {
  const answer = async ({ id, method, args }: Request): Promise<void> => {
    try {
      port.postMessage({ id, result: await api[method as keyof T](...(args as never[])) });
    } catch (error) {
      port.postMessage({
        id,
        error: { name: error instanceof Error ? error.name : '', message: describeError(error) },
      });
    }
  };
  port.on('message', (request: Request) => void answer(request));
}

export class Remote<T extends Api<T>> {
  readonly worker: Worker;
  readonly #calls = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  #nextId = 0;
  #death: Error | undefined;

  constructor(worker: Worker) {
    this.worker = worker;
    worker.on(
      'message',
      (reply: Reply | { id?: undefined }) => reply.id !== undefined && this.#settle(reply),
    );
    worker.on('error', (cause) => this.#die(new Error('A thread failed', { cause })));
    worker.on('exit', () => this.#die(new Error('A thread ended unexpectedly')));
  }

  get pendingCalls(): number {
    return this.#calls.size;
  }

  call<Name extends keyof T & string>(
    method: Name,
    ...args: Parameters<T[Name]>
  ): Promise<Awaited<ReturnType<T[Name]>>> {
    return new Promise((resolve, reject) => {
      if (this.#death) throw this.#death;
      const id = this.#nextId++;
      this.worker.postMessage({ id, method, args } satisfies Request);
      this.#calls.set(id, { resolve, reject });
    });
  }

  #settle(reply: Reply): void {
    const call = this.#calls.get(reply.id);
    this.#calls.delete(reply.id);
    if ('result' in reply) return call?.resolve(reply.result);
    const kind = [Refusal, UsageError].find(({ name }) => name === reply.error.name) ?? Error;
    call?.reject(new kind(reply.error.message));
  }

  #die(error: Error): void {
    this.#death ??= error;
    for (const call of this.#calls.values()) call.reject(this.#death);
    this.#calls.clear();
  }
}

/** A `Buffer` reaches another thread as a plain `Uint8Array`. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
