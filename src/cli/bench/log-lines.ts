// An imaginary shop's log, the same for the same seed. A line averages 130 bytes and gzips about 8:1;
// 5% are ERROR, 20% DEBUG, and 3% hold text that is not ASCII.
import { closeSync, openSync, writeFileSync } from 'node:fs';

export type LineFormat = 'text' | 'json';

/** A whole number from 0 up to, but not including, `limit`. */
type Draw = (limit: number) => number;

type Level = 'DEBUG' | 'INFO' | 'WARN' | 'ERROR';

type Statement = readonly [logger: string, pool: string, message: (draw: Draw) => string];

function seededDraw(seed: number): Draw {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  return (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % limit;
  };
}

const pick = <T>(draw: Draw, items: readonly T[]): T => items[draw(items.length)]!;

const PATHS = ['/api/v2/orders', '/api/v2/cart/items', '/api/v2/products/search', '/healthz', '/account'];
const USERS = ['alice', 'bob', 'carol', 'dmitri', 'erin', 'farid', 'grace', 'hiro'];
const TABLES = ['orders', 'order_lines', 'customers', 'stock_levels'];
// The last byte of "à" is a space in Latin-1, which catches code that reads UTF-8 as Latin-1.
const SEARCHES = ['voilà crème brûlée', 'Größe überprüfen', 'зимняя куртка', '東京の天気', 'gift 🎁 wrap'];

const request = (draw: Draw, status: number): string =>
  `GET ${pick(draw, PATHS)} completed with status=${status} in ${draw(40)} ms`;

const STATEMENTS: Record<Level, readonly Statement[]> = {
  DEBUG: [
    ['shop.db.Pool', 'db', (draw) => `Connection returned to the pool, active=${draw(10)} waiting=0`],
    ['shop.db.Query', 'db', (draw) => `SELECT id, state FROM ${pick(draw, TABLES)} WHERE id = ? LIMIT 100`],
    ['shop.cache.Store', 'http', (draw) => `Cache hit for product:${draw(900)}`],
  ],
  INFO: [
    ['shop.http.AccessLog', 'http', (draw) => request(draw, 200)],
    ['shop.http.AccessLog', 'http', (draw) => request(draw, pick(draw, [200, 201, 302, 304]))],
    [
      'shop.orders.OrderService',
      'worker',
      (draw) => `Order ${48_000 + draw(2000)} is paid and ready to pack`,
    ],
    [
      'shop.auth.Sessions',
      'http',
      (draw) =>
        `User ${pick(draw, USERS)} signed in from 10.0.4.${draw(30)} with a password and a second factor`,
    ],
    [
      'shop.stock.Replenisher',
      'scheduler',
      (draw) =>
        `Compared ${pick(draw, TABLES)} with the warehouse's own count and found no differences, so nothing was ordered`,
    ],
  ],
  WARN: [
    ['shop.http.AccessLog', 'http', (draw) => request(draw, pick(draw, [401, 404, 429]))],
    ['shop.mail.Outbox', 'worker', (draw) => `Delivery timed out after ${1 + draw(9)}000 ms, will try again`],
  ],
  ERROR: [
    ['shop.http.AccessLog', 'http', (draw) => request(draw, pick(draw, [500, 502, 503]))],
    [
      'shop.pay.Gateway',
      'worker',
      (draw) => `Cannot charge order ${48_000 + draw(2000)}: the gateway answered "card declined"`,
    ],
  ],
};

const SEARCH: Statement = [
  'shop.search.Index',
  'http',
  (draw) => `Search for "${pick(draw, SEARCHES)}" found ${draw(50)} products`,
];

function levelAt(percentile: number): Level {
  if (percentile < 5) return 'ERROR';
  if (percentile < 12) return 'WARN';
  return percentile < 32 ? 'DEBUG' : 'INFO';
}

/** Returns a function that gives the next line, with its LF. Lines are dated by `clock`, or by an imaginary one. */
export function logLines(format: LineFormat, seed: number, clock?: () => number): () => string {
  const draw = seededDraw(seed);
  let timeMs = Date.UTC(2025, 0, 6);
  let time = new Date(timeMs).toISOString();
  return () => {
    const nowMs = clock?.() ?? timeMs + (draw(4) === 0 ? 1 : 0);
    if (nowMs !== timeMs) time = new Date((timeMs = nowMs)).toISOString();
    const percentile = draw(100);
    const level = levelAt(percentile);
    const [logger, pool, describe] = percentile >= 97 ? SEARCH : pick(draw, STATEMENTS[level]);
    const thread = `${pool}-${1 + draw(8)}`;
    const trace = draw(5) < 3 ? ` id=${draw(2 ** 24).toString(16)}${draw(2 ** 28).toString(16)}` : '';
    const message = describe(draw) + trace;
    if (format === 'text') return `${time} ${level} [${thread}] ${logger} - ${message}\n`;
    const context = { host: `web-${1 + draw(3)}`, pid: 4100 + draw(4), sampled: draw(10) === 0 };
    const line = JSON.stringify({ ts: time, level, thread, logger, message, ...context });
    // Some libraries escape what is not ASCII, so both spellings occur.
    return `${line.replace('é', String.raw`\u00e9`)}\n`;
  };
}

/** Writes whole lines until the file holds about `bytes`, and returns its size. */
export function writeLog(path: string, bytes: number, nextLine: () => string): number {
  const file = openSync(path, 'w');
  try {
    let written = 0;
    while (written < bytes) {
      let text = '';
      while (text.length < Math.min(64 * 1024, bytes - written)) text += nextLine();
      const block = Buffer.from(text);
      writeFileSync(file, block);
      written += block.length;
    }
    return written;
  } finally {
    closeSync(file);
  }
}
