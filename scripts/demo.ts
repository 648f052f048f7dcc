// `npm start`: the service on a copy of config/demo.yaml, and an imaginary shop whose log it follows.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { logLines } from '../src/cli/bench/log-lines.ts';
import { builtFile } from '../src/platform/built.ts';

/** The console edits it. It is as deep as the original, so the same relative paths hold. */
const CONFIG = 'demo-data/skidway.yaml';
const LOG = 'demo-data/logs/shop.log';
const MAX_LOG_BYTES = 1024 ** 2;
const LINES_PER_SECOND = 30;

const nextLine = logLines('text', Date.now(), Date.now);

/** The shop rotates its log as logrotate would, and keeps one old generation. */
function writeLines(count: number): void {
  appendFileSync(LOG, Array.from({ length: count }, nextLine).join(''));
  if (statSync(LOG).size > MAX_LOG_BYTES) renameSync(LOG, `${LOG}.1`);
}

/** The port that is wanted or, if it is taken, any other. */
async function freePort(wanted: number): Promise<number> {
  const server = createServer().listen(wanted, '127.0.0.1');
  try {
    await once(server, 'listening');
    return (server.address() as AddressInfo).port;
  } catch (error) {
    if (wanted === 0) throw error;
    return await freePort(0);
  } finally {
    server.close();
  }
}

process.env.DEMO_PORT ??= String(await freePort(7420));
process.env.DEMO_TOKEN ??= randomBytes(24).toString('base64url');

mkdirSync('demo-data/logs', { recursive: true });
if (!existsSync(CONFIG))
  writeFileSync(CONFIG, readFileSync('config/demo.yaml', 'utf8').replace('$schema=', '$&../config/'));
writeLines(100);
setInterval(writeLines, 1000 / LINES_PER_SECOND, 1).unref();

console.error(`
An imaginary shop is writing ${LOG}. Skidway forwards it as ${CONFIG} says:

  demo-data/archive/   every line, rolled and compressed every few seconds
  demo-data/errors/    only the errors, as JSON Lines

That file is a copy of config/demo.yaml, and yours to change. Delete demo-data/ to start afresh.

This link opens the console, and signs in:

  http://127.0.0.1:${process.env.DEMO_PORT}/#token=${process.env.DEMO_TOKEN}

Or watch in another terminal. Ctrl-C here stops everything.

  node dist/skidway.cjs tail archive -f -c ${CONFIG}
  tail -F demo-data/archive/shop.log
`);

// The service runs in this process, so that signals reach it directly and the shop stops with it.
process.argv.splice(1, Infinity, 'dist/skidway.cjs', 'run', '-c', CONFIG);
await import(builtFile('skidway.cjs'));
