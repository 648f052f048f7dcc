import { expect } from 'vitest';
import { Workspace } from '../support/workspace.ts';
import { ContentStore, CREDENTIALS } from './content-store.js';

export const numbers = (from, to) => Array.from({ length: to - from + 1 }, (_, at) => `${from + at}`);

const QUICKLY = { bootstrapDelay: '1ms', pollInterval: '50ms' };

/** A stand-in with one log, `news`, and a configuration that writes each entry's title to a file. */
export async function setUp() {
  const space = new Workspace();
  const store = await ContentStore.start();
  const news = store.add('publication/news');
  space.cleanUps.push(() => {
    store.close();
    expect(store.violations).toEqual([]);
  });
  const config = (source = {}, appender = {}, more = {}) => ({
    sources: { cms: { type: 'changelog', urls: [news.url], ...CREDENTIALS, ...QUICKLY, ...source } },
    forwarders: {
      archive: {
        sources: ['cms'],
        appenders: {
          main: { type: 'file', fileName: 'out/app.log', layout: '%X{title}%n', ...appender },
          ...more,
        },
      },
    },
  });
  const written = (name = 'out/app.log') => space.read(name).split('\n').slice(0, -1);
  return { space, store, news, config, written };
}

/** Time that moves only when a test says so. */
export function manualClock() {
  const timers = new Set();
  let elapsed = 0;
  return {
    now: () => Date.now(),
    elapsed: () => elapsed,
    after(delayMs, callback) {
      const timer = { at: elapsed + delayMs, callback };
      if (delayMs === 0) setImmediate(() => timers.delete(timer) && callback());
      timers.add(timer);
      return () => timers.delete(timer);
    },
    advance(ms) {
      elapsed += ms;
      for (const timer of Array.from(timers))
        if (timer.at <= elapsed && timers.delete(timer)) timer.callback();
    },
  };
}
