// Asking the API from a component.
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ApiError } from './api.ts';

/** While a new answer is awaited, the last one stays, so that nothing flickers. */
export interface Answer<T> {
  readonly value?: T | undefined;
  readonly error?: ApiError | undefined;
  readonly isPending: boolean;
}

interface Timing {
  /** Ask again this long after each answer, while the page is visible. */
  readonly everyMs?: number;
  /** Wait until `key` has been the same for this long. */
  readonly afterMs?: number;
}

export const TYPING = { afterMs: 300 };

/** Asks whenever `key` changes. With no `ask`, it waits. */
export function useAnswer<T>(
  ask: (() => Promise<T>) | undefined,
  key: unknown,
  { everyMs, afterMs = 0 }: Timing = {},
): Answer<T> & { readonly refresh: () => Promise<void> } {
  const [answer, setAnswer] = useState<Answer<T>>({ isPending: ask !== undefined });
  const latest = useRef({ ask, turn: 0 });
  latest.current.ask = ask;

  async function refresh(): Promise<void> {
    const turn = ++latest.current.turn;
    try {
      const value = await latest.current.ask?.();
      if (turn === latest.current.turn) setAnswer({ value, isPending: false });
    } catch (error) {
      if (turn === latest.current.turn)
        setAnswer(({ value }) => ({ value, error: error as ApiError, isPending: false }));
    }
  }

  useEffect(() => {
    if (!ask) return setAnswer((last) => ({ value: last.value, isPending: false }));
    let isOver = false;
    const poll = async (isFirst: boolean): Promise<void> => {
      if (isFirst || !document.hidden) await refresh();
      if (everyMs !== undefined && !isOver) timer = setTimeout(() => void poll(false), everyMs);
    };
    let timer = setTimeout(() => void poll(true), afterMs);
    setAnswer((last) => ({ ...last, isPending: true }));
    return () => {
      isOver = true;
      latest.current.turn += 1;
      clearTimeout(timer);
    };
  }, [JSON.stringify(key), ask === undefined, everyMs]);
  return { ...answer, refresh };
}

/** For what is asked only when a button is pressed. */
export function useAttempt<T>(): Answer<T> & { readonly attempt: (ask: () => Promise<T>) => void } {
  const [answer, setAnswer] = useState<Answer<T>>({ isPending: false });
  const attempt = (ask: () => Promise<T>): void => {
    setAnswer({ isPending: true });
    ask().then(
      (value) => setAnswer({ value, isPending: false }),
      (error: ApiError) => setAnswer({ error, isPending: false }),
    );
  };
  return { ...answer, attempt };
}
