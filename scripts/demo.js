// `npm start`: the service on config/demo.yaml, and an imaginary shop whose log it follows.
import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { setUp } from './set-up.js';

const LOG = 'demo-data/logs/shop.log';
const MAX_LOG_BYTES = 1024 ** 2;
const LINES_PER_SECOND = 30;

setUp();
const { logLines } = await import('#built/bench-kit.js');
const nextLine = logLines('text', Date.now(), Date.now);

/** The shop rotates its log as logrotate would, and keeps one old generation. */
function writeLines(count) {
  appendFileSync(LOG, Array.from({ length: count }, nextLine).join(''));
  if (statSync(LOG).size > MAX_LOG_BYTES) renameSync(LOG, `${LOG}.1`);
}

mkdirSync('demo-data/logs', { recursive: true });
writeLines(100);
setInterval(writeLines, 1000 / LINES_PER_SECOND, 1).unref();

console.error(`
An imaginary shop is writing ${LOG}. Skidway forwards it as config/demo.yaml says:

  demo-data/archive/   every line, rolled and compressed every few seconds
  demo-data/errors/    only the errors, as JSON Lines

To watch, run one of these in another terminal. Ctrl-C here stops everything.

  node dist/skidway.cjs tail archive -f -c config/demo.yaml
  tail -F demo-data/archive/shop.log
`);

// The service runs in this process, so that signals reach it directly and the shop stops with it.
process.argv.splice(1, Infinity, 'dist/skidway.cjs', 'run', '-c', 'config/demo.yaml');
await import('#built/skidway.cjs');
