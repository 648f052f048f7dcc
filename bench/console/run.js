// What the console costs the copy workload, and how soon its API answers meanwhile. Results go to stdout as Markdown.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import * as kit from '../kit.ts';
import { configFor } from '../contestants/skidway.js';
import { CACHE, corpus, MB } from '../corpora.js';
import { freshMemory, warm } from '../page-cache.js';
import { table } from '../report.js';
import { ROLL_SIZE } from '../workloads.js';
import { launchChromium } from './chromium.js';

const TOKEN = 'a-token-for-the-benchmark';
const PROBED = ['api/status', 'metrics', 'api/config', 'healthz'];
const PROBE_INTERVAL_MS = 250;
/** A browser goes on compiling and collecting for a while after a page has loaded. */
const SETTLE_MS = 1500;
/** The page asks for news this often. A copy is shorter, so the runs start at evenly spread points of that period. */
const POLL_MS = 3000;

const { values: options } = parseArgs({
  options: { runs: { type: 'string', default: '20' }, scale: { type: 'string', default: '1' } },
});
const input = corpus('text', Number(options.scale));
const browser = await launchChromium(
  process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
);
const page = await browser.newPage();

const ARMS = [
  { name: 'No console' },
  { name: 'Console open and tailing', console: { listen: 0, token: TOKEN } },
].map((arm) => ({ ...arm, speeds: [], cpuSeconds: [], answersMs: [] }));

function logOf(folder) {
  const path = join(folder, '.skidway/log/skidway.log');
  return statSync(path, { throwIfNoEntry: false }) ? readFileSync(path, 'utf8') : '';
}

/** A listing can meet a file in the middle of its rename, and is then only too small. */
const bytesIn = (folder) =>
  readdirSync(folder).reduce(
    (sum, name) => sum + (statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0),
    0,
  );

async function ask(url) {
  const startMs = performance.now();
  const response = await fetch(url, { headers: { authorization: `Bearer ${TOKEN}` } });
  await response.arrayBuffer();
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return performance.now() - startMs;
}

async function probe(url, answersMs, isDone) {
  while (!isDone()) {
    answersMs.push(await ask(url + PROBED[answersMs.length % PROBED.length]));
    await sleep(PROBE_INTERVAL_MS);
  }
}

async function openConsole(service, folder) {
  await service.until('the console', () => logOf(folder).includes('"url"'));
  const url = /"url":"(.*?)"/.exec(logOf(folder))[1];
  await page.goto(`${url}#token=${TOKEN}`);
  await page.getByRole('link', { name: 'Files' }).click();
  await page.getByText('Live', { exact: true }).waitFor();
  await page.getByText('writing').waitFor();
  for (const path of PROBED) await ask(url + path);
  return url;
}

/** The clock runs from when the corpus appears in a running service's source until its last byte is in the output. */
async function measure(arm, folder, phase) {
  mkdirSync(join(folder, 'in'), { recursive: true });
  const config = configFor(join(folder, 'in'), {
    filePattern: 'out/app-%i.log',
    sizeTrigger: ROLL_SIZE,
    fileIndex: 'nomax',
  });
  await kit.withService(kit.runCommand(folder, { ...config, console: arm.console }), async (service) => {
    await service.until('the start', () => logOf(folder).includes('Started'));
    const url = arm.console && (await openConsole(service, folder));
    await sleep(SETTLE_MS + phase * POLL_MS);
    const memory = freshMemory(folder, input.bytes);
    const [startMs, cpuBefore] = [performance.now(), kit.cpuSecondsOf(service.pid, 'own')];
    let isDone = false;
    symlinkSync(input.files[0], join(folder, 'in/app.log'));
    const probing = url && probe(url, arm.answersMs, () => isDone);
    await service.until(
      'the copy',
      () => (memory.keepUp(service.pid), bytesIn(join(folder, 'out')) >= input.bytes),
    );
    const endMs = performance.now();
    isDone = true;
    arm.cpuSeconds.push(kit.cpuSecondsOf(service.pid, 'own') - cpuBefore);
    arm.speeds.push(input.bytes / MB / ((endMs - startMs) / 1000));
    memory.close();
    await probing;
    if (url) await page.getByRole('log').getByText('are skipped here').first().waitFor();
    await page.goto('about:blank');
  });
  rmSync(folder, { recursive: true });
  console.error(
    `${arm.name}: ${arm.speeds.at(-1).toFixed(0)} MB/s, ${arm.cpuSeconds.at(-1).toFixed(2)} CPU seconds`,
  );
}

const scratch = mkdtempSync(join(CACHE, 'console-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
warm(input.files);
for (let round = 0; round < Number(options.runs); round++)
  for (const arm of round % 2 === 0 ? ARMS : ARMS.toReversed())
    await measure(arm, join(scratch, 'run'), round / Number(options.runs));
await browser.close();

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.round((values.length - 1) * share)];
// A median would leave out the runs that met a poll.
const overall = (speeds) => speeds.length / speeds.reduce((sum, speed) => sum + 1 / speed, 0);
const [alone, watched] = ARMS.map(({ speeds }) => overall(speeds));
const { answersMs } = ARMS[1];
console.log(
  table(
    ['Copy', 'MB/s', 'Range', 'CPU seconds'],
    ARMS.map(({ name, speeds, cpuSeconds }) => [
      name,
      overall(speeds).toFixed(0),
      `${quantile(speeds, 0).toFixed(0)} to ${quantile(speeds, 1).toFixed(0)}`,
      quantile(cpuSeconds, 0.5).toFixed(2),
    ]),
  ),
);
console.log(
  `\nThe console costs ${((1 - watched / alone) * 100).toFixed(1)}%. Of ${answersMs.length} API calls during the copies, ` +
    `the median took ${quantile(answersMs, 0.5).toFixed(0)} ms and the slowest ${quantile(answersMs, 1).toFixed(0)} ms.`,
);
